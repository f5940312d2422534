"""A bad plugin hurts only itself."""

import inspect
import json
import sys
from pathlib import Path

import pytest

from evalkit.pipeline.registry import ROLES, Registry
from evalkit.plugin import hookspecs
from evalkit.report import component_help
from evalkit.report.formats.markdown import markdown
from tests.experiments import cli, cli_json

DOCS = Path(__file__).parents[2] / "docs"
CLASSIFIER = """
from types import SimpleNamespace
from evalkit.plugin import Classifier, hookimpl

print("hello from a plugin")

class Always(Classifier):
    "Always the same class."
    name = {name!r}
    def fit(self, x, y, task):
        print("fitting")
        return SimpleNamespace(predict=lambda x: [{answer}] * x.shape[0])

@hookimpl
def evalkit_classifiers():
    return [Always] * {times}
"""


def always(name="always", answer=0, times=1):
    return CLASSIFIER.format(name=name, answer=answer, times=times)


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Puts a distribution with an entry point on the path."""
    modules = []

    def make(name, source, entry=None):
        modules.append(module := f"{name}_module")
        (tmp_path / f"{module}.py").write_text(source)
        (info := tmp_path / f"{name}-1.2.dist-info").mkdir()
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.2\n")
        (info / "entry_points.txt").write_text(f"[evalkit]\n{entry or name} = {module}\n")
        monkeypatch.syspath_prepend(tmp_path)

    yield make
    for module in modules:
        sys.modules.pop(module, None)


def answers(pipeline, *options):
    """The classes that a pipeline predicts."""
    report = cli_json("compare", "example:tickets", pipeline, "--split", "holdout", *options)
    counts = report["systems"][0]["confusion"]["counts"]
    return [at for at, column in enumerate(zip(*counts, strict=True)) if any(column)]


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("import no_such_library", "ModuleNotFoundError"),
        ("raise SystemExit(4)", "SystemExit"),
        ("def (", "SyntaxError"),
        ("x = 1", "offers nothing"),
        (always(times=2), "2 components called 'always'"),
        (always().replace("[Always] * 1", "[Always()]"), "not a class"),
        (always().replace("[Always] * 1", "1 / 0"), "ZeroDivisionError"),
        (always().replace("evalkit_classifiers", "evalkit_classifers"), "unknown hook"),
    ],
    ids=lambda value: value[:16].strip(),
)
def test_a_broken_plugin_is_reported_and_the_rest_works(install, source, cause):
    install("broken", source)
    install("sound", always("second", 1))
    listed = cli("plugins", "list")
    assert listed.exit_code == 0
    assert "broken 1.2 failed to load" in listed.stdout
    assert cause in " ".join(listed.stdout.split())
    assert answers("second") == [1]
    assert "broken 1.2 failed to load" in cli("compare", "example:tickets", "always").stderr


def test_a_plugin_cannot_take_a_built_in_name_and_is_not_imported_for_one(install):
    install("greedy", always("nb", 1))
    assert len(answers("nb")) > 1
    assert "greedy_module" not in sys.modules
    assert answers("greedy__nb") == [1]
    assert "greedy__nb" in cli("plugins", "list").stdout


@pytest.mark.parametrize("entry", [None, "same"])
def test_a_clash_asks_for_the_qualified_name(install, entry):
    install("one", always(answer=1), entry)
    install("two", always(answer=2), entry)
    clash = cli("compare", "example:tickets", "always")
    assert (clash.exit_code, "one__always or two__always" in clash.stderr) == (2, True)
    assert answers("two__always") == [2]


def test_a_local_file_needs_no_packaging(tmp_path):
    (path := tmp_path / "my-steps.py").write_text(always(answer=2))
    assert (
        answers("always", "--plugin", path) == answers("my_steps__always", "--plugin", path) == [2]
    )
    assert "Always the same class." in cli("plugins", "show", "always", "--plugin", path).stdout
    missing = cli("compare", "example:tickets", "nb", "--plugin", tmp_path / "absent.py")
    assert (missing.exit_code, "absent.py" in missing.stderr) == (2, True)


def test_a_plugin_adds_a_metric_and_adapts_a_foreign_class(install):
    install(
        "extra",
        always(answer=1)
        + """
from evalkit.plugin import Metric

class Foreign: ...

class Errors(Metric):
    "The share of wrong answers."
    higher_is_better = False
    def score(self, truth, predictions, classes, positive):
        return (truth != predictions.labels).mean()

@hookimpl
def evalkit_metrics():
    return [Errors]

@hookimpl
def evalkit_adapt(target, arguments):
    return Always() if target is Foreign else None
""",
    )
    assert answers("extra_module.Foreign") == [1]
    report = cli_json("compare", "example:tickets", "always", "nb", "--metric", "errors")
    metrics = report["systems"][1]["metrics"]
    assert metrics["errors"]["value"] == pytest.approx(1 - metrics["accuracy"]["value"])
    assert report["comparisons"][0]["winner"] == "nb"


def test_built_ins_come_through_every_hook_and_show_their_parameters():
    assert {entry.role for entry in Registry().builtin.entries} == set(ROLES)
    shown = json.loads(cli("plugins", "show", "words", "--format", "json").stdout)
    assert [each["name"] for each in shown["parameters"]] == ["ngrams", "min_count", "binary"]


def test_every_hook_is_documented_with_its_signature():
    page = (DOCS / "plugin-api.md").read_text("utf-8")
    hooks = {name: hook for name, hook in vars(hookspecs).items() if name.startswith("evalkit_")}
    for name, hook in hooks.items():
        assert f"`{name}({', '.join(inspect.signature(hook).parameters)})`" in page


def test_the_component_reference_is_current():
    expected = markdown(component_help.list_components([Registry().builtin], details=True))
    assert (DOCS / "components.md").read_text("utf-8").strip().endswith(expected)


def test_the_tutorial_shows_the_starter_plugin_as_it_is():
    page, starter = (
        (DOCS / "plugins.md").read_text("utf-8"),
        DOCS.parent / "plugins/evalkit-starter",
    )
    for path in [starter / "pyproject.toml", *starter.glob("evalkit_starter/*.py")]:
        assert path.read_text("utf-8") in page


def test_a_reader_that_fails_to_look_at_a_file_is_passed_over(install, tmp_path):
    source = """
from evalkit.plugin import Reader, hookimpl

class Nosy(Reader):
    def claims(self, file):
        return 1 / 0

@hookimpl
def evalkit_readers():
    return [Nosy]
"""
    install("nosy", source)
    (path := tmp_path / "rows.dat").write_text(
        "label,text\n" + "".join(f"{i % 2},word {i}\n" for i in range(20))
    )
    done = cli("compare", path, "nb")
    assert (done.exit_code, "nosy was passed over" in done.stderr) == (0, True)
