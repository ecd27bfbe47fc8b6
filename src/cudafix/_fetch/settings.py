"""The user's package index, proxy and certificate settings, as pip and uv would read them."""

from __future__ import annotations

import configparser
import os
import re
import sys
from collections.abc import Mapping
from pathlib import Path

from .._live import read
from .._records import Record

_DEFAULT_INDEX = "https://pypi.org/simple"
_DEFAULT_CHANNEL = "https://conda.anaconda.org/conda-forge"
_TRUE = ("1", "true", "yes", "on")


class FetchError(Exception):
    """A failure whose message is ready for the user."""


class Settings(Record):
    indexes: tuple[str, ...] = (_DEFAULT_INDEX,)
    find_links: tuple[str, ...] = ()
    channel: str = _DEFAULT_CHANNEL
    proxy: str | None = None
    cert: str | None = None
    client_cert: str | None = None
    trusted_hosts: tuple[str, ...] = ()
    timeout: float = 30


def read_settings(env: Mapping[str, str], conda_mirror: str | None = None) -> Settings:
    pip = _pip_options(env)
    index = pip.get("index-url") or env.get("UV_DEFAULT_INDEX") or env.get("UV_INDEX_URL") or _DEFAULT_INDEX
    extra = " ".join(
        (pip.get("extra-index-url", ""), env.get("UV_INDEX", ""), env.get("UV_EXTRA_INDEX_URL", ""))
    )
    # uv allows NAME=URL.
    indexes = [re.sub(r"^[\w-]+=", "", url) for url in (*extra.split(), index)]
    timeout = pip.get("timeout") or pip.get("default-timeout") or "30"
    if not re.fullmatch(r"\d+(\.\d*)?", timeout):
        raise FetchError(f"pip's timeout setting is not a number: {timeout!r}")
    return Settings(
        indexes=()
        if pip.get("no-index", "").lower() in _TRUE
        else tuple(dict.fromkeys(map(_as_url, indexes))),
        find_links=tuple(map(_as_url, pip.get("find-links", "").split())),
        channel=_as_url(conda_mirror or env.get("CUDAFIX_CONDA_MIRROR") or _DEFAULT_CHANNEL),
        proxy=pip.get("proxy") or None,
        cert=pip.get("cert") or env.get("REQUESTS_CA_BUNDLE") or env.get("CURL_CA_BUNDLE") or None,
        client_cert=pip.get("client-cert") or None,
        trusted_hosts=tuple(pip.get("trusted-host", "").split()),
        timeout=float(timeout),
    )


def _as_url(place: str) -> str:
    return place.rstrip("/") if "://" in place else Path(place).expanduser().absolute().as_uri()


def _pip_options(env: Mapping[str, str]) -> dict[str, str]:
    """Later sources win, in pip's order: global, user and environment files, then variables."""
    home, named = os.path.expanduser("~"), env.get("PIP_CONFIG_FILE", "")
    files = [f"{folder}/pip/pip.conf" for folder in env.get("XDG_CONFIG_DIRS", "/etc/xdg").split(":")]
    files.append("/etc/pip.conf")
    if not os.path.exists(named):
        files += [f"{home}/.pip/pip.conf", f"{env.get('XDG_CONFIG_HOME') or home + '/.config'}/pip/pip.conf"]
    files += [f"{sys.prefix}/pip.conf", named]
    parser = configparser.RawConfigParser(strict=False)
    for path in files if named != os.devnull else ():
        try:
            parser.read_string(read(path).lstrip("\ufeff"), path)
        except configparser.Error as error:
            raise FetchError(
                f"pip's settings in {path} can't be read: {str(error).splitlines()[0]}"
            ) from None
    found = [
        item for section in ("global", "install") if section in parser for item in parser[section].items()
    ]
    found += [(name[4:], value) for name, value in env.items() if name.startswith("PIP_") and value]
    return {name.lower().replace("_", "-"): value.strip() for name, value in found}
