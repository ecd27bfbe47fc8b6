"""--python and --cuda: which environment a command serves, and for which CUDA release."""

from __future__ import annotations

import argparse
import os

from .._model.versions import dotted
from .._output.notices import say
from .._probe import environments
from .._probe.interpreter import serve, this_interpreter
from .._settings import RELEASE_VARIABLE, parse_release, switch


def choose(args: argparse.Namespace) -> None:
    """Raises ValueError for an argument that can't be used."""
    if getattr(args, "cuda", None) is not None:
        os.environ[RELEASE_VARIABLE] = dotted(parse_release(args.cuda, "--cuda"))
    if args.command in ("run", "env") and switch("CUDAFIX") is False:
        return
    own, named = this_interpreter(), getattr(args, "python", None)
    path = environments.active_beside(own) if named is None else named
    if path is None:
        return
    try:
        other = environments.describe(path)
    except environments.NotAPython as error:
        if named is not None:
            raise ValueError(f"--python: {error}") from None
        say(f"serving cudafix's own environment, not the active one: {error}")
        return
    if not environments.is_same(other.prefix, own.prefix):
        serve(other)
        _leave_out_tool_environment(own.prefix, own.base_prefix)


def _leave_out_tool_environment(prefix: str, base_prefix: str) -> None:
    """uvx puts cudafix's own venv first on PATH, where its Python would hide the user's."""
    first, _, rest = os.environ.get("PATH", "").partition(":")
    is_activated = environments.is_same(os.environ.get("VIRTUAL_ENV", ""), prefix)
    if rest and prefix != base_prefix and not is_activated and environments.is_same(first, f"{prefix}/bin"):
        os.environ["PATH"] = rest
