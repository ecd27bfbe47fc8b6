"""Environment variables: cudafix's own, its edits, and the record of them that `_applied` reads."""

import os
import sys

from ._live import INPUT_VARIABLES, available_memory
from ._records import Plan, Result

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from ._applied import Applied
    from ._records import Edit

RECORD = "CUDAFIX_APPLIED"
# All that a plan reads or edits. A start leaves the rest uncopied, since clusters set hundreds.
KNOWN = frozenset((*INPUT_VARIABLES, "C_INCLUDE_PATH", "LIBRARY_PATH", "LD_RUN_PATH", "MAX_JOBS", RECORD))
_BYTES_PER_JOB = 4 * 2**30  # nvcc's peak on a file with heavy templates.


def snapshot() -> "dict[str, str]":
    return {name: os.environ[name] for name in KNOWN.intersection(os.environ)}


def switch(name: str) -> "bool | None":
    """The variable's truth, or None where it is unset or meaningless."""
    value = os.environ.get(name, "").strip().lower()
    if value in ("1", "true", "yes", "on"):
        return True
    if value in ("0", "false", "no", "off"):
        return False
    if value:
        from ._voice import warn

        warn(f"ignoring {name}={value!r}: use 1 or 0 (or true/false, yes/no, on/off)")
    return None


def read_record(env: "Mapping[str, str]") -> "Applied | None":
    if RECORD not in env:
        return None
    from ._applied import parse

    return parse(env[RECORD])


def named_toolkit(cuda_home: "str | os.PathLike[str] | None" = None) -> "str | None":
    """The toolkit that was asked for by name: now, or earlier in this environment."""
    named = os.environ.get("CUDAFIX_CUDA_HOME") if cuda_home is None else os.fsdecode(cuda_home)
    if named:
        return os.path.abspath(os.path.expanduser(named))
    earlier = read_record(os.environ)
    return earlier.named if earlier and earlier.named and earlier.prefix == sys.prefix else None


def without_edits(env: "Mapping[str, str]") -> "dict[str, str]":
    """The user's own environment: `env` less what cudafix put there. Their later changes stay."""
    earlier = read_record(env)
    own = earlier.taken_from(env) if earlier else dict(env)
    own.pop(RECORD, None)
    return own


def with_edits(own: "Mapping[str, str]", edits: "tuple[Edit, ...]", named: "str | None") -> "dict[str, str]":
    env, record = dict(own), ["1", sys.prefix, os.uname().nodename, named or ""]
    for name, mode, value in edits:
        was = env.get(name)
        old = os.defpath if was is None and name == "PATH" else was
        if mode == "set" or not old:  # An empty entry would mean the current folder.
            env[name] = value
        else:
            env[name] = f"{value}:{old}" if mode == "prepend" else f"{old}:{value}"
        record += name, mode, value, "" if was is None else f"={was if mode == 'set' else ''}"
    env[RECORD] = "\0".join(record).replace("%", "%25").replace("|", "%7C").replace("\0", "|")
    return env


def difference(before: "Mapping[str, str]", after: "Mapping[str, str]") -> "dict[str, str | None]":
    return {n: after.get(n) for n in sorted({*before, *after}) if before.get(n) != after.get(n)}


def export(changes: "Mapping[str, str | None]") -> None:
    for name, value in changes.items():
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value


def result_of(plan: Plan, present: "Mapping[str, str]", named: "str | None") -> Result:
    env = without_edits(present)
    edits = plan.edits + (_jobs_cap(present) if plan.ok and "MAX_JOBS" not in env else ())
    if edits or plan.applies:
        env = with_edits(env, edits, named)
    changes = difference(present, env)
    return Result(
        plan.ok, plan.cuda_home, plan.cuda_version, changes, list(plan.problems), list(plan.candidates)
    )


def _jobs_cap(present: "Mapping[str, str]") -> "tuple[Edit, ...]":
    earlier = read_record(present)
    # Free memory drifts; a second call must not.
    if earlier and (earlier.prefix, earlier.host) == (sys.prefix, os.uname().nodename):
        return earlier.edits_of("MAX_JOBS")
    memory = available_memory()
    ninja_default = len(os.sched_getaffinity(0)) + 2
    if memory is None or memory // _BYTES_PER_JOB >= ninja_default:
        return ()
    return (("MAX_JOBS", "set", str(max(1, memory // _BYTES_PER_JOB))),)
