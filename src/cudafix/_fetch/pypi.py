"""Finds and unpacks wheels. pip can't do it for us: uv's environments and Debian's Python have none."""

from __future__ import annotations

import contextlib
import hashlib
import html.parser
import os
import platform
import re
import urllib.parse
import urllib.request
import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from packaging.requirements import Requirement
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.tags import sys_tags
from packaging.utils import canonicalize_name, parse_wheel_filename
from packaging.version import Version as PackageVersion

from .._choose.missing import FIRST_WHEEL_MAJOR
from .settings import FetchError
from .web import Download, NotFound, Web, without_secrets

if TYPE_CHECKING:
    from .._model import Version

_TOOLKIT = "cuda-toolkit"  # Its extras pin each part of one CUDA release.


class _Links(html.parser.HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.found: list[dict[str, str | None]] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag == "a":
            self.found.append(dict(attrs))


class Index:
    def __init__(self, web: Web) -> None:
        self._web = web
        self._tags = {tag: place for place, tag in enumerate(sys_tags())}
        self._listed: dict[str, list[tuple[PackageVersion, Download]]] = {}

    def best(self, requirement: Requirement) -> Download:
        wheels = self._wheels(canonicalize_name(requirement.name))
        fitting = [item for version, item in wheels if requirement.specifier.contains(version, False)]
        if not fitting:
            settings = self._web.settings
            places = (
                ", ".join((*settings.indexes, *settings.find_links)) or "any index, as pip is set to no-index"
            )
            why = (
                "it has none at that version" if wheels else "none that runs on this machine is listed there"
            )
            wanted = f"{requirement.name}{requirement.specifier}"
            raise NotFound(f"no wheel of {wanted} in {without_secrets(places)}: {why}")
        return fitting[0]

    def toolkit_wheels(
        self, release: Version, pin: str | None, extras: Sequence[str], scratch: str
    ) -> list[Download]:
        """The wheels that the extras name, at `pin` if it is of this release. Old minors can stand in."""
        versions = [version for version, _ in self._wheels(_TOOLKIT) if version.major == release[0]]
        if pin and PackageVersion(pin).release[:2] == release:
            wanted = f"=={pin}"
        elif versions and release[0] < FIRST_WHEEL_MAJOR:
            wanted = f"=={min(versions, key=lambda version: abs(version.minor - release[1]))}"
        else:
            wanted = f"=={release[0]}.{release[1]}.*"
        path = self._web.download(self.best(Requirement(_TOOLKIT + wanted)), scratch)
        unpack(path, path + ".unpacked")
        metadata = next(Path(path + ".unpacked").glob("*.dist-info/METADATA")).read_text("utf-8")
        listed = [Requirement(line) for line in re.findall(r"(?m)^Requires-Dist: (.+)$", metadata)]
        found = {}
        for extra in extras:
            named = [r for r in listed if r.marker and r.marker.evaluate({"extra": extra})]
            # An extra also names what its part depends on, which torch has, or which is asked for apart.
            own = [r for r in named if _is_part_of(extra, r.name)]
            if not own:
                raise NotFound(f"{_TOOLKIT}{wanted} has no {extra} wheel for this machine")
            found.update({requirement.name: self.best(requirement) for requirement in own})
        return list(found.values())

    def _wheels(self, project: str) -> list[tuple[PackageVersion, Download]]:
        """Those that run here, best first."""
        if project not in self._listed:
            settings, errors = self._web.settings, []
            ranked: list[tuple[PackageVersion, int, Download]] = []
            pages = [*settings.find_links, *(f"{index}/{project}/" for index in settings.indexes)]
            for page in pages:
                try:
                    ranked += filter(
                        None, (self._rank(project, url, link) for url, link in self._links(page))
                    )
                except NotFound:
                    continue
                except FetchError as error:
                    errors.append(error)  # As with pip, one dead index of several is no failure.
            if errors and not ranked:
                raise errors[-1]
            ranked.sort(key=lambda entry: entry[:2], reverse=True)
            self._listed[project] = [(version, item) for version, _, item in ranked]
        return self._listed[project]

    def _links(self, page: str) -> list[tuple[str, dict[str, str | None]]]:
        folder = urllib.request.url2pathname(urllib.parse.urlsplit(page).path)
        if page.startswith("file:") and os.path.isdir(folder):
            if not os.path.exists(os.path.join(folder, "index.html")):
                return [(path.as_uri(), {}) for path in Path(folder).iterdir()]
            page = page.rstrip("/") + "/index.html"
        text, base = self._web.text(page)
        parser = _Links()
        parser.feed(text)
        return [(urllib.parse.urljoin(base, link.get("href") or ""), link) for link in parser.found]

    def _rank(
        self, project: str, url: str, link: dict[str, str | None]
    ) -> tuple[PackageVersion, int, Download] | None:
        place = urllib.parse.urlsplit(url)
        name = os.path.basename(urllib.parse.unquote(place.path))
        try:
            found, version, _, tags = parse_wheel_filename(name)
        except ValueError:
            return None
        places = [self._tags[tag] for tag in tags if tag in self._tags]
        with contextlib.suppress(InvalidSpecifier):
            if not SpecifierSet(link.get("data-requires-python") or "").contains(
                platform.python_version(), True
            ):
                return None
        if found != project or not places or "data-yanked" in link:
            return None
        algorithm, _, value = place.fragment.partition("=")
        digest = (algorithm, value) if algorithm in hashlib.algorithms_guaranteed else None
        return version, -min(places), Download(url, name, digest)


def _is_part_of(extra: str, project: str) -> bool:
    names = {"nvcc": ("nvcc", "crt", "nvvm"), "cudart": ("runtime",)}.get(extra, (extra,))
    return any(name in project.split("-") for name in names)


def unpack(wheel: str, folder: str) -> None:
    """As pip would install it with --target. zipfile checks each file's CRC and keeps it inside `folder`."""
    try:
        with zipfile.ZipFile(wheel) as archive:
            for member in archive.infolist():
                member.filename = re.sub(r"^[^/]+\.data/scripts/|^ninja/data/bin/", "bin/", member.filename)
                path = archive.extract(member, folder)
                if member.external_attr >> 16 & 0o111 or "bin/" in member.filename:
                    os.chmod(path, 0o755)
    except (zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise FetchError(f"{os.path.basename(wheel)} is damaged: {error}") from None
