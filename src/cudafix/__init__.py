"""Makes PyTorch CUDA extensions build, and names the cause when they don't."""

# A warm start loads only this file and the four below, since each costs time. The rest is imported on use.
# For the same reason these five quote their annotations, and import neither typing nor __future__.

import _thread
import os
import sys

from . import _imports, _live, _variables
from ._records import (
    CANNOT_BUILD,
    BuildError,
    Candidate,
    Plan,
    Problem,
    Result,
    SetupError,
    __version__,
    with_problems,
)

__all__ = [
    "BuildError",
    "Candidate",
    "Problem",
    "Result",
    "SetupError",
    "__version__",
    "explain",
    "resolve",
    "setup",
    "undo",
]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from types import ModuleType


_mutex = _thread.RLock()
_torch_attributes: "dict[str, str]" = {}
_before_setup: "dict[str, str] | None" = None  # The environment that undo() goes back to.


def setup(
    *,
    cuda_home: "str | os.PathLike[str] | None" = None,
    strict: bool = False,
    install: bool = False,
    verbose: bool = False,
) -> Result:
    """Chooses the CUDA toolkit that fits torch and makes this process and its children use it.

    cuda_home: use this toolkit, or raise SetupError.
    strict: raise SetupError, instead of warning, when no CUDA extension can be built.
    install: download missing parts, as `cudafix install --yes` does.
    verbose: print the decision and its reasons.
    """
    if _variables.switch("CUDAFIX") is False:
        return _stand_aside("cudafix-off", "CUDAFIX is 0")
    if sys.platform != "linux":
        return _stand_aside("unsupported-platform", f"this is {sys.platform}", strict)
    named = _variables.named_toolkit(cuda_home)
    install = install or bool(_variables.switch("CUDAFIX_INSTALL"))
    verbose = verbose or bool(_variables.switch("CUDAFIX_VERBOSE"))
    try:
        with _mutex:
            env = dict(os.environ)
            plan = _decide(env, named, apply=True, install=install)
            if strict and not plan.ok:
                raise SetupError(with_problems(CANNOT_BUILD, list(plan.problems)), list(plan.problems))
            return _carry_out(plan, env, named, verbose)
    except SetupError:
        raise
    except Exception as error:
        from ._voice import warn

        result = _stand_aside("cudafix-fault", f"{type(error).__name__}: {error}", strict)
        warn(with_problems("carrying on without cudafix", result.problems))
        return result


def resolve(*, cuda_home: "str | os.PathLike[str] | None" = None) -> Result:
    """The decision that setup() would make. Changes nothing, in this process or on disk."""
    if _variables.switch("CUDAFIX") is False or sys.platform != "linux":
        return setup()
    named = _variables.named_toolkit(cuda_home)
    return _variables.result_of(_decide(os.environ, named, apply=False, install=False), os.environ, named)


def undo() -> None:
    """Puts back the variables and torch's attributes. Preloaded libraries stay loaded."""
    global _before_setup
    with _mutex:
        if _before_setup is None:
            return
        own, inherited = _variables.without_edits(os.environ), _variables.without_edits(_before_setup)
        since_setup = _variables.difference(inherited, own)
        applied = dict(os.environ)
        changes = {**_variables.difference(applied, _before_setup), **since_setup}
        _variables.export(changes)
        _before_setup = None
        _extension_watcher.stop()
        if _extension_watcher.name in sys.modules:
            from ._torch import wrapper

            wrapper.detach()
            wrapper.refreeze(sys.modules[_extension_watcher.name], changes, applied)


def explain(log: str) -> "list[Problem]":
    """The causes that a build log shows, most likely first. Empty where it shows no failure."""
    from ._diagnose.matcher import explain_text

    return explain_text(log)


def _decide(present: "Mapping[str, str]", named: "str | None", *, apply: bool, install: bool) -> Plan:
    env = _variables.without_edits(present)
    key = _live.plan_key(env, named)
    plan = _live.load_plan(key)
    if plan is None or (install and plan.problems):
        from . import _cold

        plan = _cold.start(env, named, key, install) if apply else _cold.predict(env, named)[1]
    if named and plan.applies and plan.cuda_home is None:
        problems = list(plan.problems)
        raise SetupError(with_problems(f"the toolkit at {named} can't be used", problems), problems)
    return plan


def _carry_out(plan: Plan, before: "dict[str, str]", named: "str | None", verbose: bool) -> Result:
    global _before_setup
    result = _variables.result_of(plan, before, named)
    if _before_setup is None:
        _before_setup = before
    _variables.export(result.changes)
    overrides = list(plan.overrides)
    search_path = plan.protected_libraries and _live.value_at_start("LD_LIBRARY_PATH")
    if search_path:
        from ._preload import protect

        overrides += protect(plan.protected_libraries, search_path)
    _torch_attributes.clear()
    _torch_attributes.update(plan.torch_attributes)
    _extension_watcher.start()

    # An unchanged record means that an earlier call, or a parent process, has said all this.
    is_news, cannot_build = _variables.RECORD in result.changes, plan.applies and not plan.ok
    if verbose or (is_news and (overrides or cannot_build)):
        from ._report import announce

        announce(result, before, verbose, overrides * is_news, is_news and cannot_build)
    return result


def _stand_aside(cause: str, evidence: str, strict: bool = False) -> Result:
    from ._causes import generic_problem

    problems = [generic_problem(cause, evidence)]
    if strict:
        raise SetupError(with_problems(CANNOT_BUILD, problems), problems)
    return Result(False, None, None, {}, problems, [])


def _attach(module: "ModuleType") -> None:
    try:
        from ._torch import wrapper

        wrapper.attach(module, _torch_attributes)
    except Exception as error:
        from ._voice import warn

        warn(f"build errors won't be explained: {type(error).__name__}: {error}")


_extension_watcher = _imports.ImportWatcher("torch.utils.cpp_extension", _attach, before=False)
