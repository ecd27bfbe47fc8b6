"""What every source of downloads offers."""

from __future__ import annotations

from typing import Protocol

from .._choose.missing import Need
from .._model.versions import Version

ATTEMPTS = 3  # For a failure that may pass, such as a busy server or a dropped connection.


class Source(Protocol):
    def fetch(self, need: Need, folder: str) -> tuple[Version, list[str]]:
        """Fills the folder. Returns the release that it got, and the names of the packages."""


class FetchError(Exception):
    """A failure whose message is for the user, once `without_secrets` has been through it."""


class NotFound(FetchError):
    """The server answered, and does not have it."""
