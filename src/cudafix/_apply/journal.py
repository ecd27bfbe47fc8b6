"""Edits environment variables, and keeps a journal by which this process or a child takes the edits back.

The journal is one variable, with `|` between its fields: the format's number, the Python environment, the
host and the named toolkit. Each edit adds four: variable, mode, value, and "=" with the value that it
replaced, or nothing if the variable was unset. Users save it in job scripts, so the format is fixed.
"""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from .._model.plan import Edit, Plan
from .._probe.interpreter import this_interpreter
from .._probe.memory import available_memory
from .._records import Result

VARIABLE = "CUDAFIX_APPLIED"
_FORMAT = "1"
_BYTES_PER_JOB = 4 * 2**30  # nvcc's peak on a file with heavy templates.


class Journal(NamedTuple):
    prefix: str = ""
    host: str = ""
    named: str = ""  # The toolkit given as cuda_home=.
    entries: tuple[tuple[Edit, str | None], ...] = ()  # Each edit, and the value that it replaced.

    def edits_of(self, variable: str) -> tuple[Edit, ...]:
        return tuple(edit for edit, _ in self.entries if edit.variable == variable)


def read(env: Mapping[str, str]) -> Journal:
    """An absent or damaged journal is an empty one."""
    fields = [field.replace("%7C", "|").replace("%25", "%") for field in env.get(VARIABLE, "").split("|")]
    if len(fields) % 4 or fields[0] != _FORMAT:
        return Journal()
    entries = []
    for start in range(4, len(fields), 4):
        variable, mode, value, replaced = fields[start : start + 4]
        entries.append((Edit(variable, mode, value), replaced[1:] if replaced else None))
    return Journal(fields[1], fields[2], fields[3], tuple(entries))


def with_edits(users_env: Mapping[str, str], edits: Iterable[Edit], named: str | None) -> dict[str, str]:
    env = dict(users_env)
    fields = [_FORMAT, this_interpreter().prefix, os.uname().nodename, named or ""]
    for edit in edits:
        old = env.get(edit.variable)
        replaced = "" if old is None else "=" + (old if edit.mode == "set" else "")
        fields += [edit.variable, edit.mode, edit.value, replaced]
        if old is None and edit.variable == "PATH":
            old = os.defpath
        if edit.mode == "set" or not old:  # An empty entry would mean the current folder.
            env[edit.variable] = edit.value
        elif edit.mode == "prepend":
            env[edit.variable] = f"{edit.value}:{old}"
        else:
            env[edit.variable] = f"{old}:{edit.value}"
    env[VARIABLE] = "|".join(field.replace("%", "%25").replace("|", "%7C") for field in fields)
    return env


def without_edits(env: Mapping[str, str]) -> dict[str, str]:
    """The user's own environment: `env` less what cudafix put there. Their later changes stay."""
    users_env = dict(env)
    users_env.pop(VARIABLE, None)
    for edit, replaced in reversed(read(env).entries):
        if edit.variable not in users_env:
            continue
        rest = _without_edit(users_env[edit.variable], edit)
        if rest is not None:
            users_env[edit.variable] = rest
        elif replaced is not None:
            users_env[edit.variable] = replaced
        else:
            del users_env[edit.variable]
    return users_env


def _without_edit(value: str, edit: Edit) -> str | None:
    """What is left of a value, or None where all of it was the edit's."""
    if edit.mode == "set":
        return None if value == edit.value else value
    entries = value.split(":")
    for added in edit.value.split(":"):
        places = [place for place, entry in enumerate(entries) if entry == added]
        if places:
            del entries[places[0] if edit.mode == "prepend" else places[-1]]
    return ":".join(entries) if entries else None


def difference(before: Mapping[str, str], after: Mapping[str, str]) -> dict[str, str | None]:
    names = sorted({*before, *after})
    return {name: after.get(name) for name in names if before.get(name) != after.get(name)}


def export(changes: Mapping[str, str | None]) -> None:
    for name, value in changes.items():
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value


def result_of(plan: Plan, present: Mapping[str, str], named: str | None) -> Result:
    env, edits = without_edits(present), plan.edits
    if plan.ok and "MAX_JOBS" not in env:
        edits += _jobs_cap(read(present))
    if edits or plan.applies:
        env = with_edits(env, edits, named)
    changes = difference(present, env)
    return Result(plan.ok, plan.cuda_home, plan.cuda_version, changes, [*plan.problems], [*plan.candidates])


def _jobs_cap(earlier: Journal) -> tuple[Edit, ...]:
    # Free memory drifts, but a second call must change nothing.
    if (earlier.prefix, earlier.host) == (this_interpreter().prefix, os.uname().nodename):
        return earlier.edits_of("MAX_JOBS")
    memory, ninja_default = available_memory(), len(os.sched_getaffinity(0)) + 2
    if memory is None or memory // _BYTES_PER_JOB >= ninja_default:
        return ()
    return (Edit("MAX_JOBS", "set", str(max(1, memory // _BYTES_PER_JOB))),)
