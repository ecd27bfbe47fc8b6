"""The outcome of choosing: all that a start needs, in a form that can be saved."""

from __future__ import annotations

from ._public import Candidate, Problem
from ._record import Record

# The only variables that a plan may depend on. A saved plan is kept for their exact values.
INPUT_VARIABLES = (
    *("CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX", "PATH", "LD_LIBRARY_PATH", "CUDNN_HOME", "CUDNN_PATH"),
    *("CC", "CXX", "NVCC_CCBIN", "NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "CUDAHOSTCXX"),
    *("CPATH", "CPLUS_INCLUDE_PATH", "TORCH_CUDA_ARCH_LIST", "CUDA_VISIBLE_DEVICES", "TORCH_EXTENSIONS_DIR"),
)


class Edit(Record):
    """A change to a variable. `mode` is "set", or "prepend" or "append" for a colon list."""

    name: str
    mode: str
    value: str


class Plan(Record):
    ok: bool
    cuda_home: str | None = None
    cuda_version: str | None = None
    problems: tuple[Problem, ...] = ()
    candidates: tuple[Candidate, ...] = ()
    edits: tuple[Edit, ...] = ()
    overrides: tuple[str, ...] = ()  # The user's settings that the edits replace, in words.
    protected_libraries: tuple[str, ...] = ()  # To preload, in this order, if a foreign copy hides them.
    torch_attributes: tuple[tuple[str, str], ...] = ()
    applies: bool = True  # False where this torch or platform has no use for CUDA.
