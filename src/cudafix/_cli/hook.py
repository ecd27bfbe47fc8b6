"""cudafix hook"""

from __future__ import annotations

import argparse
import contextlib
import os
import site

from .._cache.files import write_whole
from .._cache.roots import is_writable
from .._output.notices import say
from .._probe import environments
from .._probe.interpreter import this_interpreter
from .._settings import switch

_FILE_NAME = "zz_cudafix_enabled.pth"
# pip doesn't know this file, so it stays after an uninstall and must then do nothing.
_LINE = (
    'import os; os.environ.get("CUDAFIX", "").strip().lower() in ("0", "false", "no", "off")'
    ' or exec("try:\\n import cudafix.auto\\nexcept Exception:\\n pass")\n'
)


def main(args: argparse.Namespace) -> int:
    prefix = this_interpreter().prefix
    if not _fits_active_environment(args.action):
        return 1
    folders = _site_folders(prefix)
    present = list(filter(os.path.exists, (os.path.join(folder, _FILE_NAME) for folder in folders)))
    if args.action == "enable" and not present:
        folder = next(filter(is_writable, folders), None)
        if folder is None:
            say(f"{folders[0]} is not writable; set CUDAFIX=1 instead")
            return 1
        os.makedirs(folder, exist_ok=True)
        present = [os.path.join(folder, _FILE_NAME)]
        write_whole(present[0], _LINE.encode())
    elif args.action == "disable":
        while present:
            os.unlink(present.pop())
    state = f"enabled for {prefix}, by {present[0]}" if present else f"disabled for {prefix}"
    print(f"The hook is {state}")
    forced = switch("CUDAFIX")
    if forced is not None and forced != bool(present):
        print(f"CUDAFIX={os.environ['CUDAFIX']} turns it {'on' if forced else 'off'} in this shell.")
    return 0


def _fits_active_environment(action: str) -> bool:
    """Under pipx or uvx, the programs that need the hook run in another environment than cudafix's."""
    own = this_interpreter()
    active = environments.active_beside(own)
    if active is None:
        return True
    say(
        f"this cudafix is in {own.prefix}, so its hook can't start in the active environment, {active}."
        " Install cudafix there, and use that one: python -m cudafix hook enable."
        " From here, `cudafix run` gives a program the toolkit, but no mended flags or explained errors."
    )
    with contextlib.suppress(environments.NotAPython):
        return action != "enable" or not environments.has_cuda_package(environments.describe(active))
    return True


def _site_folders(prefix: str) -> list[str]:
    """Where this interpreter reads .pth files, its own environment first."""
    folders = list(filter(os.path.isdir, site.getsitepackages([prefix])))
    return [*folders, site.getusersitepackages()] if site.ENABLE_USER_SITE else folders
