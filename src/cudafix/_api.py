"""The public functions. What only a cold start or a failure needs is imported when it happens."""

from __future__ import annotations

import contextlib
import os
import sys
import threading
from collections.abc import Mapping
from dataclasses import replace

from ._apply import journal
from ._cache import plans
from ._consumers import watchers
from ._errors import CANNOT_BUILD, SetupError, setup_error, with_problems
from ._model.plan import EXPORT, START, Change, Plan
from ._output.notices import say, speaks_for_node, warn
from ._probe.background import Background
from ._probe.interpreter import this_interpreter
from ._records import Problem, Result
from ._settings import RELEASE_VARIABLE, named_toolkit, switch, users_variables

_WARM_SECONDS = 5
_FORK_WAIT_SECONDS = 3

_mutex = threading.RLock()
_before_setup: dict[str, str] | None = None  # The variables that undo() goes back to.


def setup(
    *,
    cuda: str | float | None = None,
    cuda_home: str | os.PathLike[str] | None = None,
    strict: bool = False,
    install: bool = False,
    verbose: bool = False,
) -> Result:
    """Chooses the CUDA toolkit that fits torch and makes this process and its children use it.

    cuda: the CUDA release wanted, as in "12.8" or "12". Another major than torch's raises SetupError.
    cuda_home: use this toolkit, or raise SetupError.
    strict: raise SetupError, instead of warning, when no CUDA extension can be built.
    install: download missing parts, as `cudafix install --yes` does.
    verbose: print the decision and its reasons.
    """
    return _set_up(START, cuda, cuda_home, strict, install, verbose)


def setup_for_hook() -> None:
    try:
        setup()
    except SetupError as error:  # An unusable CUDAFIX_CUDA or CUDAFIX_CUDA_HOME must not break an import.
        warn(str(error))


def setup_for_export() -> Result:
    """As setup(), and also sets what builds outside Python need."""
    return _set_up(EXPORT, None, None, strict=False, install=False, verbose=False)


def resolve(*, cuda: str | float | None = None, cuda_home: str | os.PathLike[str] | None = None) -> Result:
    """The decision that setup() would make. Changes nothing, in this process or on disk."""
    if switch("CUDAFIX") is False or sys.platform != "linux":
        return setup()
    named = named_toolkit(cuda_home)
    return journal.result_of(_decide(users_variables(cuda), named, write=False), START, named)


def undo() -> None:
    """Puts back the variables and torch's attributes. Preloaded libraries stay loaded."""
    global _before_setup
    with _mutex:
        if _before_setup is None:
            return
        applied = dict(os.environ)
        later = journal.difference(journal.without_changes(_before_setup), journal.without_changes(applied))
        changes = {**journal.difference(applied, _before_setup), **later}  # The user's later changes stay.
        journal.export(changes)
        _before_setup = None
        watchers.stop(changes, applied)


def explain(log: str) -> list[Problem]:
    """The causes that a build log shows, most likely first. Empty where it shows no failure."""
    from ._diagnose.causes import problem_of
    from ._diagnose.matcher import faults_in_text

    return [problem_of(fault) for fault in faults_in_text(log)]


def _set_up(
    scope: str,
    cuda: str | float | None,
    cuda_home: str | os.PathLike[str] | None,
    strict: bool,
    install: bool,
    verbose: bool,
) -> Result:
    if switch("CUDAFIX") is False:
        return _stand_aside("cudafix-off", "CUDAFIX is 0")
    if sys.platform != "linux":
        return _stand_aside("unsupported-platform", f"this is {sys.platform}", strict)
    named = named_toolkit(cuda_home)
    install = install or bool(switch("CUDAFIX_INSTALL"))
    verbose = verbose or bool(switch("CUDAFIX_VERBOSE"))
    try:
        with _mutex:
            plan = _decide(users_variables(cuda), named, install=install)
            if strict and not plan.ok:
                raise setup_error(plan.problems)
            return _carry_out(plan, scope, named, verbose)
    except SetupError:
        raise
    except Exception as error:
        result = _stand_aside("cudafix-fault", f"{type(error).__name__}: {error}", strict)
        warn(with_problems("carrying on without cudafix", result.problems))
        return result


