"""Explains a failure that has just happened on this machine."""

from __future__ import annotations

import contextlib
from dataclasses import replace

from .. import _pipeline
from .._diagnose.causes import problem_of
from .._diagnose.machine import on_this_machine
from .._diagnose.matcher import faults_in_text
from .._model.fault import Fault
from .._records import Problem


def diagnose(log: str) -> list[Problem]:
    """Never empty: a cause that isn't known is said to be unknown."""
    lines = log.strip().splitlines() or ["the build printed nothing"]
    return for_this_machine(faults_in_text(log) or [Fault("unknown", lines[-1][:200])])


def for_this_machine(faults: list[Fault]) -> list[Problem]:
    known = replace(faults[0].circumstances, under_cudafix=True)
    faults = [replace(fault, circumstances=known) for fault in faults]
    if faults[0].id not in ("source-error", "unknown"):
        with contextlib.suppress(Exception):  # The log's own answer is still worth having.
            return on_this_machine(faults, *_pipeline.predict_for_this_process())
    return [problem_of(fault) for fault in faults]
