"""cudafix hook"""

from __future__ import annotations

import argparse
import os
import site
import sys

from .. import _store
from .._variables import switch
from .._voice import say

_FILE_NAME = "zz_cudafix_enabled.pth"
# pip doesn't know this file, so it stays after an uninstall and must then do nothing.
_LINE = (
    'import os; os.environ.get("CUDAFIX", "").strip().lower() in ("0", "false", "no", "off")'
    ' or exec("try:\\n import cudafix.auto\\nexcept Exception:\\n pass")\n'
)


def main(args: argparse.Namespace) -> int:
    folders = _site_folders()
    present = list(filter(os.path.exists, (os.path.join(folder, _FILE_NAME) for folder in folders)))
    if args.action == "enable":
        folder = next(filter(_store.is_writable, folders), None)
        if not present and folder is None:
            say(f"{folders[0]} is not writable; set CUDAFIX=1 instead")
            return 1
        if not present and folder:
            os.makedirs(folder, exist_ok=True)
            present = [os.path.join(folder, _FILE_NAME)]
            _store.write_whole(present[0], _LINE.encode())
    elif args.action == "disable":
        while present:
            os.unlink(present.pop())
    print(
        f"The hook is enabled for {sys.prefix}, by {present[0]}"
        if present
        else f"The hook is disabled for {sys.prefix}"
    )
    forced = switch("CUDAFIX")
    if forced is not None and forced != bool(present):
        print(f"CUDAFIX={os.environ['CUDAFIX']} turns it {'on' if forced else 'off'} in this shell.")
    return 0


def _site_folders() -> list[str]:
    """Where this interpreter reads .pth files, its own environment first."""
    own = [folder for folder in site.getsitepackages([sys.prefix]) if os.path.isdir(folder)]
    return own + [site.getusersitepackages()] * bool(site.ENABLE_USER_SITE)
