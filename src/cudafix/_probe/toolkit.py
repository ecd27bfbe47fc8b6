"""Finds the real nvcc behind a location, and checks that it works together with its tools."""

from __future__ import annotations

import os
import re
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import replace

from .._catalog.layouts import OTHER_TOOLS, REQUIRED_TOOLS
from .._model.facts import PIP, Files, Home, Nvcc, Toolkit
from .._model.fault import Fault
from .._model.versions import Version, dotted
from .disk import Disk
from .files import read_files
from .locations import Location
from .reading import raise_if_passing
from .wheels import with_releases

# Programs that must not come to the front of PATH along with nvcc.
_NOT_CUDA = re.compile(r"python[\d.]*|s?ccache|ninja|sh|[cg](c|cc|\+\+)")
# Already preprocessed, so cicc needs no headers and 50 ms, where nvcc would need a second.
_KERNEL = "__attribute__((global)) void probe(int *value) { *value = 1; }\n"


class _Unusable(Exception):
    def __init__(self, cause: str, evidence: str) -> None:
        self.fault = Fault(cause, evidence)


def identity_of(disk: Disk, location: Location) -> str:
    evident = location.nvcc and _evident_nvcc(disk, location.nvcc)
    return evident or os.path.realpath(location.nvcc or location.path)


def inspect(
    disk: Disk,
    location: Location,
    env: Mapping[str, str],
    wheel_roots: Sequence[str],
    major: int | None,
    home_in_use: str | None = None,
) -> Toolkit:
    """A toolkit of another major than `major` is looked at no further than its version.

    `home_in_use` is given if that leads to this nvcc. It is then the first choice as the toolkit's home.
    """
    toolkit = Toolkit(location.origin, location.path)
    if location.nvcc is None:
        missing = "has no bin/nvcc" if disk.exists(location.path) else "does not exist"
        files = read_files(disk, [f"{location.path}/include"], [], shared=True)
        return replace(toolkit, fault=Fault("nvcc-missing", f"{location.path} {missing}"), files=files)
    try:
        real = _real_nvcc(disk, location.nvcc, env)
        version = _version(disk, [real, "--version"], env)
        folder = os.path.dirname(real)
        root = re.sub(r"/lib/nvidia-cuda-toolkit$", "", os.path.dirname(folder))  # Debian's split package
        path = root if location.origin == "PATH" else location.path
        toolkit = Toolkit(location.origin, path, Nvcc(real, version))
        if major not in (None, version[0]):
            return toolkit
        # pip can spread one compiler's wheels over several sys.path entries.
        tools = _find_tools(disk, folder, [root, *(wheel_roots if location.origin == PIP else ())])
        archs = parse_archs(_output(disk, [real, "--list-gpu-arch"], env, must_succeed=False))
        nvcc = Nvcc(real, version, tools, archs)
        _check_backend(disk, nvcc, env)
    except _Unusable as unusable:
        return replace(toolkit, fault=unusable.fault)
    paths = dict.fromkeys(filter(None, (home_in_use, location.path, root)))
    return replace(
        toolkit,
        nvcc=nvcc,
        files=files_under(disk, root, version[:2]),
        homes=tuple(filter(None, (_home(disk, path, nvcc) for path in paths if os.path.isabs(path)))),
        gcc_beside_nvcc=next(iter(disk.which("gcc", [folder])), None),
    )


def parse_version(output: str) -> Version | None:
    found = re.search(r"release (\d+)\.(\d+)(?:, V\d+\.\d+\.(\d+))?", output)
    return tuple(int(number) for number in found.groups() if number) if found else None


def parse_archs(output: str) -> tuple[Version, ...]:
    return tuple(sorted(divmod(int(number), 10) for number in re.findall(r"(?m)^compute_(\d+)$", output)))


def _output(disk: Disk, command: list[str], env: Mapping[str, str], must_succeed: bool = True) -> str:
    status, output = disk.run(command, env)
    if status is None:
        raise _Unusable("toolkit-incomplete", f"{command[0]} gave no answer in time")
    if status and must_succeed:
        said = ascii(output.strip()[:80])
        raise _Unusable("toolkit-incomplete", f"{command[0]} failed with status {status}: {said}")
    return output


def _version(disk: Disk, command: list[str], env: Mapping[str, str]) -> Version:
    version = parse_version(_output(disk, command, env))
    if version is None:
        raise _Unusable("toolkit-incomplete", f"{command[0]} does not print a CUDA version")
    return version


def _script_text(path: str) -> str:
    try:
        with open(path, "rb") as file:
            start = file.read(16384)
    except OSError:
        return ""
    return os.fsdecode(start) if start.startswith(b"#!") else ""


def _evident_nvcc(disk: Disk, entry: str) -> str | None:
    """The real nvcc, where it shows without running anything: it has its profile beside it."""
    script = _script_text(entry)
    named = {entry}
    if script:  # The full paths of nvcc that it has outside comments.
        named = set(re.findall(r"""(?m)^[^#\n]*?(?<![^\s"'])(/[^\s"'$]+/nvcc)\b""", script))
    real = os.path.realpath(named.pop()) if len(named) == 1 else ""
    return real if disk.is_program(real) and disk.exists(real + ".profile") else None


def _real_nvcc(disk: Disk, entry: str, env: Mapping[str, str]) -> str:
    real = _evident_nvcc(disk, entry)
    if real is None:
        dry_run = _output(disk, [entry, "--dryrun", "-E", "-x", "cu", os.devnull], env, must_succeed=False)
        guesses = (f"{folder}/nvcc" for folder in re.findall(r"(?m)^#\$ _HERE_=(.+)$", dry_run))
        real = os.path.realpath(next(filter(disk.is_program, guesses), entry))
    return real


