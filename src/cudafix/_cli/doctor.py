"""cudafix doctor"""

from __future__ import annotations

import argparse
import json
import os
import re
import sys
from collections import Counter
from dataclasses import asdict

from .. import __version__
from .._api import resolve
from .._apply import journal
from .._model.decision import Decision
from .._model.plan import START, Plan
from .._model.requirement import Requirement
from .._model.versions import Version, dotted
from .._output.report import candidate_lines, change_lines
from .._records import Result
from .._settings import named_toolkit, switch


def main(args: argparse.Namespace) -> int:
    decision, plan, result = _examine() if sys.platform == "linux" else (None, Plan(False), resolve())
    outcome = None
    if args.build and decision and result.ok and result.cuda_version:
        from .trial import trial_build

        outcome, failures = trial_build(decision.facts.python.executable)
        result = result.replace(ok=not failures, problems=failures + result.problems)
    if args.json:
        print(json.dumps({**asdict(result), "build": outcome, "reasons": _reasons(plan)}, indent=2))
    elif sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb":
        print(_coloured(_screen(decision, plan, result, outcome)))
    else:
        print(_screen(decision, plan, result, outcome))
    return 0 if result.ok else 1


def _reasons(plan: Plan) -> list[dict[str, object]]:
    return [
        {name: value for name, value in asdict(each).items() if name != "notice"} for each in plan.changes
    ]


def _examine() -> tuple[Decision, Plan, Result]:
    # These modules are for Linux only.
    from .._cache import roots
    from .._consumers.torch import detect, stale_locks
    from .._diagnose import checkup
    from .._pipeline import predict_for_this_process

    decision, plan = predict_for_this_process()
    facts, result = decision.facts, journal.result_of(plan, START, named_toolkit())
    problems = checkup.stale_lock_problems(stale_locks.find(facts.python, facts.requirement))
    if facts.driver.gpus and facts.requirement.is_built_with_cuda:
        problems += checkup.unsupported_gpus(facts, detect.compiled_archs(facts.requirement.folder))
    if not roots.is_trusted(roots.main_root()):
        problems.append(checkup.distrusted_folder(roots.why_nothing_can_run(roots.main_root()), plan.folders))
    return decision, plan, result.replace(problems=result.problems + problems)


def _screen(decision: Decision | None, plan: Plan, result: Result, outcome: str | None) -> str:
    lines = [f"{label:10}{value}" for label, value in _machine_rows(decision)] if decision else []
    lines += ["", "Toolkits", *candidate_lines(result.candidates)]
    off = " (CUDAFIX is 0, so it makes none now)" if switch("CUDAFIX") is False else ""
    lines += ["", f"Changes that cudafix would make{off}", *change_lines(plan)]
    if result.problems:
        lines += ["", "Problems", "\n\n".join(map(str, result.problems))]
    pointer = "`cudafix check` looks at the extensions that are installed already." if decision else None
    return "\n".join([*lines, "", *filter(None, [pointer, outcome]), _verdict(decision, result)])


def _verdict(decision: Decision | None, result: Result) -> str:
    requirement = decision.facts.requirement if decision else Requirement()
    if requirement.needs_nvcc or requirement.runtime is None:
        return "OK: CUDA extensions can be built." if result.ok else "NOT OK: no CUDA extension can be built."
    if not result.ok:
        return f"NOT OK: {requirement.runtime.name} can't compile its kernels."
    others = "" if result.cuda_version else " Builds that run nvcc don't."
    return f"OK: {requirement.runtime.name} has what it needs.{others}"


def _machine_rows(decision: Decision) -> list[tuple[str, str]]:
    facts = decision.facts
    torch, driver, python = facts.requirement, facts.driver, facts.python
    gpus = [
        f"{count} x {name}, capability {dotted(capability)}{_reach(decision, capability)}"
        for (name, capability), count in Counter(driver.gpus or ()).items()
    ]
    compiler = decision.host.compiler or facts.host.named.get("gcc")
    build = f"CUDA {dotted(torch.cuda or ())}" if torch.is_built_with_cuda else "no CUDA"
    headers = python.include if facts.python_headers.found else facts.python_headers.downloaded
    libc = os.confstr("CS_GNU_LIBC_VERSION") if "CS_GNU_LIBC_VERSION" in os.confstr_names else "no glibc"
    return [
        ("cudafix", f"{__version__}, Linux {python.machine}, {libc}"),
        ("Python", f"{dotted(python.version)}, {python.executable}"),
        ("torch", f"{torch.version}, {build}" if torch.consumer == "torch" else "not installed"),
        *([("Wanted", torch.whose_release)] if torch.cuda_from else []),
        ("Driver", f"supports CUDA {dotted(driver.cuda)}" if driver.cuda else "none found"),
        ("GPUs", "; ".join(gpus) or ("could not be listed" if driver.gpus is None else "none found")),
        ("Compiler", f"{compiler.family} {compiler.major}, {compiler.cc}" if compiler else "none found"),
        ("ninja", facts.ninja.path if facts.ninja else "none found"),
        ("Python.h", headers or f"not in {python.include}"),
    ]


def _reach(decision: Decision, capability: Version) -> str:
    archs = decision.best.nvcc.archs if decision.best else ()
    if not archs:
        return ""
    if capability in archs:
        return ": nvcc supports it"
    return ": nvcc can't target it" if capability < archs[0] else ": nvcc reaches it by PTX"


def _coloured(text: str) -> str:
    styles = (
        (r"^(Toolkits|Changes.*|Problems)$", 1),
        (r"^(OK:.*|  \* .*)$", 32),
        (r"^(NOT OK:.*|  Cause .*)$", 31),
    )
    for pattern, code in styles:
        text = re.sub(pattern, f"\x1b[{code}m\\1\x1b[0m", text, flags=re.M)
    return text
