"""Takes a log out of the strings that hold it: a notebook's, a JSON record's, or a Python repr."""

from __future__ import annotations

import re

_STRING = r'"([^"\\]*(?:\\(?:["\\/bfnrt]|u[0-9a-fA-F]{4})[^"\\]*)*)"'
_VALUE = re.compile(_STRING + r"(\s*:)?")
_ONLY_PUNCTUATION = re.compile(r"[\s{}\[\],:\d.+eE-]*")
_CELL_SOURCE = re.compile(rf'"source": ?\[(?:\s*{_STRING},?)*\s*\]')
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|xe2\\x80\\x9[89]|[\"'\\/nrt])")
_MEANINGS = {"n": "\n", "r": "\r", "t": "\t", "xe2\\x80\\x98": "'", "xe2\\x80\\x99": "'"}
_WINDOWS_PATH = re.compile(r"\b[A-Za-z]:\\(?![\\n])|(?<!\\)\\(?:nvcc|ninja|nvidia)\w*(?:\.exe|\\[^n\\])")
_MAY_BE_QUOTED = re.compile(r'(?m)^(?:[ \t]*[\[{"].*"|.*\\n).*')


def unquoted(text: str) -> str:
    if "\\n" not in text and not text.lstrip().startswith(("{", '"', '["')):
        return text
    text = _CELL_SOURCE.sub('"source": []', text)  # The code in a notebook's cells is not their output.
    return _MAY_BE_QUOTED.sub(lambda line: _unquoted_line(line[0]), text)


def _unquoted_line(line: str) -> str:
    around_strings = re.sub("true|false|null", "", _VALUE.sub("", line))
    if _ONLY_PUNCTUATION.fullmatch(around_strings):
        values = [_unescaped(value) for value, is_key in _VALUE.findall(line) if not is_key]
        return "\n".join(value.rstrip("\n") for value in values)
    is_source_code = re.search(r"^\s*\d+ \| | warnings\.warn\(", line)
    if line.count("\\n") > 1 and not (is_source_code or _WINDOWS_PATH.search(line)):
        # The string's first line starts after its opening quote.
        return _unescaped(re.sub(r"""^([^\\]*?[:=(] ?)?b?['"](?=[^'"]*\\n)""", r"\1\\n", line))
    return line


def _unescaped(text: str) -> str:
    def meaning(escape: re.Match[str]) -> str:
        name = escape[1]
        return chr(int(name[1:], 16)) if name[0] == "u" else _MEANINGS.get(name, name)

    return _ESCAPE.sub(meaning, text)
