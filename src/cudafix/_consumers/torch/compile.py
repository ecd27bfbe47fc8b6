"""torch.compile wraps a back end's exception in one of its own, which then needs the problems too."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Callable
from types import ModuleType
from typing import Any

from ..._model.plan import Plan
from ..errors import add_problems
from ..patches import Patches
from ..watchers import Planner

# From a worker process, or from among several configurations, Triton's failure arrives only as text.
_TRITON_FAILURE = re.compile(r"PTXASError|triton/runtime/build\.py")


def attach(module: ModuleType, patches: Patches, plan: Plan, planner: Planner) -> None:
    for name in ("BackendCompilerFailed", "InductorError"):
        wrapper = getattr(module, name, None)
        if getattr(wrapper, "__module__", None) == module.__name__:
            patches.wrap(wrapper, "__init__", _pass_on, "self", "inner_exception")


def _pass_on(call: Callable[[], Any], error: Exception, inner: BaseException) -> None:
    call()
    with contextlib.suppress(Exception):
        if hasattr(inner, "problems"):
            add_problems(error, inner.problems)
        elif _TRITON_FAILURE.search(str(inner)):
            from ..failure import diagnose

            add_problems(error, diagnose(str(inner)))
