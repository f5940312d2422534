"""Builds the wheels, installs them into clean environments outside the checkout, and uses them.

It needs a package index, so it has a tox environment of its own: `tox -e packages`.
"""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PLUGINS = sorted(ROOT.glob("plugins/*"))
EMBEDDINGS = ROOT / "plugins/evalkit-embeddings"


def call(*command, cwd):
    done = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def uv(*arguments, cwd):
    call(sys.executable, "-m", "uv", *arguments, cwd=cwd)


def install(folder, *requirements):
    """The environment's folder of programs."""
    uv("venv", "--python", sys.executable, "env", cwd=folder)
    uv("pip", "install", "--python", "env", *requirements, cwd=folder)
    return folder / "env" / ("Scripts" if sys.platform == "win32" else "bin")


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheels")
    for project in (ROOT, *PLUGINS):
        uv("build", "--wheel", "--out-dir", folder, project, cwd=folder)
    return install(folder, *folder.glob("*.whl"), "--group", f"{EMBEDDINGS}/pyproject.toml:test")


def test_the_wheel_runs_the_example(programs, tmp_path):
    assert "baseline" in call(programs / "evalkit", "compare", "example:tickets", cwd=tmp_path)


@pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")
def test_an_install_from_a_git_url_runs_the_example(tmp_path):
    """Commits the source to a new repository, so that it also works in an unpacked archive."""
    repository = tmp_path / "repository"
    call("git", "init", repository, cwd=tmp_path)
    git = ["git", f"--git-dir={repository / '.git'}", f"--work-tree={ROOT}"]
    settings = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    call(*git, "add", "evalkit", "pyproject.toml", "README.md", ".gitignore", cwd=ROOT)
    call(*git, *settings, "commit", "--no-gpg-sign", "--message=Test", cwd=ROOT)
    programs = install(tmp_path, f"git+{repository.as_uri()}")
    assert "baseline" in call(
        programs / "evalkit", "compare", "example:tickets", "nb", cwd=tmp_path
    )


@pytest.mark.parametrize("plugin", PLUGINS, ids=lambda path: path.name)
def test_a_plugins_own_tests_pass_against_the_wheels(programs, plugin, tmp_path):
    shutil.copytree(plugin / "tests", tmp_path / "tests")
    output = call(programs / "pytest", "-q", "-rs", "--color=no", "tests", cwd=tmp_path)
    if skipped := [line for line in output.splitlines() if line.startswith("SKIPPED")]:
        pytest.skip(f"passed, except for {'; '.join(skipped)}")


def test_every_plugin_component_gives_the_same_with_one_job_and_two(programs, tmp_path):
    words = [
        "Refund order {}, please.",
        "My parcel {} is late",
        "Charged twice: {}",
        "Where is box {}?",
    ]
    lines = [f'{day},{"ab"[day % 2]},"{words[day % 4].format(day)}"' for day in range(60)]
    (tmp_path / "rows.csv").write_text("\n".join(["day,label,text", *lines]))
    call(programs / "python", EMBEDDINGS / "tests/tiny_model.py", "tiny", cwd=tmp_path)
    embed = "embed(tiny, cache=false)+svm"
    pipelines = ["mask_numbers+tfidf+centroid", "readability+centroid", embed]

    def correct(jobs):
        options = ["--split", "by_time(day)", "--jobs", jobs, "--format", "json"]
        output = call(
            programs / "evalkit", "compare", "rows.csv", *pipelines, *options, cwd=tmp_path
        )
        return [system["fold_correct"] for system in json.loads(output)["systems"]]

    one = correct(1)
    assert one == correct(2)
    assert one[0] == [10] * 5


def test_unused_plugins_are_not_imported(programs, tmp_path):
    code = (
        "import sys, evalkit; evalkit.compare('example:tickets', ['nb']);"
        "print([name for name in sys.modules if name.startswith(('evalkit_', 'onnx'))])"
    )
    assert call(programs / "python", "-c", code, cwd=tmp_path).strip() == "[]"
