"""Attaches to each consumer's build module when that is imported."""

from __future__ import annotations

import functools
import importlib
import sys
from collections.abc import Mapping
from types import ModuleType

from .._apply.imports import ImportWatcher
from .._model.plan import Plan
from .._output.notices import warn
from . import BUILD_MODULES

_watchers: dict[str, ImportWatcher] = {}


def start(plan: Plan) -> None:
    for consumer, build_module in BUILD_MODULES.items():
        if consumer in _watchers:
            _watchers[consumer].stop()
        action = functools.partial(_attach, consumer, plan)
        _watchers[consumer] = ImportWatcher(build_module, action, before=False)
        _watchers[consumer].start()


def stop(undone: Mapping[str, str | None], applied: Mapping[str, str]) -> None:
    """`applied` has the variables as they were under cudafix, and `undone` what undo() has changed."""
    while _watchers:
        consumer, watcher = _watchers.popitem()
        watcher.stop()
        if watcher.name in sys.modules:
            _attach_module(consumer).restore(sys.modules[watcher.name], undone, applied)


def _attach(consumer: str, plan: Plan, module: ModuleType) -> None:
    try:
        _attach_module(consumer).attach(module, plan)
    except ModuleNotFoundError:
        pass  # cudafix was uninstalled while this program ran.
    except Exception as error:
        warn(f"build errors won't be explained: {type(error).__name__}: {error}")


def _attach_module(consumer: str) -> ModuleType:
    return importlib.import_module(f"{__package__}.{consumer}.attach")
