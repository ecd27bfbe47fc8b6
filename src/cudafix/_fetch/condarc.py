"""Where the user's conda settings say that conda-forge is."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any

_NAME = "conda-forge"
_DEFAULT_ALIAS = "https://conda.anaconda.org"


def settings_files(prefix: str) -> list[str]:
    """In conda's order, in which later ones win."""
    env, home = os.environ, os.path.expanduser("~")
    installation = env.get("CONDA_ROOT") or os.path.dirname(os.path.dirname(env.get("CONDA_EXE", "")))
    folders = ["/etc/conda", installation, f"{env.get('XDG_CONFIG_HOME') or home + '/.config'}/conda"]
    folders += [f"{home}/.conda", home, env.get("CONDA_PREFIX") or prefix]
    paths = [f"{top}/{name}" for top in folders if top for name in (".condarc", "condarc", ".mambarc")]
    return list(filter(os.path.isfile, [*paths, env.get("CONDARC", "")]))


def channel_url(settings: Mapping[str, Any]) -> str:
    mirrors = [
        *(settings.get("mirrored_channels") or {}).get(_NAME, ()),
        *(settings.get("custom_multichannels") or {}).get(_NAME, ()),
        *(url for url in settings.get("channels") or () if url.rstrip("/").endswith("/" + _NAME)),
    ]
    alias = os.environ.get("CONDA_CHANNEL_ALIAS") or settings.get("channel_alias") or _DEFAULT_ALIAS
    server = (settings.get("custom_channels") or {}).get(_NAME, alias)
    return os.path.expandvars(mirrors[0] if mirrors else f"{server.rstrip('/')}/{_NAME}")
