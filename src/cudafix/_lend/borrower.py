"""Inside an isolated build: makes the lent packages importable, where the build has no copy of its own."""

# The start-up hook loads this file in every Python under `cudafix run`, so it imports little.

import os
import sys
from importlib.machinery import ModuleSpec, PathFinder

# A folder with these files:
#   packages   a line for each lent name and its folder
#   lender     the lending environment's prefix, and then its package folders
#   preferred  under `uv sync`, where the lent torch can go before a build's own: its version, and uv's lock
#   built      each build adds its project's name and its torch
VARIABLE = "CUDAFIX_LOAN"
_TORCH = ("torch", "torchgen", "functorch")  # The modules in its wheel.

# The lines of `lender`. Isolation hides that environment, but the toolkit may be anywhere in it.
lender: "list[str]" = []


class _LentPackages:
    def __init__(self, folders: "dict[str, str]") -> None:
        self._folders = folders

    def find_spec(self, name: str, path: object = None, target: object = None) -> "ModuleSpec | None":
        return PathFinder.find_spec(name, [self._folders[name]]) if name in self._folders else None


def write_loan(loan: str, folders: "dict[str, str]", prefix: str, sites: "tuple[str, ...]") -> None:
    _write_lines(f"{loan}/lender", [prefix, *sites])
    _write_lines(f"{loan}/packages", [f"{name} {folder}" for name, folder in folders.items()])


def borrow() -> None:
    loan = os.environ[VARIABLE]
    _constrain_old_pip(f"{loan}/constraint.txt")
    is_isolated = (
        "pip-build-env-" in os.environ.get("PYTHONPATH", "") + sys.prefix or "/builds-v" in sys.prefix
    )
    if is_isolated and os.path.exists(f"{loan}/packages"):
        folders = dict(line.split(" ", 1) for line in _read_lines(f"{loan}/packages"))
        sys.meta_path.append(_LentPackages(folders))
        lender.extend(_read_lines(f"{loan}/lender"))
        if os.path.exists(f"{loan}/preferred"):
            from .preference import may_use_lent_torch

            if may_use_lent_torch(*_read_lines(f"{loan}/preferred")):
                torchs = {name: folder for name, folder in folders.items() if name in _TORCH}
                sys.meta_path.insert(0, _LentPackages(torchs))


def prefer(loan: str, version: str, lock_file: str) -> None:
    _write_lines(f"{loan}/preferred", [version, lock_file])


def _write_lines(path: str, lines: "list[str]") -> None:
    with open(path, "wb") as file:
        file.write(os.fsencode("\n".join(lines)))


def _read_lines(path: str) -> "list[str]":
    with open(path, "rb") as file:
        return os.fsdecode(file.read()).splitlines()


def _constrain_old_pip(constraint: str) -> None:
    """Before 25.3, pip ignores a build constraint. It fills a build environment by running itself again."""
    words = getattr(sys, "argv", [])
    prefix = words[words.index("--prefix") + 1] if "--prefix" in words[:-1] else ""
    is_filling = words[1:2] == ["install"] and "/pip-build-env-" in prefix
    if is_filling and constraint in os.environ.get("PIP_BUILD_CONSTRAINT", ""):
        words[2:2] = ["--constraint", constraint]


def note_build(project: str, torch: str) -> bool:
    """Returns whether `cudafix run` will hear of it."""
    try:
        with open(f"{os.environ[VARIABLE]}/built", "a", encoding="utf-8") as file:
            file.write(f"{project} {torch}\n")
    except (KeyError, OSError):
        return False
    return True


def builds_noted(loan: str) -> "dict[str, str]":
    with open(f"{loan}/built", "a+", encoding="utf-8") as file:
        file.seek(0)
        return dict(line.rsplit(" ", 1) for line in file.read().splitlines())
