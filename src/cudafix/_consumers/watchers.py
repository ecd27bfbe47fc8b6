"""Attaches to each consumer's build module when that is imported."""

from __future__ import annotations

import functools
import importlib
import sys
from types import ModuleType
from typing import Callable, Mapping, Optional

from .._apply.imports import ImportWatcher
from .._model.plan import Plan
from .._output.notices import warn
from . import BUILD_MODULES, TORCH_BUILDS, numba

# Gives the plan for the user's present variables, with some replaced. None: there is none to be had now.
Planner = Callable[[Mapping[str, str]], Optional[Plan]]

_watchers: list[ImportWatcher] = []
_latest: list[Plan] = []
_detachers: dict[str, Callable[[], None]] = {}  # By the build module's name.


def start(plan: Plan, planner: Planner, refresh: Callable[[], object]) -> None:
    """`refresh` sets up again. It runs just before torch's build module, which reads variables, loads."""
    _latest[:] = [plan]
    if not _watchers:
        _watchers.append(ImportWatcher(BUILD_MODULES, functools.partial(_attach, planner), before=False))
        _watchers.append(ImportWatcher([TORCH_BUILDS], lambda _module: refresh(), before=True))
    for watcher in _watchers:
        watcher.start(act_if_imported=not watcher.before)
    numba.watcher.start()


def stop(undone: Mapping[str, str | None], applied: Mapping[str, str]) -> None:
    """`applied` has the variables as they were under cudafix, and `undone` what undo() has changed."""
    while _watchers:
        _watchers.pop().stop()
    while _detachers:
        _detachers.popitem()[1]()
    if TORCH_BUILDS in sys.modules:
        _attach_module(TORCH_BUILDS).restore(sys.modules[TORCH_BUILDS], undone, applied)


def _attach(planner: Planner, module: ModuleType) -> None:
    try:
        from .patches import Patches

        name, patches = module.__name__, Patches()
        if name in _detachers:
            _detachers[name]()
        _detachers[name] = patches.undo
        if _latest[0].applies or name == TORCH_BUILDS:  # torch's C++ builds are explained even with no CUDA.
            _attach_module(name).attach(module, patches, _latest[0], planner)
    except ModuleNotFoundError:
        pass  # cudafix was uninstalled while this program ran.
    except Exception as error:
        warn(f"build errors won't be explained: {type(error).__name__}: {error}")


def _attach_module(build_module: str) -> ModuleType:
    return importlib.import_module(f"{__package__}.{BUILD_MODULES[build_module]}")
