import os
import subprocess
import sys
from pathlib import Path

import pytest

SKIPS = """
import pytest

@pytest.fixture
def data():
    pytest.skip("no data")

def test_fixture(data): ...

@pytest.mark.skipif(True, reason="no program")
def test_mark(): ...

def test_body():
    pytest.skip("no model")
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("setting", "status", "summary"), [("", 0, "4 skipped"), ("1", 1, "1 failed, 3 errors")]
)
def test_every_kind_of_skip_fails_only_on_request(setting, status, summary, tmp_path):
    (tmp_path / "test_skips.py").write_text(SKIPS)
    (tmp_path / "test_module.py").write_text("import pytest\npytest.importorskip('no_package')")
    variables = {
        "CI": "true",
        "EVALKIT_NO_SKIPS": setting,
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
        "PYTHONPATH": str(Path(__file__).parents[1]),
    }
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-p", "tests.no_skips", "--continue-on-collection-errors"],
        cwd=tmp_path,
        env=os.environ | variables,
        capture_output=True,
        text=True,
    )
    assert done.returncode == status
    assert summary in done.stdout
