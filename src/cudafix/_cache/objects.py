"""The folder in which ccache keeps compiled objects, and the variables that make it safe to use."""

from __future__ import annotations

import os
from collections.abc import Sequence

from . import files, roots

PROGRAM_VARIABLE = "CUDAFIX_CCACHE"

_LIMIT = "10G"
_LAUNCHERS = ("CMAKE_C_COMPILER_LAUNCHER", "CMAKE_CXX_COMPILER_LAUNCHER", "CMAKE_CUDA_COMPILER_LAUNCHER")
# By itself ccache knows a compiler by its file's date, which says nothing of what a wrapper script runs, of
# the tools behind nvcc, or of the flags that nvcc reads from variables. It hashes what this prints instead.
_IDENTIFY = """\
"$1" --version
case "$1" in *nvcc*)
  echo "$CUDA_HOME|$NVCC_PREPEND_FLAGS|$NVCC_APPEND_FLAGS|$NVCC_CCBIN|$2"
  for host in gcc "$CC" "$CUDAHOSTCXX" "$NVCC_CCBIN"; do [ -z "$host" ] || $host --version; done
esac
[ -f "$1" ] && [ "$(head -c 2 "$1")" = '#!' ] && cat "$1"
exit 0
"""


def variables(ccache: str, gpus: Sequence[str]) -> dict[str, str]:
    """Raises OSError. `gpus` count, since -arch=native means another thing on another node."""
    folder = _make_folder()
    files.write_whole(f"{folder}/identify.sh", _IDENTIFY.encode())
    own_cache = {} if "CCACHE_DIR" in os.environ else {"CCACHE_DIR": folder, "CCACHE_MAXSIZE": _LIMIT}
    defaults = {**own_cache, **dict.fromkeys(_LAUNCHERS, ccache)}
    return {
        **{name: value for name, value in defaults.items() if name not in os.environ},
        PROGRAM_VARIABLE: ccache,
        "CCACHE_COMPILERCHECK": f"sh {folder}/identify.sh %compiler% {','.join(gpus)}",
        "CCACHE_NOHASHDIR": "1",  # Or -g would tie each object to pip's temporary folder.
        # Hashes whole files. nvcc's preprocessor shows only what one architecture sees of them.
        "CCACHE_DEPEND": "1",
    }


def _make_folder() -> str:
    errors = []
    for root in roots.all_roots():
        try:
            if roots.fits_in_command(root):  # ccache splits the command above at spaces.
                folder = f"{roots.make_section(root, 'objects')}/{files.entry_name('ccache', 1)}"
                os.makedirs(folder, exist_ok=True)
                if roots.is_writable(folder):
                    return folder
        except OSError as error:
            errors.append(str(error))
    raise OSError("; ".join(["there is no folder to keep objects in", *errors]))
