"""What FlashInfer, tvm-ffi and TileLang have in common: each runs nvcc by itself."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator

from .._apply import journal
from .._apply.builds import in_force
from .._cache import usage
from .._model.plan import EXPORT, JIT_CPP, JIT_CUDA, LINK, START, Change, Plan
from . import run_path
from .errors import explained
from .watchers import Planner


@contextlib.contextmanager
def building(planner: Planner, with_cuda: bool = True, folder: str | None = None) -> Iterator[None]:
    """Puts in force what the build needs, and explains its failure. `folder` is where its result stays."""
    plan = planner({})
    if plan and with_cuda:
        usage.note_build(plan.folders, folder)
    with explained(), in_force(_changes(plan, with_cuda)) if plan else contextlib.nullcontext():
        yield


def _changes(plan: Plan, with_cuda: bool) -> list[Change]:
    scopes = [START, EXPORT if with_cuda else JIT_CPP]
    if with_cuda and run_path.is_needed(["-lcudart"], plan):
        scopes.append(LINK)
    changes = plan.changes_in(*scopes)
    if with_cuda and "CC" in os.environ:  # FlashInfer hands that to nvcc, as torch does.
        changes += [
            each for each in plan.changes_in(JIT_CUDA) if each.variable == "CC" and each not in changes
        ]
    # A compiler that is too old for torch's headers may do for these. One that `run` has replaced stays so.
    exported = journal.in_force(os.environ)
    return [each for each in changes if each.cures != "host-compiler-too-old" or each in exported]
