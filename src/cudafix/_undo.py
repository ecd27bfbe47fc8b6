"""What undo() has to change."""

from __future__ import annotations

from collections.abc import Mapping

from ._variables import difference, without_edits


def changes_back_to(before: Mapping[str, str], applied: Mapping[str, str]) -> dict[str, str | None]:
    """What the user has changed since `before` stays."""
    since_setup = difference(without_edits(before), without_edits(applied))
    return {**difference(applied, before), **since_setup}
