"""Writes docs/troubleshooting.md from the causes' records."""

import re
import textwrap
from pathlib import Path

from cudafix._diagnose.advice import filled_in
from cudafix._diagnose.causes import GROUPS
from cudafix._model.fault import Circumstances

HEAD = """\
# Troubleshooting

<!-- Made by tests/troubleshooting.py from src/cudafix/_diagnose/causes/. Edit those, and run it. -->

Search this page for your error, or for the id in brackets in a cudafix message. "ninja: build stopped" and
"Error building extension" only follow from an earlier error: `cudafix explain build.log` finds that one.
Each list of fixes has the best first.
"""
EXAMPLES_SHOWN = 4


def entry(cause):
    # The others' examples are made up, or mean nothing without the lines around them.
    rules = [rule for rule in cause.rules if not (rule.complaint or (rule.near and "\n" in rule.example))]
    examples = [rule.example.splitlines()[-1].strip() for rule in rules]
    blocks = [f"### {cause.id}"]
    if examples:
        blocks.append("\n".join(["```", *examples[:EXAMPLES_SHOWN], "```"]))
    blocks.append(textwrap.fill(f"{cause.summary}. {cause.about}", 120, break_on_hyphens=False))
    blocks.append("\n".join(map(bullet, cause.fixes)))
    return "\n\n".join(blocks)


def bullet(fix):
    on_windows = fix.platform == "windows"
    text = filled_in(fix.text, Circumstances(windows=on_windows))
    text = re.sub(r"(?<!`)(cudafix (run|install)\b[^`]*|pip install .*PACKAGE)$", r"`\1`", text)
    return f"- {'On Windows: ' if on_windows else ''}{text}"


def page():
    groups = ["\n\n".join([f"## {title}", *map(entry, causes)]) for title, causes in GROUPS.items()]
    return "\n".join([HEAD, "\n\n".join(groups), ""])


if __name__ == "__main__":
    (Path(__file__).parent.parent / "docs/troubleshooting.md").write_text(page(), encoding="utf-8")
