"""A cold start: probe, choose, assemble, save."""

from __future__ import annotations

import glob
import importlib
import os
import time
from collections.abc import Mapping
from dataclasses import replace

from ._apply import assembly, journal
from ._cache import plans, roots
from ._cache.locks import store_lock
from ._choose.decision import choose
from ._consumers import DETECTORS
from ._diagnose.causes import generic_problem
from ._diagnose.fixes import problem_for
from ._errors import setup_error
from ._model.decision import Decision
from ._model.facts import Facts
from ._model.plan import Plan
from ._model.requirement import Requirement
from ._model.versions import Version, dotted
from ._output.notices import say
from ._probe.background import Background
from ._probe.disk import Disk
from ._probe.interpreter import this_interpreter
from ._probe.machine import probe
from ._records import Problem
from ._settings import RELEASE_VARIABLE, asked_release, named_toolkit, users_variables

_NOTICE_SECONDS, _GIVE_UP_SECONDS = 15, 120
_RETRY_SECONDS = 600  # A time-out or a full disk may pass without any file changing.


def predict(env: Mapping[str, str], named: str | None) -> tuple[Decision, Plan]:
    """What `run` would decide, with nothing written."""
    facts = _probe(env, named, Disk())
    usable, errors = _usable_roots()
    for root in usable:
        decision = choose(facts, root)
        if roots.is_writable(root) or all(map(assembly.is_whole, decision.folders)):
            return decision, plan_of(decision)
        errors.append(f"{root} is not writable")
    return _without_folders(facts, errors)


def predict_for_this_process() -> tuple[Decision, Plan]:
    return predict(users_variables(), named_toolkit())


def run(env: Mapping[str, str], named: str | None, install: bool, saved_plan_hangs: bool) -> Plan:
    key = plans.cache_key(this_interpreter(), env, named)
    install_problems: tuple[Problem, ...] = ()
    if install:
        from ._fetch.install import install_for_setup

        install_problems = install_for_setup(lambda: predict(env, named)[0])
    with store_lock(plans.name_of(key)):
        plan = (None if saved_plan_hangs else plans.load(key)) or _decide_and_save(env, named, key)
    return replace(plan, problems=install_problems + plan.problems)


def plan_of(decision: Decision) -> Plan:
    return replace(decision.plan, problems=tuple(problem_for(fault, decision) for fault in decision.faults))


def _probe(env: Mapping[str, str], named: str | None, disk: Disk) -> Facts:
    detectors = [importlib.import_module(f"{__package__}._consumers.{name}") for name in DETECTORS]
    asked = asked_release(env.get(RELEASE_VARIABLE, ""))

    def look() -> Facts:
        python, requirement = this_interpreter(with_include=True), Requirement()
        for detector in detectors:
            requirement = detector.require(requirement, python, disk)
        requirement = _with_asked_release(requirement, asked) if asked else requirement
        return probe(python, requirement, env, named, journal.load_path_at_start(), disk)

    looking = Background(look)
    if not looking.ends_within(_NOTICE_SECONDS):
        say(f"still waiting for {disk.waiting_for()}")
        if not looking.ends_within(_GIVE_UP_SECONDS):
            raise TimeoutError(f"no answer from {disk.waiting_for()}")
    for folder in disk.silent_folders:
        say(f"{folder} does not answer, so it is left out")
    return looking.result()


def _with_asked_release(found: Requirement, asked: Version) -> Requirement:
    if not found.cuda:
        runtime = found.runtime if found.runtime and found.runtime.major == asked[0] else None
        return replace(
            found, cuda=asked, cuda_from="the requested", asked=asked, no_cuda=None, runtime=runtime
        )
    if found.cuda[0] != asked[0]:
        evidence = f"{found.consumer} {found.version} was built with CUDA {dotted(found.cuda)}"
        fixes = (
            f"ask for CUDA {found.cuda[0]}, or leave out --cuda, cuda= and {RELEASE_VARIABLE}",
            f"install a {found.consumer} that was built with CUDA {asked[0]}",
        )
        problem = generic_problem("torch-cuda-version-mismatch", evidence).replace(fix="\n".join(fixes))
        raise setup_error([problem], f"CUDA {dotted(asked)} was asked for, and does not fit {found.consumer}")
    return replace(found, asked=asked)


def _decide_and_save(env: Mapping[str, str], named: str | None, key: plans.Key) -> Plan:
    disk = Disk()
    for source in glob.glob(f"{glob.escape(os.path.dirname(__file__))}/**/*.py", recursive=True):
        disk.watch(source)  # Other code may decide otherwise.
    facts = _probe(env, named, disk)
    usable, errors = _usable_roots()
    for root in usable:
        decision = choose(facts, root)
        try:
            for folder in decision.folders:
                assembly.assemble(folder)
        except OSError as error:
            errors.append(f"{root}: {error.strerror or error}")
            continue
        disk.merge(leave_out=decision.ranking.outranked)
        for folder in decision.folders:
            for path in assembly.subfolders(folder):
                disk.watch(path)
        plan = plan_of(decision)
        # A tool that was killed, or failed for want of something, may work the next time.
        if not (disk.tool_was_killed or (disk.tool_failed and not plan.ok)):
            expires = time.time() + _RETRY_SECONDS if disk.inconclusive else None
            plans.save(key, plan, root, disk.fingerprints(), expires)
        return plan
    return _without_folders(facts, errors)[1]


def _usable_roots() -> tuple[list[str], list[str]]:
    """The roots that a toolkit could be run from, and why each other one can't be."""
    reasons = {root: roots.why_unusable(root) for root in roots.all_roots()}
    return [root for root in reasons if not reasons[root]], list(filter(None, reasons.values()))


def _without_folders(facts: Facts, errors: list[str]) -> tuple[Decision, Plan]:
    """For when nothing can be written. A toolkit that is whole as it is still serves."""
    root = roots.main_root()
    decision = choose(facts, root)
    plan = plan_of(decision)
    if not (plan.cuda_version and root in (plan.cuda_home or "")):
        kept = tuple(change for change in plan.changes if root not in change.value)
        is_cured = all(change in kept for change in plan.changes if change.mode == "set" and change.notice)
        if is_cured:
            return decision, replace(
                plan, changes=kept, cuda_home=plan.cuda_home if plan.cuda_version else None
            )
    problem = generic_problem("cudafix-home-unusable", "\n".join(errors))
    return decision, replace(
        plan, ok=False, cuda_home=None, cuda_version=None, problems=(problem,), changes=(), attributes={}
    )
