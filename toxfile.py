"""Keeps tox from running the quick tests twice under the Python that runs tox itself."""

import sys

from tox.plugin import impl


@impl
def tox_add_core_config(core_conf):
    """The environment `all` covers this Python, and tox.ini has no way to say so."""
    own = f"py{sys.version_info.major}{sys.version_info.minor}"
    env_list = core_conf["env_list"]
    env_list.envs = [name for name in env_list.envs if name != own]
