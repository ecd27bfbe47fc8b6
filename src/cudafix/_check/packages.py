"""The packages on Python's path, each with its shared libraries."""

from __future__ import annotations

import ast
import os
import re
from collections.abc import Iterable, Iterator

from .._probe.reading import read
from .metadata import Package, is_metadata, project_at, read_package, recorded_files
from .names import is_shared_library

_NEVER_LOADED = ("__pycache__", "node_modules")
_NOT_LOADED_FROM_SOURCE = ("build", "third_party")  # Leftovers of builds.


def find_packages(folders: Iterable[str]) -> list[Package]:
    """Where two have one name, the first hides the other, as it does on import."""
    found: dict[str, Package] = {}
    for folder in dict.fromkeys(each for top in folders for each in (top, *_eggs_in(top))):
        for package in _packages_in(folder):
            found.setdefault(package.key, package)
    return list(found.values())


def _packages_in(folder: str) -> list[Package]:
    """The folder is walked, since RECORD lists neither what was built in place nor all that was copied in."""
    names = _names_in(folder)
    packages, file_owners = [], {}
    for metadata in filter(is_metadata, names):
        package, files = read_package(f"{folder}/{metadata}"), recorded_files(f"{folder}/{metadata}")
        packages.append(package)
        package.top_names.update(_top_name(file) for file in files if not file.startswith("."))
        package.top_names.add(package.key.replace("-", "_"))
        libraries = list(filter(is_shared_library, files))
        file_owners.update(dict.fromkeys(libraries, package))
        # With `pip install --target`, what RECORD lists above this folder was put elsewhere.
        inside = (file for file in libraries if not file.startswith("../"))
        package.lost_libraries = [file for file in inside if not os.path.exists(f"{folder}/{file}")]
        if package.is_editable:
            _add_source_tree(package, [f"{folder}/{file}" for file in files if "/" not in file])

    owners = {name: package for package in packages for name in package.top_names}
    project = "" if folder.endswith("-packages") else project_at(folder)
    for name in names:
        top = _top_name(name)
        if is_metadata(name) or not (top in owners or _is_importable(f"{folder}/{name}")):
            continue
        for path in _libraries_under(f"{folder}/{name}", is_source=bool(project)):
            inner_path = path[len(folder) + 1 :]
            if top not in owners:
                owners[top] = Package(top, source=project, is_editable=bool(project), top_names={top})
                packages.append(owners[top])
            file_owners.get(inner_path, owners[top]).libraries[path] = inner_path
    return packages


def _add_source_tree(package: Package, installed_files: list[str]) -> None:
    """An editable install leads to its source by a .pth file, or by the table in setuptools' finder."""
    places = []
    for file in installed_files:
        if file.endswith(".pth"):
            for folder in _folders_named_in(file):
                paths = (f"{folder}/{name}" for name in _names_in(folder))
                places += [
                    path
                    for path in paths
                    if _is_importable(path) or os.path.basename(path) in package.top_names
                ]
        elif file.endswith("_finder.py"):
            for place in _finder_table(read(file)):  # It names a module's file without the suffix.
                parent, module = os.path.split(place)
                places += [f"{parent}/{name}" for name in _names_in(parent) if _top_name(name) == module]
    for place in places:
        package.top_names.add(_top_name(os.path.basename(place)))
        for path in _libraries_under(place, is_source=True):
            package.libraries[path] = os.path.relpath(path, os.path.dirname(place))


def _finder_table(code: str) -> list[str]:
    found = re.search(r"(?m)^MAPPING\b[^=\n]*= *(\{.*\})$", code)
    try:
        return list(map(str, ast.literal_eval(found[1]).values())) if found else []
    except (ValueError, SyntaxError, AttributeError):
        return []


def _eggs_in(folder: str) -> list[str]:
    """What `setup.py install` and `setup.py develop` put on the path."""
    return _folders_named_in(f"{folder}/easy-install.pth")


def _folders_named_in(pth_file: str) -> list[str]:
    lines = filter(None, map(str.strip, read(pth_file).splitlines()))
    paths = (os.path.normpath(os.path.join(os.path.dirname(pth_file), line)) for line in lines)
    return list(filter(os.path.isdir, paths))


def _libraries_under(path: str, is_source: bool) -> Iterator[str]:
    if is_shared_library(path) and os.path.isfile(path):
        yield path
    skipped = (*_NEVER_LOADED, *_NOT_LOADED_FROM_SOURCE) if is_source else _NEVER_LOADED
    for folder, subfolders, names in os.walk(path):
        subfolders[:] = sorted(name for name in subfolders if name not in skipped and name[0] != ".")
        yield from filter(os.path.isfile, (f"{folder}/{n}" for n in sorted(filter(is_shared_library, names))))


def _is_importable(path: str) -> bool:
    return path.endswith(".so") or os.path.isfile(f"{path}/__init__.py")


def _top_name(path: str) -> str:
    return path.partition("/")[0].partition(".")[0]


def _names_in(folder: str) -> list[str]:
    try:
        return sorted(os.listdir(folder))
    except OSError:
        return []
