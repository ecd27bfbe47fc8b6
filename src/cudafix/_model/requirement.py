"""What a consumer needs of a toolkit and of the machine."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from .fault import Fault
from .versions import Version, dotted


@dataclass(frozen=True)
class Conflict:
    """Compilers that claim to support each other, yet fail in the consumer's headers."""

    header: str
    code: str  # What in that header trips them.
    first_nvcc: Version = (0, 0)
    last_nvcc: Version = (99, 0)
    first_gcc: int = 0  # 0: it fails with any host compiler.

    def holds_for(self, nvcc: Version) -> bool:
        return self.first_nvcc <= nvcc <= self.last_nvcc


@dataclass(frozen=True)
class Runtime:
    """A package that compiles its kernels without nvcc, such as CuPy."""

    name: str
    major: int
    components: tuple[str, ...]


@dataclass(frozen=True)
class Assembler:
    """A ptxas that a package brings with it."""

    variable: str  # The one that names another in its place.
    first_gpu: Version  # It is used from this capability on, up to the next assembler's.
    archs: tuple[Version, ...]


@dataclass(frozen=True)
class Requirement:
    """The defaults are for a machine with no consumer, where any toolkit that works will do."""

    consumer: str = ""  # Its package's name.
    version: str = ""
    folder: str = ""
    cuda: Version | None = None  # The release wanted. Until `_choose` has seen it, it may be a major alone.
    cuda_from: str = ""  # Whose release that is, as in "CuPy's". Empty: the consumer was built with it.
    asked: Version = ()  # As the user named it: a major, or a major and minor.
    runtime: Runtime | None = None  # Only where the consumer has no CUDA.
    no_cuda: Fault | None = None  # Set where this build of it can't use CUDA at all.
    headers: tuple[str, ...] = ()  # CUDA's headers that its own include.
    tools: tuple[str, ...] = ()  # "nvcc", "ninja", "Python.h"
    cxx_standard: int = 0  # As in 17.
    min_gcc: int = 0
    min_clang: int = 0
    max_gcc_in_setup_py: Mapping[Version, int] = field(default_factory=dict)  # By nvcc's release.
    conflicts: tuple[Conflict, ...] = ()
    archs: tuple[str, ...] = ()  # The architectures that it accepts. Empty: unknown.
    assemblers: tuple[Assembler, ...] = ()
    needs_lib64: bool = False
    includes_cuda_home: bool = True  # Whether it gives the compilers $CUDA_HOME/include.
    takes_one_word_cxx: bool = False  # If so, CXX="ccache g++" fails.
    bundled_libraries: Mapping[str, str] = field(default_factory=dict)  # CUDA's, inside its own package.
    can_write_builds: bool = True  # Whether its default build folder is writable.
    damage: Fault | None = None  # An edit to its files that stops every build.

    @property
    def is_built_with_cuda(self) -> bool:
        """If not, the toolkit is for other builds than the consumer's, which must stay as they are."""
        return bool(self.cuda and not self.cuda_from)

    @property
    def needs_nvcc(self) -> bool:
        return self.runtime is None or "nvcc" in self.tools

    @property
    def whose_release(self) -> str:
        """As in: torch's CUDA 12.8."""
        owner = self.cuda_from or f"{self.consumer}'s"
        return f"{owner} CUDA {dotted(self.cuda or ())}"
