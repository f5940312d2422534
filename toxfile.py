"""Selects the Python versions that get a tox environment for the quick tests."""

import os
import re
import subprocess
import sys

from tox.plugin import impl


def is_needed(name):
    if not re.fullmatch(r"py3\d+", name):
        return True
    if name == f"py3{sys.version_info.minor}":
        return False  # The environment `all` covers the Python that runs tox.
    # With skip_missing_interpreters, a skipped environment leaves a folder that fails the next run.
    return bool(os.environ.get("EVALKIT_NO_SKIPS")) or is_installed(name.replace("py3", "3."))


def is_installed(version):
    command = [sys.executable, "-m", "uv", "python", "find", "--system", version]
    return subprocess.run(command, capture_output=True).returncode == 0


@impl
def tox_add_core_config(core_conf):
    env_list = core_conf["env_list"]
    env_list.envs = list(filter(is_needed, env_list.envs))
