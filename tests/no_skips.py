"""A pytest plugin that turns every skip into a failure when EVALKIT_NO_SKIPS is set.

Our CI sets it, so that it cannot pass for lack of data, a program, a model or a package. The usual
variable CI is not used, because other people's CI systems set it without having the data.
"""

import os

import pytest


def fail_if_skipped(report):
    if os.environ.get("EVALKIT_NO_SKIPS") and report.skipped and not hasattr(report, "wasxfail"):
        path, line, reason = report.longrepr
        report.outcome = "failed"
        report.longrepr = f"{reason} ({path}:{line}). EVALKIT_NO_SKIPS makes this a failure."
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    return fail_if_skipped((yield))


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_make_collect_report():
    """Covers whole modules, which `pytest.importorskip` skips during collection."""
    return fail_if_skipped((yield))
