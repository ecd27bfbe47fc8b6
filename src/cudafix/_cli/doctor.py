"""cudafix doctor"""

from __future__ import annotations

import argparse
import json
import os
import re
import sys
from collections import Counter

from .. import _report, resolve
from .._model import Facts, dotted
from .._records import Result, __version__
from .._variables import switch


def main(args: argparse.Namespace) -> int:
    facts, result = _examine() if sys.platform == "linux" else (None, resolve())
    outcome = None
    if args.build and result.ok:
        from .trial import trial_build

        outcome, failures = trial_build()
        result = result.replace(ok=not failures, problems=failures + result.problems)
    if args.json:
        print(json.dumps({**_report.as_json(result), "build": outcome}, indent=2))
    else:
        text = _screen(facts, result, outcome)
        wants_colour = (
            sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
        )
        print(_coloured(text) if wants_colour else text)
    return 0 if result.ok else 1


def _examine() -> tuple[Facts, Result]:
    from .. import _cold, _variables
    from .._choose import checkup
    from .._probe import builds
    from .._probe.torch import compiled_archs

    facts, plan = _cold.predict_for_this_process()
    result, torch = _variables.result_of(plan, os.environ, _variables.named_toolkit()), facts.torch
    problems = checkup.unsupported_gpus(facts, compiled_archs(torch) if torch and facts.driver.gpus else [])
    if torch is None or torch.uses_baton:  # Newer torch leaves a harmless file of the same name.
        problems += checkup.stale_lock_problems(builds.stale_locks(facts.cuda))
    return facts, result.replace(problems=result.problems + problems)


def _screen(facts: Facts | None, result: Result, outcome: str | None) -> str:
    lines = [f"{label:10}{value}" for label, value in _machine_rows(facts)] if facts else []
    lines += ["", "Toolkits", *_report.candidate_lines(result.candidates)]
    off = " (CUDAFIX is 0, so it makes none now)" if switch("CUDAFIX") is False else ""
    lines += ["", f"Changes that setup() would make{off}", *_report.change_lines(result.changes, os.environ)]
    if result.problems:
        lines += ["", "Problems", "\n\n".join(map(str, result.problems))]
    verdict = "OK: CUDA extensions can be built." if result.ok else "NOT OK: no CUDA extension can be built."
    return "\n".join([*lines, "", *([outcome] if outcome else []), verdict])


def _machine_rows(facts: Facts) -> list[tuple[str, str]]:
    from .._choose.host import Limits, choose_host
    from .._choose.ranking import rank

    torch, driver, python, best = facts.torch, facts.driver, facts.python, rank(facts).best
    gpus = []
    for (name, capability), count in Counter(driver.gpus or ()).items():
        reach = ""
        if best and best.nvcc.archs:
            native, too_old = capability in best.nvcc.archs, capability < best.nvcc.archs[0]
            reach = ": nvcc " + (
                "supports it" if native else "can't target it" if too_old else "reaches it by PTX"
            )
        gpus.append(f"{count} x {name}, capability {dotted(capability)}{reach}")
    compiler = (best.host if best else choose_host(facts, Limits())).compiler or facts.host.named.get("gcc")
    build = f"CUDA {dotted(torch.cuda)}" if torch and torch.cuda else "no CUDA"
    headers = python.include if python.has_headers else python.fetched_headers
    libc = os.confstr("CS_GNU_LIBC_VERSION") if "CS_GNU_LIBC_VERSION" in os.confstr_names else "no glibc"
    return [
        ("cudafix", f"{__version__}, Linux {os.uname().machine}, {libc}"),
        ("Python", f"{dotted(python.version)}, {python.executable}"),
        ("torch", f"{torch.version}, {build}" if torch else "not installed"),
        ("Driver", f"supports CUDA {dotted(driver.cuda)}" if driver.cuda else "none found"),
        ("GPUs", "; ".join(gpus) or ("could not be listed" if driver.gpus is None else "none found")),
        ("Compiler", f"{compiler.family} {compiler.major}, {compiler.cc}" if compiler else "none found"),
        ("ninja", facts.ninja.path if facts.ninja else "none found"),
        ("Python.h", headers or f"not in {python.include}"),
    ]


def _coloured(text: str) -> str:
    styles = (
        (r"^(Toolkits|Changes.*|Problems)$", 1),
        (r"^(OK:.*|  \* .*)$", 32),
        (r"^(NOT OK:.*|  Cause .*)$", 31),
    )
    for pattern, code in styles:
        text = re.sub(pattern, f"\x1b[{code}m\\1\x1b[0m", text, flags=re.M)
    return text
