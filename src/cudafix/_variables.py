"""Environment variables: cudafix's own, its edits, and the record that lets a process take them back."""

import os
import sys

from ._live import available_memory
from ._records import Edit, Plan, Record, Result

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

RECORD = "CUDAFIX_APPLIED"
_BYTES_PER_JOB = 4 * 2**30  # nvcc's peak on a file with heavy templates.


class Applied(Record):
    """What cudafix set, and for which Python environment on which host."""

    prefix: str
    host: str
    named: str  # The toolkit given as cuda_home=, or "".
    edits: "tuple[tuple[Edit, str | None], ...]"  # Each with the value that it replaced.

    def is_for_this_process(self) -> bool:
        return (self.prefix, self.host) == (sys.prefix, os.uname().nodename)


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
    fields = [f.replace("%7C", "|").replace("%25", "%") for f in env.get(RECORD, "").split("|")]
    if len(fields) % 4 or fields[0] != "1":
        return None
    rows = zip(*[iter(fields[4:])] * 4)
    edits = tuple((Edit(name, mode, value), was[1:] if was else None) for name, mode, value, was in rows)
    return Applied(fields[1], fields[2], fields[3], edits)


def named_toolkit(cuda_home: "str | os.PathLike[str] | None" = None) -> "str | None":
    """The toolkit that was asked for by name: now, or earlier in this environment."""
    named = os.environ.get("CUDAFIX_CUDA_HOME") if cuda_home is None else os.fsdecode(cuda_home)
    if named:
        return os.path.abspath(os.path.expanduser(named))
    earlier = read_record(os.environ)
    return earlier.named if earlier and earlier.named and earlier.prefix == sys.prefix else None


def _write_record(applied: "Applied") -> str:
    fields = ["1", applied.prefix, applied.host, applied.named]
    for edit, was in applied.edits:
        fields += [edit.name, edit.mode, edit.value, "" if was is None else "=" + was]
    return "|".join(field.replace("%", "%25").replace("|", "%7C") for field in fields)


def without_edits(env: "Mapping[str, str]") -> "dict[str, str]":
    """The user's own environment: `env` less what cudafix put there. Their later changes stay."""
    own = {name: value for name, value in env.items() if name != RECORD}
    applied = read_record(env)
    for edit, was in reversed(applied.edits if applied else ()):
        if edit.name not in own:
            continue
        rest = _without_entries(own[edit.name], edit)
        if rest is not None:
            own[edit.name] = rest
        elif was is None:
            del own[edit.name]
        else:
            own[edit.name] = was
    return own


def _without_entries(value: str, edit: "Edit") -> "str | None":
    """What is left of a value once an edit's share is out, or None where all of it was the edit's."""
    if edit.mode == "set":
        return None if value == edit.value else value
    step = 1 if edit.mode == "prepend" else -1
    entries = value.split(":")[::step]
    for entry in edit.value.split(":"):
        if entry in entries:
            entries.remove(entry)
    return ":".join(entries[::step]) if entries else None


def with_edits(own: "Mapping[str, str]", edits: "tuple[Edit, ...]", named: "str | None") -> "dict[str, str]":
    env, done = dict(own), []
    for edit in edits:
        was = env.get(edit.name)
        old = os.defpath if was is None and edit.name == "PATH" else was
        if edit.mode == "set" or not old:  # An empty entry would mean the current folder.
            env[edit.name] = edit.value
        else:
            env[edit.name] = f"{edit.value}:{old}" if edit.mode == "prepend" else f"{old}:{edit.value}"
        done.append((edit, was if edit.mode == "set" or not was else ""))
    env[RECORD] = _write_record(Applied(sys.prefix, os.uname().nodename, named or "", tuple(done)))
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
    if earlier and earlier.is_for_this_process():  # Free memory drifts; a second call must not.
        return tuple(edit for edit, _ in earlier.edits if edit.name == "MAX_JOBS")
    memory = available_memory()
    ninja_default = len(os.sched_getaffinity(0)) + 2
    if memory is None or memory // _BYTES_PER_JOB >= ninja_default:
        return ()
    return (Edit("MAX_JOBS", "set", str(max(1, memory // _BYTES_PER_JOB))),)
