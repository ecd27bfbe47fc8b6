"""What a shared library's ELF tables say."""

from __future__ import annotations

import contextlib
import os
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, BinaryIO

from elftools.elf.elffile import ELFFile

_MAGIC_64_BIT_LITTLE_ENDIAN = b"\x7fELF\x02\x01"
_SYMBOL = struct.Struct("<IBxH16x")  # Its name's offset, its binding and type, and its section.
_WEAK = 2


class Damaged(Exception):
    """The file should be a library, and can't be read as one."""


@dataclass(frozen=True)
class Library:
    path: str
    machine: str  # As in EM_X86_64.
    needed: tuple[str, ...]
    rpath: tuple[str, ...]  # Searched before LD_LIBRARY_PATH, also for the libraries that it loads.
    runpath: tuple[str, ...]  # Searched after it.
    is_module: bool  # Whether Python can import it.
    gpu_code: range  # Where its fat binaries lie in the file.

    @property
    def name(self) -> str:
        return os.path.basename(self.path)


@dataclass(frozen=True)
class Symbols:
    defined: frozenset[str]
    undefined: frozenset[str]  # Without the weak ones, which may stay undefined.
    defined_versions: frozenset[str]  # As in GLIBCXX_3.4.30.
    needed_versions: dict[str, list[str]]  # By library.


def read_library(path: str) -> Library | None:
    """None for anything but a 64-bit dynamic ELF file, such as a linker script."""
    with _opened(path) as file:
        start = file.read(len(_MAGIC_64_BIT_LITTLE_ENDIAN))
        if not start or (path.endswith("-linux-gnu.so") and not start.startswith(b"\x7fELF")):
            raise Damaged(path)
        if start != _MAGIC_64_BIT_LITTLE_ENDIAN:
            return None
        sections = _Sections(file)
        if ".dynamic" not in sections.headers:
            return None
        tags = list(sections.parsed(".dynamic").iter_tags())

        def folders(kind: str) -> tuple[str, ...]:
            text = ":".join(getattr(tag, kind, "") for tag in tags).replace("${ORIGIN}", "$ORIGIN")
            return tuple(each.replace("$ORIGIN", os.path.dirname(path)) for each in text.split(":") if each)

        module_name = os.path.basename(path).partition(".")[0]
        return Library(
            path=path,
            machine=str(sections.elf["e_machine"]),
            needed=tuple(tag.needed for tag in tags if hasattr(tag, "needed")),
            rpath=() if folders("runpath") else folders("rpath"),
            runpath=folders("runpath"),
            is_module=os.fsencode(f"PyInit_{module_name}\0") in sections.data(".dynstr"),
            gpu_code=sections.place(".nv_fatbin"),
        )


def read_symbols(path: str) -> Symbols:
    with _opened(path) as file:
        sections = _Sections(file)
        names = sections.data(".dynstr").decode("latin-1")
        defined, undefined = set(), set()
        # pyelftools takes seconds over torch's symbols, as it makes an object of each.
        for start, kind, section in _SYMBOL.iter_unpack(sections.data(".dynsym")):
            name = names[start : names.index("\0", start)]
            if section:
                defined.add(name)
            elif name and kind >> 4 != _WEAK:
                undefined.add(name)
        return Symbols(
            frozenset(defined),
            frozenset(undefined),
            frozenset(next(each).name for _, each in sections.versions(".gnu.version_d")),
            {need.name: [one.name for one in each] for need, each in sections.versions(".gnu.version_r")},
        )


@contextlib.contextmanager
def _opened(path: str) -> Iterator[BinaryIO]:
    try:
        with open(path, "rb") as file:
            yield file
    except OSError as error:
        raise Damaged(error.strerror or "it is damaged") from error
    except Exception as error:  # pyelftools raises errors of many kinds on bad offsets and sizes.
        raise Damaged("it is damaged") from error


class _Sections:
    """Parses only the sections that are asked for. ELFFile's own look-up parses all, hash tables too."""

    def __init__(self, file: BinaryIO) -> None:
        elf: Any = ELFFile(file)
        self.elf = elf
        self._file_size = os.fstat(file.fileno()).st_size
        file.seek(self.elf["e_shoff"])
        headers = [self.elf.structs.Elf_Shdr.parse_stream(file) for _ in range(self.elf["e_shnum"])]
        names = self.elf.get_section(self.elf.get_shstrndx())
        self.headers = {
            names.get_string(header["sh_name"]): (index, header)
            for index, header in enumerate(headers)
            if header["sh_type"] != "SHT_NOBITS"  # As all are in a file of debugging symbols.
        }

    def place(self, name: str) -> range:
        if name not in self.headers:
            return range(0)
        header = self.headers[name][1]
        if header["sh_offset"] + header["sh_size"] > self._file_size:
            raise Damaged(name)
        return range(header["sh_offset"], header["sh_offset"] + header["sh_size"])

    def data(self, name: str) -> bytes:
        place = self.place(name)
        self.elf.stream.seek(place.start)
        return bytes(self.elf.stream.read(len(place)))

    def parsed(self, name: str) -> Any:
        return self.elf.get_section(self.headers[name][0])

    def versions(self, name: str) -> Any:
        if name not in self.headers:
            return ()
        if self.headers[name][1]["sh_info"] > len(self.place(name)):  # pyelftools would go round for hours.
            raise Damaged(name)
        return self.parsed(name).iter_versions()
