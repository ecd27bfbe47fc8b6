"""The pure packages stay pure, and the docs keep in step with the code."""

import ast
import re

from troubleshooting import page
from world import SOURCE

PACKAGE = SOURCE / "cudafix"
DOCS = SOURCE.parent / "docs"
PURE = ("_choose", "_diagnose", "_model", "_catalog")


def imported(path):
    """The top-level parts of cudafix that a file imports, and the other modules."""
    inside, outside, place = set(), set(), path.relative_to(PACKAGE).with_suffix("").parts
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom) and node.level:
            base = (*place[: -node.level], *filter(None, (node.module or "").split(".")))
            inside |= {(*base, alias.name)[0] for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            outside.add(node.module)
        elif isinstance(node, ast.Import):
            outside |= {alias.name for alias in node.names}
    return inside, outside


def test_what_decides_neither_probes_nor_changes_the_machine():
    for package in PURE:
        for path in (PACKAGE / package).rglob("*.py"):
            inside, outside = imported(path)
            assert not inside & {"_probe", "_apply", "_fetch", "_pipeline", "_consumers", "_cli"}, path
            assert not outside & {"subprocess", "shutil", "sys", "sysconfig"}, path


def test_the_troubleshooting_page_is_that_of_the_causes():
    assert (DOCS / "troubleshooting.md").read_text(encoding="utf-8") == page(), "run tests/troubleshooting.py"


def test_every_variable_and_flag_is_in_the_reference():
    source = "".join(path.read_text(encoding="utf-8") for path in PACKAGE.rglob("*.py"))
    flags = re.findall(r'"(--[\w-]+)"', (PACKAGE / "_cli/main.py").read_text(encoding="utf-8"))
    reference = (DOCS / "reference.md").read_text(encoding="utf-8")
    assert [name for name in (*re.findall(r"CUDAFIX_\w+", source), *flags) if name not in reference] == []