def _find_tools(disk: Disk, folder: str, roots: list[str]) -> dict[str, str]:
    bins = [each for each in (folder, *(f"{root}/bin" for root in roots)) if disk.watch(each)]
    nvvms = [f"{root}/nvvm" for root in roots]
    places = {f"bin/{name}": [f"{top}/{name}" for top in bins] for name in (*REQUIRED_TOOLS, *OTHER_TOOLS)}
    places["nvvm/bin/cicc"] = [*(f"{nvvm}/bin/cicc" for nvvm in nvvms), f"{folder}/cicc"]
    places["nvvm/libdevice"] = [f"{top}/libdevice" for top in (*nvvms, os.path.dirname(folder))]
    for name in ("include", "lib64"):
        places[f"nvvm/{name}"] = [f"{nvvms[0]}/{name}"]
    found = {name: next(filter(disk.exists, paths), "") for name, paths in places.items()}
    programs = (*(f"bin/{name}" for name in REQUIRED_TOOLS), "nvvm/bin/cicc")
    missing = [os.path.basename(name) for name in programs if not disk.is_program(found[name])]
    if not disk.names(found["nvvm/libdevice"]):
        missing.append("libdevice")
    if missing:
        raise _Unusable("toolkit-incomplete", f"{folder}/nvcc has no {', '.join(missing)}")
    return {name: path for name, path in found.items() if path}


def _check_backend(disk: Disk, nvcc: Nvcc, env: Mapping[str, str]) -> None:
    """Compiles a kernel with cicc. Its output names cicc's release, which nothing else does."""
    releases = {"ptxas": _version(disk, [nvcc.tools["bin/ptxas"], "--version"], env)}
    try:
        with tempfile.TemporaryDirectory(prefix="cudafix-probe-") as scratch:
            source, ptx = f"{scratch}/probe.i", f"{scratch}/probe.ptx"
            with open(source, "w") as file:
                file.write(_KERNEL + "\n" * 8192)  # If this fits, so does cicc's output.
            arch = "".join(map(str, nvcc.archs[0])) if nvcc.archs else "75"
            _output(disk, [nvcc.tools["nvvm/bin/cicc"], "-arch", f"compute_{arch}", source, "-o", ptx], env)
            release = parse_version(Disk().text(ptx))
    except OSError as error:
        raise_if_passing(error)
        disk.inconclusive = True  # Having no scratch space is not the toolkit's fault.
    else:
        if release is None:
            raise _Unusable("toolkit-incomplete", f"{nvcc.tools['nvvm/bin/cicc']} compiles nothing")
        releases["cicc"] = release
    for tool, release in releases.items():
        # Replacing ptxas with a newer one is a common, working trick.
        if release[:2] != nvcc.version[:2] and not (tool == "ptxas" and release > nvcc.version):
            evidence = f"nvcc is {dotted(nvcc.version[:2])} but {tool} is {dotted(release[:2])}"
            raise _Unusable("toolkit-parts-mismatch", evidence)


def files_under(disk: Disk, root: str, release: Version) -> Files:
    machine = os.uname().machine
    targets = ("sbsa-linux", "aarch64-linux") if machine == "aarch64" else (f"{machine}-linux",)
    tops = [*(f"{root}/targets/{target}" for target in targets), root]
    if re.search(r"/cuda/\d+\.\d+$", root):  # The HPC SDK keeps cuBLAS and its kin apart.
        tops.append("/math_libs/".join(root.rsplit("/cuda/", 1)))
    tops = list(filter(disk.exists, tops))
    libs = [f"{top}/{lib}" for top in tops for lib in ("lib64", "lib", f"lib/{machine}-linux-gnu")]
    shared = disk.exists(f"{root}/conda-meta") or root in ("/usr", "/usr/local")
    files = with_releases(disk, read_files(disk, (f"{top}/include" for top in tops), libs, shared=shared))
    return replace(files, cccl_release=files.cccl_release or files.runtime or release)


def _home(disk: Disk, path: str, nvcc: Nvcc) -> Home | None:
    entry = f"{path}/bin/nvcc"
    if not disk.is_program(entry):
        return None
    # nvcc looks for its tools beside the path that it was started by, even where that is a link.
    is_wrapper = os.path.realpath(entry) != nvcc.path
    started_in = os.path.dirname(nvcc.path if is_wrapper else entry)
    reaches_cicc = any(disk.exists(f"{started_in}/{place}") for place in ("../nvvm/bin/cicc", "cicc"))
    if not (reaches_cicc and disk.exists(f"{started_in}/nvcc.profile")):
        return None
    lib = "lib64" if disk.exists(f"{path}/lib64") else "lib"  # torch tries lib only where there is no lib64.
    cudart_in = lib if disk.exists(f"{path}/{lib}/libcudart.so") else ""
    if os.path.realpath(path) == "/usr" and disk.exists(
        f"/usr/lib/{os.uname().machine}-linux-gnu/libcudart.so"
    ):
        cudart_in = "lib64"  # As good as that, since the linker always looks there.
    has_headers = all(
        disk.exists(f"{path}/include/{name}") for name in ("cuda_runtime.h", "crt/host_config.h")
    )
    return Home(path, cudart_in, has_headers, not any(map(_NOT_CUDA.fullmatch, disk.names(f"{path}/bin"))))
