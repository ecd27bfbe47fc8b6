"""A start with no valid saved plan: probe, choose, assemble, save."""

from __future__ import annotations

import os
import time
from collections.abc import Mapping

from . import _assemble, _live, _store, _upkeep, _variables
from ._causes import generic_problem
from ._choose.plan import choose
from ._choose.ranking import rank
from ._model import Facts
from ._probe.disk import Disk
from ._probe.machine import probe
from ._records import Plan, Problem

_LOCK_SECONDS = 120
_RETRY_SECONDS = 600  # A time-out or a full disk may pass without any file changing.
_PLANS_KEPT = 2000  # One for each node of a large cluster.


def predict(env: Mapping[str, str], named: str | None) -> tuple[Facts, Plan]:
    """The plan that `start` would make, with nothing written."""
    facts = probe(env, named, _live.package_folders(), Disk())
    errors: list[str] = []
    for root in _usable_roots(errors):
        plan, wanted = choose(facts, root)
        if _store.is_writable(root) or all(map(_assemble.is_whole, wanted)):
            return facts, plan
        errors.append(f"{root} is not writable")
    return facts, _without_folders(facts, errors)


def predict_for_this_process() -> tuple[Facts, Plan]:
    return predict(_variables.without_edits(os.environ), _variables.named_toolkit())


def start(env: Mapping[str, str], named: str | None, install: bool) -> Plan:
    key = _live.plan_key(env, named)
    failure: tuple[Problem, ...] = ()
    if install:
        from ._fetch.install import install_for_setup

        failure = install_for_setup(lambda: predict(env, named)[0])
    with _upkeep.store_lock(_live.plan_name(key), _LOCK_SECONDS):
        plan = _live.load_plan(key) or _make_and_save(env, named, key)
    return plan.replace(problems=failure + plan.problems)


def _make_and_save(env: Mapping[str, str], named: str | None, key: str) -> Plan:
    disk = Disk()
    facts = probe(env, named, _live.package_folders(), disk)
    disk.merge(leave_out=rank(facts).outranked)
    errors: list[str] = []
    for root in _usable_roots(errors):
        plan, wanted = choose(facts, root)
        try:
            for folder in wanted:
                _assemble.assemble(folder)
        except OSError as error:
            errors.append(f"{root}: {error.strerror or error}")
            continue
        for folder in wanted:
            for path in _assemble.watched_paths(folder):
                disk.watch(path)
        expires = time.time() + _RETRY_SECONDS if disk.inconclusive else float("inf")
        data = _store.encode_plan(key, plan, root, disk.telling_stamps(), expires)
        saved_at = _store.write_in_any_root("plans", _live.plan_name(key) + ".plan", data)
        for section in ("plans", "locks") if saved_at else ():  # An unsaved plan costs only time.
            _upkeep.tidy(os.path.normpath(f"{saved_at}/../../{section}"), _PLANS_KEPT)
        return plan
    return _without_folders(facts, errors)


def _usable_roots(errors: list[str]) -> list[str]:
    """The roots that a toolkit could be run from. Why each other one can't is added to `errors`."""
    reasons = {root: _store.why_unusable(root) for root in _live.roots()}
    errors += filter(None, reasons.values())
    return [root for root, reason in reasons.items() if not reason]


def _without_folders(facts: Facts, errors: list[str]) -> Plan:
    """The plan where nothing can be written. A toolkit that is whole as it is still serves."""
    root = _live.main_root()
    plan, _ = choose(facts, root)

    def is_outside(value: str | None) -> bool:
        return root not in (value or "")

    if is_outside(plan.cuda_home) and all(is_outside(v) for _, mode, v in plan.edits if mode == "set"):
        return plan.replace(edits=tuple((name, mode, v) for name, mode, v in plan.edits if is_outside(v)))
    problem = generic_problem("cudafix-home-unusable", "\n".join(errors))
    return Plan(
        ok=False,
        problems=(problem,),
        candidates=plan.candidates,
        protected_libraries=plan.protected_libraries,
    )
