"""Importing this module makes `cudafix.setup()` run just before a consumer, such as torch, is imported."""

import os as _os

from ._apply.imports import ImportWatcher as _ImportWatcher
from ._consumers import PACKAGES as _PACKAGES
from ._consumers.numba import watcher as _numba_watcher


def _set_up(_module: object) -> None:
    _watcher.names = ()  # Only the first consumer fires it. A later one may be imported in mid-build.
    try:
        from ._api import setup_for_hook
    except Exception:  # A removed or damaged cudafix must not stop the user's import.
        return
    setup_for_hook()


if "CUDAFIX_LOAN" in _os.environ:
    from ._lend.borrower import borrow as _borrow

    _borrow()
_numba_watcher.start()
_watcher = _ImportWatcher(_PACKAGES, _set_up, before=True)
_watcher.start()
