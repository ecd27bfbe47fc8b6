"""Runs an installer with this environment's torch on loan to its builds."""

from __future__ import annotations

import os
import re
import tempfile
from collections.abc import Mapping
from typing import Protocol

from .._cache.roots import fits_in_command
from .._consumers.torch.detect import installed_version
from .._output.notices import say
from .._probe.disk import Disk
from .._probe.distributions import installed
from .._probe.environments import has_cudafix, is_same
from .._probe.interpreter import this_interpreter
from . import aftermath, loan, presync
from .command import Install, with_arguments
from .replacing import may_bring, replaces

# How pip and uv say that a build's requirements can't be met, near a mention of torch.
_CONFLICT = re.compile(
    r"(?s)(conflict is caused by|No solution found when resolving|Conflicting URLs).{0,600}\btorch\b"
)
_BUILD_FAILED = re.compile(r"build\s+backend\s+returned\s+an\s+error")
_INTERRUPTED = 130


class Attempt(Protocol):
    def __call__(self, words: list[str], env: Mapping[str, str]) -> tuple[int, str]:
        """Runs a command. Returns its status and the end of its output."""


def is_worth_watching(install: Install) -> bool:
    """A sync may bring torch itself. None can be lent then, but the user hears of a build for another."""
    return _is_for_this_torch(install) or (install.follows_lock and may_bring(install, "torch"))


def _is_for_this_torch(install: Install) -> bool:
    return is_same(install.prefix, this_interpreter().prefix) and bool(installed_version())


def _release() -> str:
    """As installers know it. PyPI's torch 2.9.1 calls itself 2.9.1+cu128."""
    found = (each for site in this_interpreter().sites for each in installed(Disk(), site, "torch"))
    return next((each.version for each in found), installed_version() or "")


def run(words: list[str], install: Install, attempt: Attempt) -> int:
    if install.installer == "pip" and not has_cudafix(this_interpreter()):
        reach = "only pip's builds that declare torch, and only on pip 25.3 or later"
        say(f"from outside this environment, cudafix reaches {reach}; install it there for the rest")
    # Both installers split their lists of files at spaces.
    place = None if fits_in_command(tempfile.gettempdir()) else "/tmp"
    with tempfile.TemporaryDirectory(prefix="cudafix-loan-", dir=place) as folder:
        env, constraint, version = dict(os.environ), {}, _release()
        try:
            env.update(loan.watch_builds(folder, install, env))
            if _is_for_this_torch(install) and not replaces(install, "torch", version):
                constraint = loan.lend(folder, install, this_interpreter(), "torch", env)
        except Exception as error:  # The install may well work without.
            say(f"can't lend torch to the builds: {type(error).__name__}: {error}")
        if constraint:
            status, output = _attempt_with_loan(
                words, install, version, folder, {**env, **constraint}, attempt
            )
        else:
            status, output = attempt(words, env)
        if status > 0 and constraint and _CONFLICT.search(output) and _is_about_a_build(output):
            say(f"a project asks to be built with another torch than {version}; trying again with its own")
            status, output = attempt(words, env)
        if status == 0:
            aftermath.tell(install, folder, output, was_lent=bool(constraint))
    return status


def _attempt_with_loan(
    words: list[str], install: Install, version: str, folder: str, env: Mapping[str, str], attempt: Attempt
) -> tuple[int, str]:
    earlier = ""
    first = presync.command(words, install, version, folder, env)
    if first:
        status, earlier = attempt(first, env)
        if status < 0 or status == _INTERRUPTED or (status and _BUILD_FAILED.search(earlier)):
            return status, earlier  # The sync would only spend as long on the same build.
        if status:
            say("that error was in an extra step, which lends torch to the builds; going on with your sync")
    status, output = attempt(with_arguments(words, loan.more_arguments(folder, install)), env)
    return status, output if status else earlier + output


def _is_about_a_build(output: str) -> bool:
    return bool(re.search(r"build dependencies|build-system\.requires|`setup\.py` build", output))
