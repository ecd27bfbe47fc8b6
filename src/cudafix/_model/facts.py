"""What is known of a machine. Only `_probe` makes these from a real one."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from .fault import Fault
from .interpreter import Interpreter
from .requirement import Requirement
from .versions import Version

# Where a toolkit can come from, in the order of choice.
ARGUMENT, PIP, DOWNLOADED = "cuda_home", "pip wheels", "cudafix install"
NAMED_ORIGINS = (ARGUMENT, "CUDA_HOME", "CUDA_PATH")
ORIGINS = (*NAMED_ORIGINS, PIP, DOWNLOADED, "conda", "PATH", "system", "PYTORCH_NVCC", "CUDACXX")


@dataclass(frozen=True)
class Crt:
    """The `crt/` headers, which belong to nvcc rather than to the runtime."""

    files: Mapping[str, str]
    release: Version | None = None
    max_gcc: int | None = None
    max_clang: int | None = None
    bare_math: tuple[str, ...] = ()  # Functions declared without the noexcept that a new glibc has.


@dataclass(frozen=True)
class Files:
    """The headers and libraries of one source. Each mapping goes from a name to a path."""

    headers: Mapping[str, str] = field(default_factory=dict)
    cccl: Mapping[str, str] = field(default_factory=dict)
    libraries: Mapping[str, str] = field(default_factory=dict)
    stubs: Mapping[str, str] = field(default_factory=dict)
    crt: Crt | None = None
    runtime: Version | None = None
    cccl_release: Version | None = None
    identity: tuple[str, ...] = ()  # Changes when the contents do, and only then.
    tools: Mapping[str, str] = field(
        default_factory=dict
    )  # Apart from any nvcc. By their place in a toolkit.
    added: frozenset[str] = frozenset()  # The names, of all these, that are from components got by name.


@dataclass(frozen=True)
class Nvcc:
    path: str
    version: Version
    tools: Mapping[str, str] = field(default_factory=dict)  # By their place in a toolkit, as bin/ptxas.
    archs: tuple[Version, ...] = ()


@dataclass(frozen=True)
class Home:
    """A folder in which bin/nvcc works."""

    path: str
    cudart_in: str = "lib64"  # Or "lib", or "" where neither has libcudart.so.
    has_headers: bool = True  # In include/. conda keeps them where only nvcc looks.
    only_cuda_in_bin: bool = True


@dataclass(frozen=True)
class Toolkit:
    origin: str
    path: str
    nvcc: Nvcc | None = None
    fault: Fault | None = None
    files: Files = field(default_factory=Files)
    homes: tuple[Home, ...] = ()  # Best first.
    gcc_beside_nvcc: str | None = None  # nvcc takes it ahead of the one on PATH.


@dataclass(frozen=True)
class Compiler:
    """A working host compiler."""

    cc: str
    cxx: str
    family: str  # "gcc" or "clang"
    major: int
    strict_math: tuple[str, ...] = ()  # Functions of CUDA's that its glibc also declares.
    words: tuple[str, ...] = ()  # The command, with the program's full path.
    has_sysroot: bool = False  # If so, it does not search /usr/include.


@dataclass(frozen=True)
class Host:
    """Compilers by the command that names them (None: it doesn't work), and others to choose from."""

    named: Mapping[str, Compiler | None]
    installed: tuple[Compiler, ...] = ()


@dataclass(frozen=True)
class PythonHeaders:
    found: bool = True
    downloaded: str | None = None
    split_config: str | None = None  # Debian keeps pyconfig.h in /usr/include/<triplet>/pythonX.Y.


@dataclass(frozen=True)
class Ninja:
    path: str
    on_path: bool


@dataclass(frozen=True)
class Driver:
    cuda: Version | None = None  # None: no driver.
    gpus: tuple[tuple[str, Version], ...] | None = ()  # Name and capability. None: can't tell.
    stub: str | None = None  # The stub that loads in the driver's place.
    uuids: tuple[str, ...] = ()  # Of the GPUs.


@dataclass(frozen=True)
class Shadow:
    """An older copy on LD_LIBRARY_PATH, which the loader would take in place of a wheel's library."""

    library: str
    foreign: str
    foreign_version: Version


@dataclass(frozen=True)
class Facts:
    env: Mapping[str, str]
    requirement: Requirement
    python: Interpreter
    toolkits: tuple[Toolkit, ...]
    wheels: Mapping[int, Files]  # By CUDA major. For a consumer from conda, conda's libraries stand here.
    host: Host
    ninja: Ninja | None
    python_headers: PythonHeaders = field(default_factory=PythonHeaders)
    driver: Driver = field(default_factory=Driver)
    downloaded_headers: tuple[tuple[Version, Files], ...] = ()  # Each with its CUDA release.
    added_components: tuple[tuple[Version, Files], ...] = ()  # The same, for those got by name.
    tools_on_path: Mapping[str, str] = field(default_factory=dict)  # As in Files.tools.
    tools_of_triton: Mapping[str, str] = field(default_factory=dict)
    downloads: Mapping[str, str] = field(default_factory=dict)  # A folder for each kind that is stored.
    toolkit_pin: str | None = None  # The installed cuda-toolkit package's version.
    installer: str = "pip"  # Or "uv".
    conda: bool = False
    is_jetson: bool = False
    system_installer: str | None = None  # "apt" or "dnf"
    named_addons: tuple[str, ...] = ()  # Such as "cudnn", where the user's variables lead to its header.
    system_addons: tuple[str, ...] = ()  # The same, for the compiler's default folders.
    home_in_use: str | None = None  # What CUDA_HOME would be taken to be without cudafix.
    # Where each of CUDA_HOME (as `home_in_use`), CUDA_PATH, PATH, PYTORCH_NVCC and CUDACXX leads.
    toolkit_behind: Mapping[str, Toolkit] = field(default_factory=dict)
    first_ptxas: str | None = None  # On PATH.
    compiler_finds_runtime: bool = False  # Whether the user's variables lead to cuda_runtime.h.
    linker_finds_cudart: bool = False  # With no -L.
    linker_finds_nvml: bool = False
    loadable: Mapping[str, str] = field(default_factory=dict)  # The CUDA libraries that the loader finds.
    shadows: tuple[Shadow, ...] = ()
    libraries_from_conda: bool = False
    loaded_by_transformer_engine: tuple[str, ...] = ()  # From the wheels, if it is installed.

    @property
    def cuda(self) -> Version | None:
        return self.requirement.cuda

    @property
    def demands_toolkit(self) -> bool:
        """Whether cuda_home= names one, which then has no stand-in."""
        return any(toolkit.origin == ARGUMENT for toolkit in self.toolkits)
