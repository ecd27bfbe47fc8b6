"""setup, resolve, undo and explain. All that a warm start doesn't need is imported on use."""

from __future__ import annotations

import _thread
import os
import sys

from ._apply import preload, saved, variables
from ._plan import Edit, Plan
from ._probe.live import available_memory
from ._public import Problem, Result, SetupError, with_problems
from ._settings import switch
from ._torch.imports import ImportWatcher
from ._voice import say, speaks_for_node, warn

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType

_BYTES_PER_JOB = 4 * 2**30  # nvcc's peak on a file with heavy templates.
_CANNOT_BUILD = "no CUDA extension can be built"

_mutex = _thread.RLock()
_torch_attributes: dict[str, str] = {}
_before_setup: dict[str, str] | None = None  # The environment that undo() goes back to.


def setup(
    *,
    cuda_home: str | os.PathLike[str] | None = None,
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
    named = variables.named_toolkit(cuda_home)
    install, verbose = install or bool(switch("CUDAFIX_INSTALL")), verbose or bool(switch("CUDAFIX_VERBOSE"))
    try:
        with _mutex:
            plan = _decide(named, apply=True, install=install)
            if strict and not plan.ok:
                raise SetupError(with_problems(_CANNOT_BUILD, list(plan.problems)), list(plan.problems))
            return _carry_out(plan, named, verbose)
    except SetupError:
        raise
    except Exception as error:
        result = _stand_aside("cudafix-fault", f"{type(error).__name__}: {error}", strict)
        warn(with_problems("carrying on without cudafix", result.problems))
        return result


def resolve(*, cuda_home: str | os.PathLike[str] | None = None) -> Result:
    """The decision that setup() would make. Changes nothing, in this process or on disk."""
    if switch("CUDAFIX") is False or sys.platform != "linux":
        return setup()
    named = variables.named_toolkit(cuda_home)
    return result_of(_decide(named, apply=False, install=False), named)


def undo() -> None:
    """Puts back the variables and torch's attributes. Preloaded libraries stay loaded."""
    global _before_setup
    with _mutex:
        if _before_setup is None:
            return
        own, inherited = variables.without_edits(os.environ), variables.without_edits(_before_setup)
        since_setup = variables.difference(inherited, own)
        applied = dict(os.environ)
        changes = {**variables.difference(applied, _before_setup), **since_setup}
        variables.export(changes)
        _before_setup = None
        _extension_watcher.stop()
        if _extension_watcher.name in sys.modules:
            from ._torch import wrapper

            wrapper.detach()
            wrapper.refreeze(sys.modules[_extension_watcher.name], changes, applied)


def explain(log: str) -> list[Problem]:
    """The causes that a build log shows, most likely first. Empty where it shows no failure."""
    from ._diagnose.matcher import explain_text

    return explain_text(log)


def result_of(plan: Plan, named: str | None) -> Result:
    env = variables.without_edits(os.environ)
    edits = plan.edits + (_jobs_cap() if plan.ok and "MAX_JOBS" not in env else ())
    if edits or plan.applies:
        env = variables.with_edits(env, edits, named)
    changes = variables.difference(os.environ, env)
    return Result(
        plan.ok, plan.cuda_home, plan.cuda_version, changes, list(plan.problems), list(plan.candidates)
    )


def _decide(named: str | None, *, apply: bool, install: bool) -> Plan:
    env = variables.without_edits(os.environ)
    key = saved.key_for(env, named)
    plan = saved.load(key)
    if plan is None or (install and plan.problems):
        from . import _cold

        plan = _cold.start(env, named, key, install) if apply else _cold.predict(env, named)[1]
    if named and plan.applies and plan.cuda_home is None:
        problems = list(plan.problems)
        raise SetupError(with_problems(f"the toolkit at {named} can't be used", problems), problems)
    return plan


def _jobs_cap() -> tuple[Edit, ...]:
    earlier = variables.read_record(os.environ)
    if earlier and earlier.is_for_this_process():  # Free memory drifts; a second call must not.
        return tuple(edit for edit, _ in earlier.edits if edit.name == "MAX_JOBS")
    memory = available_memory()
    ninja_default = len(os.sched_getaffinity(0)) + 2
    if memory is None or memory // _BYTES_PER_JOB >= ninja_default:
        return ()
    return (Edit("MAX_JOBS", "set", str(max(1, memory // _BYTES_PER_JOB))),)


def _carry_out(plan: Plan, named: str | None, verbose: bool) -> Result:
    global _before_setup
    result = result_of(plan, named)
    # An unchanged record means that an earlier call, or a parent process, has said all this.
    is_news = variables.RECORD in result.changes and speaks_for_node()
    if verbose and speaks_for_node():
        from ._report import decision_text

        say(decision_text(result, os.environ))
    if _before_setup is None:
        _before_setup = dict(os.environ)
    variables.export(result.changes)
    at_risk = preload.hidden(plan.protected_libraries)
    foreign = [copy for library, copy in at_risk.items() if preload.preload(library)]
    _torch_attributes.clear()
    _torch_attributes.update(plan.torch_attributes)
    _extension_watcher.start()

    overrides = list(plan.overrides)
    if foreign:
        folders = ", ".join(dict.fromkeys(os.path.dirname(copy) or "." for copy in foreign))
        overrides.append(f"loading torch's own CUDA libraries, not those in {folders} (LD_LIBRARY_PATH)")
    if is_news and overrides:
        say("; ".join(overrides))
    if is_news and plan.applies and not plan.ok:
        warn(with_problems(_CANNOT_BUILD, result.problems))
    return result


def _stand_aside(cause: str, evidence: str, strict: bool = False) -> Result:
    from ._causes import generic_problem

    problems = [generic_problem(cause, evidence)]
    if strict:
        raise SetupError(with_problems(_CANNOT_BUILD, problems), problems)
    return Result(False, None, None, {}, problems, [])


def _attach(module: ModuleType) -> None:
    try:
        from ._torch import wrapper

        wrapper.attach(module, _torch_attributes)
    except Exception as error:
        warn(f"build errors won't be explained: {type(error).__name__}: {error}")


_extension_watcher = ImportWatcher("torch.utils.cpp_extension", _attach, before=False)
