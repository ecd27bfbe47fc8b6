"""Runs an installer with this environment's torch on loan to its builds."""

from __future__ import annotations

import os
import re
import tempfile
from collections.abc import Callable, Mapping

from .._cache.roots import fits_in_command
from .._consumers.torch.detect import installed_version
from .._output.notices import say
from .._output.report import built_for_another_torch
from .._probe.environments import has_cudafix, is_same
from .._probe.interpreter import this_interpreter
from . import borrower, loan
from .command import Install
from .replacing import replaces

# How pip and uv say that a build's requirements can't be met, near a mention of torch.
_CONFLICT = re.compile(
    r"(?s)(conflict is caused by|No solution found when resolving|Conflicting URLs).{0,600}\btorch\b"
)


def is_for_this_torch(install: Install) -> bool:
    return is_same(install.prefix, this_interpreter().prefix) and bool(installed_version())


def run(install: Install, attempt: Callable[[Mapping[str, str]], tuple[int, str]]) -> int:
    """`attempt` runs the command under some variables, and returns its status and the end of its output."""
    if install.installer == "pip" and not has_cudafix(this_interpreter()):
        reach = "only pip's builds that declare torch, and only on pip 25.3 or later"
        say(f"from outside this environment, cudafix reaches {reach}; install it there for the rest")
    # Both installers split their lists of files at spaces.
    place = None if fits_in_command(tempfile.gettempdir()) else "/tmp"
    with tempfile.TemporaryDirectory(prefix="cudafix-loan-", dir=place) as folder:
        env, constraint, version = dict(os.environ), {}, installed_version() or ""
        try:
            env.update(loan.watch_builds(folder, install, env))
            if not replaces(install, "torch", version):
                constraint = loan.lend(folder, install, this_interpreter(), "torch", env)
        except Exception as error:  # The install may well work without.
            say(f"can't lend torch to the builds: {type(error).__name__}: {error}")
        status, output = attempt({**env, **constraint})
        if status > 0 and constraint and _CONFLICT.search(output) and _is_about_a_build(output):
            say(f"a project asks to be built with another torch than {version}; trying again with its own")
            status, _ = attempt(env)
        if status == 0:
            _check_builds(borrower.builds_noted(folder), install.installer)
    return status


def _is_about_a_build(output: str) -> bool:
    return bool(re.search(r"build dependencies|build-system\.requires|`setup\.py` build", output))


def _check_builds(built_for: Mapping[str, str], installer: str) -> None:
    """The command may have replaced torch, so only now is it known which one will load them."""
    present = installed_version()
    for project, version in built_for.items():
        if present and version != present:
            say(built_for_another_torch(project, version, present, installer))
