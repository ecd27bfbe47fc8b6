"""What a sign is. Signs are in lower case, and none is tied to the start of a line."""

from __future__ import annotations

from ..._records import Record

# A lower rank goes first. Within a rank, the earlier line does.
DIAGNOSED, ROOT, CAUSE, FIRST_ERROR, LAST_RESORT, UNKNOWN, BARE_FAILURE = range(7)


class Sign(Record):
    """A line that holds `hint` (plain text, found fast) and matches `pattern`.

    `causes` has every id that the line can mean, likeliest first, or is a table for the pattern's group.
    """

    causes: str | tuple[tuple[str, str], ...]
    hint: str
    pattern: str = ""
    rank: int = CAUSE
    given: str = ""  # The name of a CONTEXTS entry that must show somewhere in the log.
    in_warning: bool = False  # Whether it counts in a warning too.


def each(causes: str, *wordings: str | tuple[str, str], **options: object) -> list[Sign]:
    pairs = [(wording, "") if isinstance(wording, str) else wording for wording in wordings]
    return [Sign(causes, hint, pattern).replace(**options) for hint, pattern in pairs]


AN_ERROR = r"(?:error|fatal)\b.*"
