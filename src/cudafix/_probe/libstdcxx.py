"""How new a g++ can be for its output to load under this Python's libstdc++."""

from __future__ import annotations

import re
import subprocess

# The last number of the newest GLIBCXX_3.4.N, and the gcc major that it came with.
_GCC_OF = {22: 6, 24: 7, 25: 8, 26: 9, 28: 10, 29: 11, 30: 12, 32: 13, 33: 14, 34: 15}
_SHOW_MAPS = "import ctypes; ctypes.CDLL('libstdc++.so.6'); print(open('/proc/self/maps').read())"


def newest_gcc_that_loads(python: str) -> int:
    maps = subprocess.run([python, "-I", "-S", "-c", _SHOW_MAPS], capture_output=True).stdout
    library = re.search(rb"/.*libstdc\+\+\.so.*", maps)
    if not library:
        return max(_GCC_OF.values())
    with open(library[0], "rb") as file:
        return gcc_of(file.read())


def gcc_of(library: bytes) -> int:
    newest = max(map(int, re.findall(rb"GLIBCXX_3\.4\.(\d+)", library)), default=0)
    return max((gcc for number, gcc in _GCC_OF.items() if number <= newest), default=5)
