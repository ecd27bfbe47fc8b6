"""cudafix cache"""

from __future__ import annotations

import argparse
import contextlib
import os

from .._cache import cleanup, files, roots

_LISTED_ONE_BY_ONE = ("parts", "toolkits", "objects")


def main(args: argparse.Namespace) -> int:
    total = 0
    for root in filter(roots.is_trusted, _roots_in_use()):
        sections = {name: files.entries_in(os.path.join(root, name)) for name in roots.SECTIONS}
        sizes = {path: cleanup.size_of(path) for paths in sections.values() for path in paths}
        total += sum(sizes.values())
        if args.action == "clean":
            _clean(root, list(sizes))
        elif sizes or root == roots.main_root():
            print(f"{os.path.dirname(root)} (format {roots.FORMAT})")
            for name, paths in sections.items():
                if name in _LISTED_ONE_BY_ONE:
                    for path in paths:
                        print(f"{_megabytes(sizes[path])}  {name}/{os.path.basename(path)}")
                elif paths:
                    print(f"{_megabytes(sum(sizes[path] for path in paths))}  {name} ({len(paths)})")
    print(f"Removed {total / 1e6:.1f} MB." if args.action == "clean" else f"{_megabytes(total)}  in all")
    return 0


def _roots_in_use() -> list[str]:
    """The temporary ones may be serving another CUDAFIX_HOME than one that is named and works."""
    main = roots.main_root()
    if os.environ.get("CUDAFIX_HOME") and roots.is_writable(main) and not roots.why_unusable(main):
        return [main]
    return roots.all_roots()


def _clean(root: str, paths: list[str]) -> None:
    for path in paths:
        cleanup.discard(path)
    if not os.path.islink(root):
        for folder in (*(os.path.join(root, name) for name in roots.SECTIONS), root):
            with contextlib.suppress(OSError):  # It stays if it holds anything of the user's.
                os.rmdir(folder)
    if paths:
        print(f"Cleaned {os.path.dirname(root)}")


def _megabytes(size: int) -> str:
    return f"{size / 1e6:9.1f} MB"
