"""Unpacks a tar archive or a Debian package. Nothing in one can write outside its folder."""

from __future__ import annotations

import lzma
import os
import shutil
import tarfile
from collections.abc import Callable
from typing import IO

from .source import FetchError

_AR_MAGIC, _AR_HEADER_BYTES = b"!<arch>\n", 60


def unpack(archive: str, folder: str, place_of: Callable[[str], str | None]) -> None:
    """`place_of` gives a member's path in the folder, or None to leave it out."""
    name = os.path.basename(archive)
    try:
        with open(archive, "rb") as file:
            if name.endswith(".deb"):
                _skip_to_data(file)
            with tarfile.open(fileobj=file, mode="r|xz") as members:
                for member in members:
                    _unpack_member(members, member, folder, place_of)
    except (tarfile.TarError, lzma.LZMAError, EOFError, ValueError) as error:
        raise FetchError(f"{name} can't be unpacked: {error}") from None


def _skip_to_data(package: IO[bytes]) -> None:
    """A Debian package is an `ar` archive, whose last member holds the files."""
    if package.read(len(_AR_MAGIC)) != _AR_MAGIC:
        raise ValueError("it is no Debian package")
    while not (header := package.read(_AR_HEADER_BYTES)).startswith(b"data.tar.xz"):
        size = int(header[48:58])
        package.seek(size + size % 2, os.SEEK_CUR)


def _unpack_member(
    members: tarfile.TarFile, member: tarfile.TarInfo, folder: str, place_of: Callable[[str], str | None]
) -> None:
    if member.name.startswith("/") or ".." in member.name.split("/"):
        raise ValueError(f"{member.name} would leave the folder")
    place = None if member.isdir() else place_of(os.path.normpath(member.name))
    if place is None:
        return
    path = os.path.join(folder, place)
    os.makedirs(os.path.dirname(path), 0o755, exist_ok=True)
    if member.issym() and "/" not in member.linkname and member.linkname != "..":
        os.symlink(member.linkname, path)
    elif member.isfile():
        content = members.extractfile(member)
        assert content is not None
        with open(path, "wb") as file:
            shutil.copyfileobj(content, file)
        os.chmod(path, 0o755 if member.mode & 0o100 else 0o644)
    else:
        raise ValueError(f"{member.name} is neither a file nor a link to one beside it")
