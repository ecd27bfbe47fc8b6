"""What the user must hear once an install has succeeded."""

from __future__ import annotations

import glob
import os
import re

# `uv sync` may have uninstalled cudafix by the time that this runs, so nothing can be imported then.
from .._check.metadata import read_package
from .._consumers.torch.detect import installed_version
from .._diagnose.rebuild import rebuild_command, resync_command
from .._output.notices import say
from .._output.report import built_for_another_torch
from .._probe.disk import Disk
from .._probe.distributions import installed
from .._probe.environments import is_same
from .._probe.interpreter import this_interpreter
from . import borrower
from .command import Install

_BUILT = re.compile(r"Building (wheel|editable) for|\bBuilt\b")


def tell(install: Install, loan: str, output: str, was_lent: bool) -> None:
    """The command may have replaced torch, so only now is it known which one will load the builds."""
    built_for, sites = borrower.builds_noted(loan), _sites_of(install.prefix)
    present = next(filter(None, (installed_version(f"{site}/torch") for site in sites)), None)
    for project, version in built_for.items():
        if present and version != present:
            say(built_for_another_torch(project, version, present, _rebuild(project, install, was_lent)))
    # Neither installer knows which architectures an installed or cached build was for.
    if os.environ.get("CUDAFIX_ARCH") and not (built_for or _BUILT.search(output)):
        say(
            "no torch extension was compiled, so --arch changed none. To replace an earlier or prebuilt one,"
            " add --force-reinstall --no-deps --no-cache-dir --no-binary PACKAGE"
        )


def _rebuild(project: str, install: Install, was_lent: bool) -> str:
    archs = os.environ.get("CUDAFIX_ARCH", "")
    if not install.follows_lock:
        source = _source_of(project, _sites_of(install.prefix))
        return rebuild_command(project, source=source, installer=install.installer, archs=archs)
    python = "" if is_same(install.prefix, this_interpreter().prefix) else install.prefix
    # A build that refused the loan would refuse it again.
    return resync_command(project, install.arguments, isolated=not was_lent, python=python, archs=archs)


def _sites_of(prefix: str) -> list[str]:
    if is_same(prefix, this_interpreter().prefix):
        return list(this_interpreter().sites)
    return glob.glob(f"{glob.escape(prefix)}/lib/*/site-packages")


def _source_of(project: str, sites: list[str]) -> str:
    """The argument for its folder or repository. An index may have another project of the same name."""
    pattern = "(?i:" + "[-_.]".join(map(re.escape, re.split(r"[-_.]+", project))) + ")"
    found = (each for site in sites for each in installed(Disk(), site, pattern))
    packages = (read_package(f"{each.site}/{each.name}-{each.version}.dist-info") for each in found)
    return next((package.source_argument for package in packages), "")
