"""Changes environment variables, and keeps a journal by which this process or a child takes the changes back.

The journal is one variable, with `|` between its fields: the format's number, the Python environment, the
host and the named toolkit. Each change adds four: variable, mode, value, and "=" with the value that it
replaced, or nothing if the variable was unset. Users save it in job scripts, so the format is fixed.
"""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from .._model.plan import EXPORT, GUESS, Change, Plan
from .._probe.interpreter import this_interpreter
from .._probe.reading import variables_at_start
from .._records import Result

VARIABLE = "CUDAFIX_APPLIED"
_FORMAT = "1"


class Journal(NamedTuple):
    prefix: str = ""
    named: str = ""  # The toolkit given as cuda_home=.
    changes: tuple[Change, ...] = ()
    replaced: tuple[str | None, ...] = ()  # For each change, the value before it.


def read(env: Mapping[str, str]) -> Journal:
    """An absent or damaged journal is an empty one."""
    fields = [field.replace("%7C", "|").replace("%25", "%") for field in env.get(VARIABLE, "").split("|")]
    if len(fields) % 4 or fields[0] != _FORMAT:
        return Journal()
    starts = range(4, len(fields), 4)
    changes = tuple(Change(fields[start], fields[start + 1], fields[start + 2]) for start in starts)
    replaced = tuple(fields[start + 3][1:] if fields[start + 3] else None for start in starts)
    return Journal(fields[1], fields[3], changes, replaced)


def in_force(env: Mapping[str, str]) -> list[Change]:
    """The journal's changes, less the values that the user has set again since."""
    return [each for each in read(env).changes if each.mode != "set" or env.get(each.variable) == each.value]


def with_changes(
    users_env: Mapping[str, str], changes: Iterable[Change], named: str | None
) -> dict[str, str]:
    env = dict(users_env)
    fields = [_FORMAT, this_interpreter().prefix, os.uname().nodename, named or ""]
    for change in changes:
        old = env.get(change.variable)
        replaced = "" if old is None else "=" + (old if change.mode == "set" else "")
        fields += [change.variable, change.mode, change.value, replaced]
        if old is None and change.variable == "PATH":
            old = os.defpath
        if change.mode == "set" or not old:  # An empty entry would mean the current folder.
            env[change.variable] = change.value
        elif change.mode == "prepend":
            env[change.variable] = f"{change.value}:{old}"
        else:
            env[change.variable] = f"{old}:{change.value}"
    env[VARIABLE] = "|".join(field.replace("%", "%25").replace("|", "%7C") for field in fields)
    return env


def without_changes(env: Mapping[str, str]) -> dict[str, str]:
    """The user's own environment: `env` less what cudafix put there. Their later changes stay."""
    users_env = dict(env)
    users_env.pop(VARIABLE, None)
    journal = read(env)
    for change, replaced in zip(journal.changes[::-1], journal.replaced[::-1]):
        if change.variable not in users_env:
            continue
        rest = _without_change(users_env[change.variable], change)
        if rest is not None:
            users_env[change.variable] = rest
        elif replaced is not None:
            users_env[change.variable] = replaced
        else:
            del users_env[change.variable]
    return users_env


def load_path_at_start() -> list[str]:
    """The user's folders in the LD_LIBRARY_PATH that the loader read. Setting it later changes nothing."""
    value = without_changes(variables_at_start()).get("LD_LIBRARY_PATH")
    return [entry or "." for entry in value.replace(";", ":").split(":")] if value else []


def _without_change(value: str, change: Change) -> str | None:
    """What is left of a value, or None where all of it was the change's."""
    if change.mode == "set":
        return None if value == change.value else value
    entries = value.split(":")
    for added in change.value.split(":"):
        places = [place for place, entry in enumerate(entries) if entry == added]
        if places:
            del entries[places[0] if change.mode == "prepend" else places[-1]]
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


def result_of(plan: Plan, scope: str, named: str | None) -> Result:
    """What `cudafix run` or `env` has exported stays for as long as the plan would export the same."""
    env, inherited = without_changes(os.environ), in_force(os.environ)
    fresh = plan.changes_in(EXPORT, GUESS) if scope == EXPORT else plan.changes_in(scope)
    kept = [change for change in plan.changes_in(EXPORT) if change in inherited]
    wanted = list(dict.fromkeys(change for change in plan.changes if change in fresh + kept))
    if wanted or plan.applies:
        env = with_changes(env, wanted, named)
    changes = difference(os.environ, env)
    return Result(plan.ok, plan.cuda_home, plan.cuda_version, changes, [*plan.problems], [*plan.candidates])
