"""Keeps passwords and tokens out of messages."""

from __future__ import annotations

import os
import re
import urllib.parse

# To the last @, since a user name or password may hold one. conda's tokens are in the path, after /t/.
_IN_URL = re.compile(r"(?<=://)\S*@|(?<=/t/)[^/\s]+")
# An address that lacks its scheme, and a line that a tool quotes from a settings file that it can't read.
_IN_OTHER_TEXT = re.compile(r"[^\s/:`'\"]+:\S+@(?=[\w[])|(?i:\b(password|token)\b[ \t=:]+\S.*)")
_QUERY = re.compile(r"(://[^\s?]+|url: /[^\s?]*)\?[^\s'\"`)]+")
_SHORTEST_SECRET = 3


def without_secrets(text: str, *settings: str) -> str:
    """A tool that misreads a URL can quote pieces of its password, so known ones go wherever they stand."""
    passwords = [value for name, value in os.environ.items() if re.fullmatch(r"UV_\w+_PASSWORD", name)]
    for value in (*os.environ.values(), *settings):
        passwords += re.findall(r"(?:^|://)[^\s:/]*:(?!//)(\S+)@", value)
    text = _IN_OTHER_TEXT.sub("***", _QUERY.sub(r"\1", _IN_URL.sub("", text)))
    for password in passwords:
        for piece in re.split(r"[@/#?:]", urllib.parse.unquote(password)):
            if len(piece) >= _SHORTEST_SECRET:
                text = re.sub(rf"(?<![A-Za-z]){re.escape(piece)}(?![A-Za-z])", "***", text)
    return text
