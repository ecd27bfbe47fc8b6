"""The GPU architectures that a library has code for, from the headers in its fat binaries."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from typing import BinaryIO

from .._choose.targets import Target
from .elf import Damaged, Library

_MAGIC = 0xBA55ED50
_ALIGNMENT = 8
_HEADER = struct.Struct("<I2xHQ")  # The magic number, this header's size, and the size of the entries.
_ENTRY = struct.Struct("<H2xIQ12xI8xQ")  # Its kind, its header's size, its code's size, architecture, flags.
_MACHINE_CODE = 2  # The other kinds, such as PTX, are compiled for the GPU at run time.
_SUFFIX_FLAGS = {"a": 1 << 20, "f": 1 << 21}


def gpu_targets(library: Library) -> Iterator[Target]:
    """One for each entry, read on demand: a large library has thousands. Raises Damaged."""
    try:
        with open(library.path, "rb") as file:
            position = library.gpu_code.start
            while position + _HEADER.size <= library.gpu_code.stop:
                file.seek(position)
                magic, header_size, size = _HEADER.unpack(file.read(_HEADER.size))
                if magic == 0:  # Padding.
                    position += _ALIGNMENT
                    continue
                start, position = position + header_size, position + header_size + size
                if magic != _MAGIC or header_size < _HEADER.size or position > library.gpu_code.stop:
                    raise Damaged("its GPU code is in an unknown format")
                yield from _entries(file, start, position)
    except (OSError, struct.error) as error:
        raise Damaged("its GPU code can't be read") from error


def _entries(file: BinaryIO, position: int, end: int) -> Iterator[Target]:
    while position < end:
        file.seek(position)
        kind, header_size, size, arch, flags = _ENTRY.unpack(file.read(_ENTRY.size))
        position += header_size + size
        if header_size < _ENTRY.size or position > end:
            raise Damaged("its GPU code is in an unknown format")
        suffix = "".join(letter for letter, flag in _SUFFIX_FLAGS.items() if flags & flag)
        yield Target(divmod(arch, 10), suffix, "sm" if kind == _MACHINE_CODE else "compute")