def _decide(env: Mapping[str, str], named: str | None, *, write: bool = True, install: bool = False) -> Plan:
    loading = Background(plans.load, plans.cache_key(this_interpreter(), env, named))
    is_stuck = not loading.ends_within(_WARM_SECONDS)
    if is_stuck:
        say("a folder that the last start used does not answer; looking at the machine again")
    plan = None if is_stuck else loading.result()
    if plan is None or (install and plan.problems):
        from . import _pipeline

        plan = _pipeline.run(env, named, install, is_stuck) if write else _pipeline.predict(env, named)[1]
    if named and plan.applies and plan.cuda_home is None:
        raise setup_error(plan.problems, f"the toolkit at {named} can't be used")
    asked = env.get(RELEASE_VARIABLE, "")
    if asked != journal.without_changes(os.environ).get(RELEASE_VARIABLE, ""):
        # In the journal, `cuda=` holds for later builds and children, but not for another environment.
        return replace(plan, changes=(Change(RELEASE_VARIABLE, "set", asked), *plan.changes))
    return plan


def _plan_for_build(replacements: Mapping[str, str]) -> Plan | None:
    try:
        with _mutex:
            return _decide({**users_variables(), **replacements}, named_toolkit())
    except Exception as error:
        warn(f"building with the earlier settings: {type(error).__name__}: {error}")
        return None


def _refresh() -> None:
    """The script may have changed its settings since setup(). Those that work win."""
    with _mutex, contextlib.suppress(Exception):  # Each build decides again, and warns if it can't.
        named = named_toolkit()
        _carry_out(_decide(users_variables(), named), START, named, verbose=False)


def _carry_out(plan: Plan, scope: str, named: str | None, verbose: bool) -> Result:
    global _before_setup
    before = dict(os.environ)
    result = journal.result_of(plan, scope, named)
    if _before_setup is None:
        _before_setup = before
    journal.export(result.changes)
    # An earlier call, or a parent process, has already told of the changes that it made.
    earlier = journal.in_force(before)
    notices = [change.notice for change in plan.changes_in(scope) if change.notice and change not in earlier]
    if scope == EXPORT:
        _hand_over(plan)
    else:
        watchers.start(plan, _plan_for_build, _refresh)
        if _preload(plan) and plan.preload_notice and journal.VARIABLE in result.changes:
            notices.append(plan.preload_notice)
    if speaks_for_node():
        _announce(plan, result, notices, verbose)
    return result


def _preload(plan: Plan) -> bool:
    if not plan.preloads:
        return False
    from ._apply.preload import preload

    return sum(map(preload, plan.preloads)) > 0


def _hand_over(plan: Plan) -> None:
    from ._cache import usage

    usage.note_build(plan.folders, None)
    os.environ["CUDAFIX"] = "1"  # Python programs then settle each build themselves, and explain failures.


def _announce(plan: Plan, result: Result, notices: list[str], verbose: bool) -> None:
    if verbose:
        from ._output.report import decision_text

        say(decision_text(result, plan))
    if notices:
        say("; ".join(notices))
    if plan.applies and not plan.ok and journal.VARIABLE in result.changes:
        warn(with_problems(CANNOT_BUILD, result.problems))


def _stand_aside(cause: str, evidence: str, strict: bool = False) -> Result:
    from ._diagnose.causes import generic_problem

    problems = [generic_problem(cause, evidence)]
    if strict:
        raise setup_error(problems)
    return Result(False, None, None, {}, problems, [])


def _before_fork() -> None:
    """Lets another thread's setup() finish, or at least its imports, whose locks a child could never take."""
    if _mutex.acquire(timeout=_FORK_WAIT_SECONDS):
        _mutex.release()


def _after_fork() -> None:
    global _mutex
    _mutex = threading.RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork, after_in_child=_after_fork)
