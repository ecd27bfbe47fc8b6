"""The outcome of a decision: all that a warm start, and each build after it, needs."""

from __future__ import annotations

from dataclasses import dataclass, field

from .._records import Candidate, Problem

# The only variables that a plan may depend on. A saved plan is kept for their exact values.
INPUT_VARIABLES = (
    *("CUDAFIX_CUDA", "CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX", "PATH", "PYTORCH_NVCC", "CUDACXX"),
    *("CUDNN_HOME", "CUDNN_PATH", "NVRTC_HOME", "CURAND_HOME"),
    *("CC", "CXX", "NVCC_CCBIN", "NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "CUDAHOSTCXX"),
    *("CPATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH", "LD_LIBRARY_PATH"),
    *("TORCH_CUDA_ARCH_LIST", "TORCH_EXTENSIONS_DIR", "TORCH_DONT_CHECK_COMPILER_ABI"),
    *("CUDA_VISIBLE_DEVICES", "FORCE_CUDA", "BUILD_WITH_CUDA", "FORCE_ONLY_CPU", "FORCE_CPU"),
    *("TRITON_PTXAS_PATH", "TRITON_PTXAS_BLACKWELL_PATH"),
)

# Scopes: the occasions on which a change can be in force.
START = "start"  # From setup() on, in this process and its children.
EXPORT = "export"  # Under `cudafix run` and `cudafix env`.
GUESS = "guess"  # The same, until a program imports a consumer. It may yet set the variable itself.
JIT_CPP, JIT_CUDA = "jit c++", "jit cuda"  # During load() or load_inline(), without or with a .cu file.
SETUP_CPP, SETUP_CUDA = "setup.py c++", "setup.py cuda"
# These two come on top of a build's own scope.
WITH_CUDA = "with cuda"  # It has a .cu file, or is given CUDA's headers or libraries.
LINK = "link"  # It links a library that would not be found when it is imported.
ARCHS = "archs"  # While the consumer lists architectures, after it has failed to by itself.

CUDA_BUILDS = (JIT_CUDA, SETUP_CUDA)
BUILDS = (JIT_CPP, SETUP_CPP, *CUDA_BUILDS)
ALWAYS = (START, EXPORT, *BUILDS)


@dataclass(frozen=True)
class Change:
    """An edit to a variable. Two are equal if they do the same."""

    variable: str
    mode: str  # "set", or for a colon list "prepend" or "append"
    value: str
    cures: str = field(default="", compare=False)  # A cause's id. Empty: it alters no build.
    why: str = field(default="", compare=False)
    scopes: tuple[str, ...] = field(default=ALWAYS, compare=False)
    notice: str = field(default="", compare=False)  # Said when it takes effect.


@dataclass(frozen=True, eq=False)
class Plan:
    """`ok`, `cuda_home`, `cuda_version`, `problems` and `candidates` go into the public Result."""

    ok: bool
    cuda_home: str | None = None
    cuda_version: str | None = None  # None beside a `cuda_home`: it has headers and libraries, but no nvcc.
    problems: tuple[Problem, ...] = ()
    candidates: tuple[Candidate, ...] = ()
    changes: tuple[Change, ...] = ()
    preloads: tuple[str, ...] = ()  # In this order.
    preload_notice: str = ""
    attributes: dict[str, str] = field(default_factory=dict)  # For the consumer's build module.
    folders: tuple[str, ...] = ()  # Those that cudafix assembled for it.
    nvcc_archs: tuple[str, ...] = ()  # As in 8.0.
    gpus: tuple[str, ...] = ()  # The capabilities of the visible ones.
    cxx_standard: int = 0  # What the consumer's headers need, as in 17.
    unloadable: tuple[str, ...] = ()  # The libraries that the loader can't find without a run path.
    applies: bool = True  # False where nothing has a use for CUDA.
    consumer_has_cuda: bool = True  # False beside a CPU torch, when the toolkit is for another package.

    def changes_in(self, *scopes: str) -> list[Change]:
        return [change for change in self.changes if set(scopes) & set(change.scopes)]
