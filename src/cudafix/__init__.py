"""Makes PyTorch CUDA extensions build, and names the cause when they don't."""

# A warm start loads only this file and the three below, since each costs time. The rest is imported on use.
# For the same reason they quote their annotations, and import neither typing nor __future__.

import _thread
import os
import sys

from ._live import hidden_libraries, load_plan, plan_key
from ._records import Candidate, Plan, Problem, Result, __version__
from ._variables import RECORD, difference, export, named_toolkit, result_of, snapshot, switch, without_edits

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
    from collections.abc import Callable, Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType

    from ._errors import BuildError, SetupError
else:

    def __getattr__(name):
        if name not in ("BuildError", "SetupError"):
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from . import _errors

        return getattr(_errors, name)

    def __dir__():
        return list(__all__)


_mutex = _thread.RLock()
_torch_attributes: "dict[str, str]" = {}
_before_setup: "dict[str, str] | None" = None  # The variables that undo() goes back to.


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
    if switch("CUDAFIX") is False:
        return _stand_aside("cudafix-off", "CUDAFIX is 0")
    if sys.platform != "linux":
        return _stand_aside("unsupported-platform", f"this is {sys.platform}", strict)
    named = named_toolkit(cuda_home)
    install = install or bool(switch("CUDAFIX_INSTALL"))
    verbose = verbose or bool(switch("CUDAFIX_VERBOSE"))
    try:
        with _mutex:
            env = snapshot()
            plan = _decide(env, named, apply=True, install=install)
            if strict and not plan.ok:
                from ._errors import setup_error

                raise setup_error(plan.problems)
            return _carry_out(plan, env, named, verbose)
    except Exception as error:
        from ._errors import SetupError, with_problems
        from ._voice import warn

        if isinstance(error, SetupError):
            raise
        result = _stand_aside("cudafix-fault", f"{type(error).__name__}: {error}", strict)
        warn(with_problems("carrying on without cudafix", result.problems))
        return result


def resolve(*, cuda_home: "str | os.PathLike[str] | None" = None) -> Result:
    """The decision that setup() would make. Changes nothing, in this process or on disk."""
    if switch("CUDAFIX") is False or sys.platform != "linux":
        return setup()
    env, named = snapshot(), named_toolkit(cuda_home)
    return result_of(_decide(env, named, apply=False, install=False), env, named)


def undo() -> None:
    """Puts back the variables and torch's attributes. Preloaded libraries stay loaded."""
    global _before_setup
    with _mutex:
        if _before_setup is None:
            return
        applied = snapshot()
        since_setup = difference(without_edits(_before_setup), without_edits(applied))
        changes = {**difference(applied, _before_setup), **since_setup}
        export(changes)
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


def _decide(present: "dict[str, str]", named: "str | None", *, apply: bool, install: bool) -> Plan:
    plan = load_plan(plan_key(without_edits(present), named))
    if plan is None or (install and plan.problems):
        from . import _cold

        env = without_edits(os.environ)
        plan = _cold.start(env, named, install) if apply else _cold.predict(env, named)[1]
    if named and plan.applies and plan.cuda_home is None:
        from ._errors import setup_error

        raise setup_error(plan.problems, f"the toolkit at {named} can't be used")
    return plan


def _carry_out(plan: Plan, before: "dict[str, str]", named: "str | None", verbose: bool) -> Result:
    global _before_setup
    result = result_of(plan, before, named)
    if _before_setup is None:
        _before_setup = before
    export(result.changes)
    overrides = list(plan.overrides)
    hidden = hidden_libraries(plan.protected_libraries)
    if hidden:
        from ._preload import protect

        overrides += protect(hidden)
    _torch_attributes.clear()
    _torch_attributes.update(plan.torch_attributes)
    _extension_watcher.start()

    # An unchanged record means that an earlier call, or a parent process, has said all this.
    is_news, cannot_build = RECORD in result.changes, plan.applies and not plan.ok
    if verbose or (is_news and (overrides or cannot_build)):
        from ._report import announce

        announce(result, before, verbose, overrides * is_news, is_news and cannot_build)
    return result


def _stand_aside(cause: str, evidence: str, strict: bool = False) -> Result:
    from ._causes import generic_problem
    from ._errors import setup_error

    problems = [generic_problem(cause, evidence)]
    if strict:
        raise setup_error(problems)
    return Result(False, None, None, {}, problems, [])


def _attach(module: "ModuleType") -> None:
    try:
        from ._torch import wrapper

        wrapper.attach(module, _torch_attributes)
    except Exception as error:
        from ._voice import warn

        warn(f"build errors won't be explained: {type(error).__name__}: {error}")


class _ImportWatcher:
    """Runs `action` just before or after a module is imported.

    It is a lasting finder: a mere `find_spec()` by another library must not use it up.
    """

    def __init__(self, name: str, action: "Callable[[ModuleType], None]", *, before: bool) -> None:
        self.name, self.action, self.before = name, action, before

    def start(self) -> None:
        if self not in sys.meta_path:
            sys.meta_path.insert(0, self)
        module = sys.modules.get(self.name)
        if module is not None:
            self.action(module)

    def stop(self) -> None:
        if self in sys.meta_path:
            sys.meta_path.remove(self)

    def find_spec(
        self, name: str, path: "Sequence[str] | None", target: "ModuleType | None" = None
    ) -> "ModuleSpec | None":
        if name != self.name:
            return None
        try:
            from ._imports import spec_with_action
        except Exception:  # cudafix may have been uninstalled since, which must not stop this import.
            return None
        return spec_with_action(self, name, path, target, self.action, self.before)


_extension_watcher = _ImportWatcher("torch.utils.cpp_extension", _attach, before=False)
