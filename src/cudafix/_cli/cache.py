"""cudafix cache"""

from __future__ import annotations

import argparse
import contextlib
import os

from .. import _live, _store, _upkeep

_LISTED_ONE_BY_ONE = ("parts", "toolkits")


def main(args: argparse.Namespace) -> int:
    total = 0
    for root in filter(_live.is_trusted, _roots_in_use()):
        sections = {name: _upkeep.own_entries(os.path.join(root, name)) for name in _store.SECTIONS}
        sizes = {path: _upkeep.size_of(path) for paths in sections.values() for path in paths}
        total += sum(sizes.values())
        if args.action == "clean":
            _clean(root, list(sizes))
            print(f"Cleaned {os.path.dirname(root)}\n" * bool(sizes), end="")
        elif sizes or root == _live.main_root():
            print(f"{os.path.dirname(root)} (format {_live.FORMAT})")
            for name, paths in sections.items():
                if name in _LISTED_ONE_BY_ONE:
                    for path in paths:
                        print(f"{_megabytes(sizes[path])}  {name}/{os.path.basename(path)}")
                elif paths:
                    print(f"{_megabytes(sum(sizes[path] for path in paths))}  {name} ({len(paths)})")
    print(
        f"Removed {_megabytes(total).strip()}." if args.action == "clean" else f"{_megabytes(total)}  in all"
    )
    return 0


def _roots_in_use() -> list[str]:
    """The temporary ones may be serving another CUDAFIX_HOME than one that is named and works."""
    main = _live.main_root()
    stands_alone = (
        os.environ.get("CUDAFIX_HOME") and _store.is_writable(main) and not _store.why_unusable(main)
    )
    return [main] if stands_alone else _live.roots()


def _clean(root: str, paths: list[str]) -> None:
    for path in paths:
        doomed = _store.partial_path(path)
        os.rename(path, doomed)  # Out of use at once, even if the removal is interrupted.
        _upkeep.remove(doomed)
    if not os.path.islink(root):
        for folder in (*(os.path.join(root, name) for name in _store.SECTIONS), root):
            with contextlib.suppress(OSError):  # It stays if it holds anything of the user's.
                os.rmdir(folder)


def _megabytes(size: int) -> str:
    return f"{size / 1e6:9.1f} MB"
