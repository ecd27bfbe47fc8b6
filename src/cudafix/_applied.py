"""Reads the record that an earlier call or a parent process left, and takes its edits back."""

from ._records import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from ._records import Edit


class Applied(Record):
    """What cudafix set, and for which Python environment on which host."""

    prefix: str
    host: str
    named: str  # The toolkit given as cuda_home=, or "".
    edits: "list[tuple[str, str, str, str]]"  # Each Edit, then "=" and the value that it replaced, or "".

    def edits_of(self, variable: str) -> "tuple[Edit, ...]":
        return tuple(edit[:3] for edit in self.edits if edit[0] == variable)

    def taken_from(self, env: "Mapping[str, str]") -> "dict[str, str]":
        own = dict(env)
        for name, mode, value, was in reversed(self.edits):
            if name not in own:
                continue
            rest = _without_entries(own[name], mode, value)
            if rest is not None:
                own[name] = rest
            elif was:
                own[name] = was[1:]
            else:
                del own[name]
        return own


def parse(record: str) -> Applied:
    """Reads what `_variables.with_edits` wrote. A damaged record has no edits."""
    fields = record.split("|")
    if "%" in record:
        fields = [field.replace("%7C", "|").replace("%25", "%") for field in fields]
    if len(fields) % 4 or fields[0] != "1":
        return Applied("", "", "", [])
    return Applied(fields[1], fields[2], fields[3], list(zip(*[iter(fields[4:])] * 4)))


def _without_entries(value: str, mode: str, share: str) -> "str | None":
    """What is left of a value once an edit's share is out, or None where all of it was the edit's."""
    if mode == "set":
        return None if value == share else value
    step = 1 if mode == "prepend" else -1
    entries = value.split(":")[::step]
    for entry in share.split(":"):
        if entry in entries:
            entries.remove(entry)
    return ":".join(entries[::step]) if entries else None
