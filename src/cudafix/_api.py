"""The public functions. What only a cold start or a failure needs is imported when it happens."""

from __future__ import annotations

import os
import sys
import threading
from collections.abc import Mapping

from ._apply import journal, preload
from ._cache import plans
from ._consumers import watchers
from ._errors import CANNOT_BUILD, SetupError, setup_error, with_problems
from ._model.plan import Plan
from ._output.notices import say, speaks_for_node, warn
from ._probe.interpreter import this_interpreter
from ._records import Problem, Result
from ._settings import named_toolkit, switch

_mutex = threading.RLock()
_before_setup: dict[str, str] | None = None  # The variables that undo() goes back to.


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
    named = named_toolkit(cuda_home)
    install = install or bool(switch("CUDAFIX_INSTALL"))
    verbose = verbose or bool(switch("CUDAFIX_VERBOSE"))
    try:
        with _mutex:
            plan = _decide(named, write=True, install=install)
            if strict and not plan.ok:
                raise setup_error(plan.problems)
            return _carry_out(plan, named, verbose)
    except SetupError:
        raise
    except Exception as error:
        result = _stand_aside("cudafix-fault", f"{type(error).__name__}: {error}", strict)
        warn(with_problems("carrying on without cudafix", result.problems))
        return result


def setup_for_hook() -> None:
    try:
        setup()
    except SetupError as error:  # An unusable CUDAFIX_CUDA_HOME must not break `import torch`.
        warn(str(error))


def resolve(*, cuda_home: str | os.PathLike[str] | None = None) -> Result:
    """The decision that setup() would make. Changes nothing, in this process or on disk."""
    if switch("CUDAFIX") is False or sys.platform != "linux":
        return setup()
    named = named_toolkit(cuda_home)
    return journal.result_of(_decide(named, write=False, install=False), os.environ, named)


def undo() -> None:
    """Puts back the variables and torch's attributes. Preloaded libraries stay loaded."""
    global _before_setup
    with _mutex:
        if _before_setup is None:
            return
        applied = dict(os.environ)
        later = journal.difference(journal.without_edits(_before_setup), journal.without_edits(applied))
        changes = {**journal.difference(applied, _before_setup), **later}  # The user's later changes stay.
        journal.export(changes)
        _before_setup = None
        watchers.stop(changes, applied)


def explain(log: str) -> list[Problem]:
    """The causes that a build log shows, most likely first. Empty where it shows no failure."""
    from ._diagnose.causes import generic_problem
    from ._diagnose.matcher import faults_in_text

    return [generic_problem(fault.id, fault.evidence) for fault in faults_in_text(log)]


def _decide(named: str | None, *, write: bool, install: bool) -> Plan:
    env = journal.without_edits(os.environ)
    plan = plans.load(plans.cache_key(this_interpreter(), env, named))
    if plan is None or (install and plan.problems):
        from . import _pipeline

        plan = _pipeline.run(env, named, install) if write else _pipeline.predict(env, named)[1]
    if named and plan.applies and plan.cuda_home is None:
        raise setup_error(plan.problems, f"the toolkit at {named} can't be used")
    return plan


def _carry_out(plan: Plan, named: str | None, verbose: bool) -> Result:
    global _before_setup
    before = dict(os.environ)
    result = journal.result_of(plan, before, named)
    if _before_setup is None:
        _before_setup = before
    journal.export(result.changes)
    overrides = [*plan.overrides, *preload.protect(plan.protected_libraries)]
    watchers.start(plan)
    if speaks_for_node():
        _announce(plan, result, before, overrides, verbose)
    return result


def _announce(
    plan: Plan, result: Result, before: Mapping[str, str], overrides: list[str], verbose: bool
) -> None:
    if verbose:
        from ._output.report import decision_text

        say(decision_text(result, before))
    if journal.VARIABLE not in result.changes:
        return  # An earlier call, or a parent process, has said the rest.
    if overrides:
        say("; ".join(overrides))
    if plan.applies and not plan.ok:
        warn(with_problems(CANNOT_BUILD, result.problems))


def _stand_aside(cause: str, evidence: str, strict: bool = False) -> Result:
    from ._diagnose.causes import generic_problem

    problems = [generic_problem(cause, evidence)]
    if strict:
        raise setup_error(problems)
    return Result(False, None, None, {}, problems, [])
