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
from .._output.report import built_for_another_torch
from .._probe.disk import Disk
from .._probe.distributions import installed
from .._probe.environments import has_cudafix, is_same
from .._probe.interpreter import this_interpreter
from . import borrower, loan, presync
from .command import Install, with_arguments
from .replacing import replaces

# How pip and uv say that a build's requirements can't be met, near a mention of torch.
_CONFLICT = re.compile(
    r"(?s)(conflict is caused by|No solution found when resolving|Conflicting URLs).{0,600}\btorch\b"
)
_BUILT = re.compile(r"Building (wheel|editable) for|\bBuilt\b")
_INTERRUPTED = 130


class Attempt(Protocol):
    def __call__(self, words: list[str], env: Mapping[str, str]) -> tuple[int, str]:
        """Runs a command. Returns its status and the end of its output."""


def is_for_this_torch(install: Install) -> bool:
    return is_same(install.prefix, this_interpreter().prefix) and bool(installed_version())


def run(words: list[str], install: Install, attempt: Attempt) -> int:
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
        if constraint:
            status, output = _attempt_with_loan(words, install, folder, {**env, **constraint}, attempt)
        else:
            status, output = attempt(words, env)
        if status > 0 and constraint and _CONFLICT.search(output) and _is_about_a_build(output):
            say(f"a project asks to be built with another torch than {version}; trying again with its own")
            status, output = attempt(words, env)
        if status == 0:
            built_for = borrower.builds_noted(folder)
            _check_builds(built_for, install.installer)
            if not (built_for or _BUILT.search(output)):
                _tell_if_archs_had_no_effect()
    return status


def _attempt_with_loan(
    words: list[str], install: Install, folder: str, env: Mapping[str, str], attempt: Attempt
) -> tuple[int, str]:
    earlier = ""
    first = presync.command(words, install, installed_version() or "", folder, env)
    if first:
        status, earlier = attempt(first, env)
        if status < 0 or status == _INTERRUPTED or (status and "Failed to build" in earlier):
            return status, earlier  # The sync would only spend as long on the same build.
    status, output = attempt(with_arguments(words, loan.more_arguments(folder, install)), env)
    return status, output if status else earlier + output


def _is_about_a_build(output: str) -> bool:
    return bool(re.search(r"build dependencies|build-system\.requires|`setup\.py` build", output))


def _check_builds(built_for: Mapping[str, str], installer: str) -> None:
    """The command may have replaced torch, so only now is it known which one will load them."""
    present = installed_version()
    for project, version in built_for.items():
        if present and version != present:
            say(built_for_another_torch(project, version, present, installer, _source_of(project)))


def _source_of(project: str) -> str:
    """Its folder or repository. An index may have another project of the same name."""
    from .._check.metadata import read_package

    pattern = "(?i:" + "[-_.]".join(map(re.escape, re.split(r"[-_.]+", project))) + ")"
    found = (each for site in this_interpreter().sites for each in installed(Disk(), site, pattern))
    return next(
        (read_package(f"{each.site}/{each.name}-{each.version}.dist-info").source for each in found), ""
    )


def _tell_if_archs_had_no_effect() -> None:
    """Neither installer knows which architectures an installed or cached build was for."""
    if os.environ.get("CUDAFIX_ARCH"):
        say(
            "no torch extension was compiled, so --arch changed none. To replace an earlier or prebuilt one,"
            " add --force-reinstall --no-deps --no-cache-dir --no-binary PACKAGE"
        )
