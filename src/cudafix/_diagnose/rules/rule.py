"""What a rule is. Rules are in lower case, and none is tied to the start of a line."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

# Severities, in the order in which causes are listed. Within one, the earlier line goes first.
DIAGNOSED, ROOT, CAUSE, FIRST_ERROR, LAST_RESORT, UNKNOWN, BARE_FAILURE = range(7)
AN_ERROR = r"(?:error|fatal)\b.*"


@dataclass(frozen=True)
class Names:
    """What it means when a thing of some name is missing. The first pattern that fits the name decides."""

    kind: str
    causes: tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class Rule:
    """Fits a line that holds `hint` (plain text, found fast) and matches `pattern`.

    `causes` has every id that the line can mean, likeliest first, or is a table for the pattern's group.
    """

    causes: str | Names
    hint: str
    pattern: str = ""
    severity: int = CAUSE
    context: str = ""  # The name of a CONTEXTS entry that must show somewhere in the log.
    in_warning: bool = False  # Whether it counts in a warning too.


def each(causes: str, *wordings: str | tuple[str, str], **options: Any) -> list[Rule]:
    pairs = [(wording, "") if isinstance(wording, str) else wording for wording in wordings]
    return [Rule(causes, hint, pattern, **options) for hint, pattern in pairs]
