"""Imports run one way, and the docs keep in step with the code."""

import ast
import re

from cudafix._causes import CAUSES
from world import SOURCE

PACKAGE = SOURCE / "cudafix"
DOCS = SOURCE.parent / "docs"
# A module may import from its own package and from those before it.
LAYERS = [
    *("_records", "_errors", "_voice", "_live", "_applied", "_variables", "_imports", "_preload"),
    *("_store", "_upkeep", "_causes", "_model", "_host_commands", "_probe", "_choose", "_driver_stub"),
    *("_assemble", "_diagnose", "_report", "_fetch", "_cold", "_failure", "_torch"),
    *("__init__", "setup", "resolve", "_ImportWatcher", "auto", "_cli", "__main__"),
]
PURE = ("_choose", "_diagnose")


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
    return place[0], inside, outside


def test_imports_run_one_way():
    for path in PACKAGE.rglob("*.py"):
        layer, inside, outside = imported(path)
        assert inside <= set(LAYERS[: LAYERS.index(layer) + 1]), path
        if layer in PURE:
            assert not inside & {"_live", "_probe", "_assemble", "_upkeep"} and not outside & {
                "subprocess",
                "shutil",
            }, path


def test_every_cause_has_its_entry_in_the_troubleshooting_page():
    entries = re.split(r"(?m)^### ", (DOCS / "troubleshooting.md").read_text(encoding="utf-8"))[1:]
    assert sorted(entry.partition("\n")[0] for entry in entries) == sorted(CAUSES)
    assert all("Fix:" in entry for entry in entries)


def test_every_variable_and_flag_is_in_the_reference():
    source = "".join(path.read_text(encoding="utf-8") for path in PACKAGE.rglob("*.py"))
    flags = re.findall(r'"(--[\w-]+)"', (PACKAGE / "_cli/main.py").read_text(encoding="utf-8"))
    reference = (DOCS / "reference.md").read_text(encoding="utf-8")
    assert [name for name in (*re.findall(r"CUDAFIX_\w+", source), *flags) if name not in reference] == []
