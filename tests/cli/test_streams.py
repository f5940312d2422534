import os
import subprocess
import sys

import pytest

ROWS = "label,text\n" + "".join(f"плюс,хорошо {i}\n猫,плохо {i}\n" for i in range(6))


def run_under(encoding, folder, arguments, **streams):
    (folder / "a.csv").write_text(ROWS, "utf-8")
    command = [sys.executable, "-m", "evalkit", *arguments.split()]
    environment = os.environ | {"PYTHONIOENCODING": encoding}
    return subprocess.run(command, cwd=folder, env=environment, check=False, **streams)


@pytest.mark.parametrize(
    ("encoding", "arguments", "stream"),
    [
        ("cp1252", "predict a.csv nb --on a.csv", "stdout"),
        ("cp1251", "compare a.csv nb --folds 2 --format html", "stdout"),
        ("latin-1", "compare a.csv nb --positive other", "stderr"),
    ],
)
def test_a_pipe_gets_utf8_whatever_the_locale(tmp_path, encoding, arguments, stream):
    written = getattr(run_under(encoding, tmp_path, arguments, capture_output=True), stream)
    assert "плюс" in written.decode()
    assert "猫" in written.decode()


def test_a_terminal_gets_escapes_for_what_it_cannot_show(tmp_path):
    screen, terminal = pytest.importorskip("pty").openpty()
    done = run_under("cp1251", tmp_path, "predict a.csv nb --on a.csv", stdout=terminal)
    shown = os.read(screen, 1000).decode("cp1251")
    os.close(screen), os.close(terminal)
    assert done.returncode == 0
    assert "плюс" in shown
    assert r"\u732b" in shown
