"""The outcome of a decision: all that a warm start needs."""

from __future__ import annotations

from dataclasses import dataclass, field

from .._records import Candidate, Problem

# The only variables that a plan may depend on. A saved plan is kept for their exact values.
INPUT_VARIABLES = (
    *("CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX", "PATH", "LD_LIBRARY_PATH", "CUDNN_HOME", "CUDNN_PATH"),
    *("CC", "CXX", "NVCC_CCBIN", "NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "CUDAHOSTCXX"),
    *("CPATH", "CPLUS_INCLUDE_PATH", "TORCH_CUDA_ARCH_LIST", "CUDA_VISIBLE_DEVICES", "TORCH_EXTENSIONS_DIR"),
)


@dataclass(frozen=True)
class Edit:
    variable: str
    mode: str  # "set", or for a colon list "prepend" or "append"
    value: str


@dataclass(frozen=True)
class Plan:
    ok: bool
    cuda_home: str | None = None
    cuda_version: str | None = None
    problems: tuple[Problem, ...] = ()
    candidates: tuple[Candidate, ...] = ()
    edits: tuple[Edit, ...] = ()
    overrides: tuple[str, ...] = ()  # The user's settings that the edits replace, in words.
    protected_libraries: tuple[str, ...] = ()  # To preload, in this order, if a foreign copy hides them.
    attributes: dict[str, str] = field(default_factory=dict)  # For the consumer's build module.
    applies: bool = True  # False where the consumer has no use for CUDA.
