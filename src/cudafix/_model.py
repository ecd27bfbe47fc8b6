"""What is known of a machine. Only `_probe` makes these from a real one."""

from __future__ import annotations

from ._records import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    Version = tuple[int, ...]

NOTHING: Mapping[str, str] = {}

# Where a toolkit can come from, in the order of choice.
ARGUMENT, PIP, FETCHED = "cuda_home", "pip wheels", "cudafix install"
NAMED_ORIGINS = (ARGUMENT, "CUDA_HOME", "CUDA_PATH")
ORIGINS = (*NAMED_ORIGINS, PIP, FETCHED, "conda", "PATH", "system")


def dotted(version: Version) -> str:
    return ".".join(map(str, version))


class Torch(Record):
    path: str
    version: str
    cuda: Version | None
    rocm: bool = False
    bundled: Mapping[str, str] = NOTHING  # CUDA libraries in torch/lib.
    known_archs: tuple[str, ...] = ()  # What TORCH_CUDA_ARCH_LIST may hold. Empty: unknown.
    knows_native: bool = True  # Whether that may also be "native".
    needs_lib64: bool = False
    min_gcc: int = 5
    min_clang: int = 4
    fragile_pybind: bool = False  # Its cast.h stops nvcc 12.1 and older, under gcc 12 and newer.
    uses_baton: bool = False  # Its build lock is a plain file, which a killed build leaves locked.
    ninja_edited: bool = False  # `ninja -v` was changed to `--version`, so nothing gets built.


class Crt(Record):
    """The `crt/` headers, which belong to nvcc rather than to the runtime."""

    files: Mapping[str, str]
    release: Version | None = None
    max_gcc: int | None = None
    max_clang: int | None = None
    bare_math: tuple[str, ...] = ()  # Functions declared without the noexcept that a new glibc has.


class Files(Record):
    """The headers and libraries of one source. Each mapping goes from a name to a path."""

    headers: Mapping[str, str] = NOTHING
    cccl: Mapping[str, str] = NOTHING
    libraries: Mapping[str, str] = NOTHING
    stubs: Mapping[str, str] = NOTHING
    crt: Crt | None = None
    runtime: Version | None = None
    cccl_release: Version | None = None
    identity: tuple[str, ...] = ()  # Changes when the contents do, and only then.


class Nvcc(Record):
    path: str
    version: Version
    tools: Mapping[str, str] = NOTHING  # Paths inside a toolkit folder, for cicc, ptxas and the like.
    archs: tuple[Version, ...] = ()


class Home(Record):
    """A folder that torch can use as CUDA_HOME just as it is."""

    path: str
    has_lib64: bool = True
    only_cuda_in_bin: bool = True


class Fault(Record):
    """A cause's id, and what showed it."""

    id: str
    evidence: str


class Toolkit(Record):
    origin: str
    path: str
    nvcc: Nvcc | None = None
    fault: Fault | None = None
    files: Files = Files()
    home: Home | None = None
    own_gcc: str | None = None  # A gcc beside nvcc, which it takes ahead of the one on PATH.


class Compiler(Record):
    """A working host compiler."""

    cc: str
    cxx: str
    family: str  # "gcc" or "clang"
    major: int
    strict_math: tuple[str, ...] = ()  # Functions of CUDA's that its glibc also declares.
    words: tuple[str, ...] = ()  # The command, with the program's full path.
    own_sysroot: bool = False  # It does not search /usr/include.


class Host(Record):
    """Compilers by the command that names them (None: it doesn't work), and others to choose from."""

    named: Mapping[str, Compiler | None]
    installed: tuple[Compiler, ...] = ()


class Python(Record):
    executable: str
    version: Version
    include: str
    has_headers: bool = True
    fetched_headers: str | None = None
    split_config: str | None = None  # Debian keeps pyconfig.h in /usr/include/<triplet>/pythonX.Y.
    abi: str = ""  # "t" for a free-threaded build.


class Ninja(Record):
    path: str
    on_path: bool


class Driver(Record):
    cuda: Version | None = None  # None: no driver.
    gpus: tuple[tuple[str, Version], ...] | None = ()  # Name and capability. None: can't tell.
    stub: str | None = None  # The stub that loads in the driver's place.


class Facts(Record):
    env: Mapping[str, str]
    torch: Torch | None
    toolkits: tuple[Toolkit, ...]
    wheels: Mapping[int, Files]  # By CUDA major.
    host: Host
    python: Python
    ninja: Ninja | None
    driver: Driver = Driver()
    fetched: tuple[tuple[Version, Files], ...] = ()  # Header parts, each with its CUDA release.
    toolkit_pin: str | None = None  # The installed cuda-toolkit package's version.
    installer: str = "pip"  # Or "uv".
    conda: bool = False
    system_installer: str | None = None  # "apt" or "dnf"
    named_addons: tuple[str, ...] = ()  # "cudnn" or "nccl", where the user's variables lead to its header.
    system_addons: tuple[str, ...] = ()  # The same, for the compiler's default folders.
    own_nccl: bool = False  # Whether LD_LIBRARY_PATH has an NCCL of the user's.
    can_write_builds: bool = True  # Whether torch's default build folder is writable.

    @property
    def cuda(self) -> Version | None:
        """The CUDA release that torch was built with."""
        return self.torch.cuda if self.torch else None

    @property
    def demands_toolkit(self) -> bool:
        """Whether cuda_home= names one, which then has no stand-in."""
        return any(toolkit.origin == ARGUMENT for toolkit in self.toolkits)


class Entry(Record):
    """One thing in an assembled folder.

    link: a symlink to `source`. copy: a real file, by hard link where possible. text, script: `source`
    is the content. math: a copy with noexcept on `names`. stub: the driver functions that the headers
    `names` declare, built by the command `source`.
    """

    kind: str
    source: str
    names: tuple[str, ...] = ()


class Folder(Record):
    path: str
    entries: Mapping[str, Entry]
