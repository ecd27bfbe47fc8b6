"""Turns a cause into a Problem whose fix is a command for this machine."""

from __future__ import annotations

import re
import shlex

from .._causes import CAUSES, INSTALL, generic_problem
from .._model import Facts, Fault, dotted
from .._records import Problem
from .host import Limits, highest_gcc, limits_of
from .missing import FIRST_OBTAINABLE_MAJOR, FIRST_WHEEL_MAJOR, HEADER_WHEELS, needs
from .ranking import Option

_NO_FITTING_NVCC = (
    *("nvcc-missing", "toolkit-incomplete", "toolkit-parts-mismatch", "torch-cuda-version-mismatch"),
    "cuda-lib-not-linkable",
)
_HOST_CAUSES = ("cxx-missing", "host-compiler-too-new", "host-compiler-too-old")
_CURED_BY = {
    "nvcc": (*_NO_FITTING_NVCC, "cuda-header-missing", "cccl-header-missing", "driver-too-old"),
    "cccl": ("cccl-header-missing", "toolkit-parts-mismatch"),
    "headers": ("cuda-header-missing",),
    "gcc": _HOST_CAUSES,
    "python": ("python-headers-missing",),
    "ninja": ("ninja-unavailable",),
}


def problem_for(fault: Fault, facts: Facts, best: Option | None) -> Problem:
    wanted = needs(facts, best)
    fixes = _commands(fault, facts, best) or [fix for fix in CAUSES[fault.id][1:] if fix != INSTALL]
    header = _wheel_header(fault)
    if any(fault.id in _CURED_BY[need.kind] for need in wanted) and not (
        fault.id == "driver-too-old" and facts.cuda
    ):
        fixes.insert(0, f"{INSTALL}   (no root needed, about {sum(need.megabytes for need in wanted)} MB)")
    elif header and best and header not in best.files.headers:
        fixes.insert(0, f"{INSTALL} --header {header}   (no root needed)")
    return generic_problem(fault.id, fault.evidence).replace(fix="\n".join(fixes))


def _commands(fault: Fault, facts: Facts, best: Option | None) -> list[str]:
    python = dotted(facts.python.version)
    if best is None and fault.id in (*_NO_FITTING_NVCC, "cuda-header-missing") and facts.demands_toolkit:
        return [
            "correct cuda_home= or CUDAFIX_CUDA_HOME, or leave it out; `cudafix doctor` lists the toolkits"
        ]
    if fault.id in _NO_FITTING_NVCC and best is None:
        return nvcc_commands(facts)
    if fault.id == "cccl-header-missing" and not (best and best.files.cccl):
        return _toolkit_extra(facts, "cccl")
    if (
        best
        and fault.id.endswith("header-missing")
        and _named_headers(fault) & {*best.files.headers, *best.files.cccl}
    ):
        return ["the toolkit has it, so tell the build to use CUDA: with_cuda=True, or CUDAExtension"]
    if best and fault.id.endswith("not-linkable") and "undefined" in fault.evidence:
        library = re.search(
            r"\b(cublas|curand|cusparse|cusolver|cufft|cudnn|nccl|nvrtc)[A-Z]", fault.evidence
        )
        name = library[1] if library else "cuda"
        return [f'link the library: extra_ldflags=["-l{name}"], or libraries=["{name}"] in setup.py']
    if _wheel_header(fault):
        return _toolkit_extra(facts, HEADER_WHEELS[_wheel_header(fault)][0])
    if fault.id == "cudnn-nccl-header-missing" and facts.cuda and best:
        part = "nccl" if "nccl" in fault.evidence else "cudnn"
        return [] if f"{part}.h" in best.files.headers else [_pip(facts, f"nvidia-{part}-cu{facts.cuda[0]}")]
    if fault.id in _HOST_CAUSES:
        return _compiler_commands(fault, facts, best)
    if fault.id == "python-headers-missing":
        return system_command(facts, f"python{python}-dev", f"python{python}-devel")
    if fault.id == "ninja-unavailable" and facts.torch and facts.torch.ninja_edited:
        return [
            _pip(facts, f"torch=={facts.torch.version.partition('+')[0]}", "--force-reinstall --no-deps ")
        ]
    if fault.id == "ninja-unavailable":
        return ["conda install -c conda-forge ninja" if facts.conda else _pip(facts, "ninja")]
    if fault.id == "no-kernel-image" and facts.driver.gpus:
        archs = ";".join(sorted({dotted(capability) for _, capability in facts.driver.gpus}))
        return [f"rebuild after: export TORCH_CUDA_ARCH_LIST={shlex.quote(archs)}"]
    if fault.id == "unsupported-gpu-arch" and ".target" in fault.evidence:
        return [
            "the code needs a newer GPU: put only such architectures, as in 9.0a, in TORCH_CUDA_ARCH_LIST"
        ]
    if fault.id == "unsupported-gpu-arch" and best and best.nvcc.archs:
        span = f"{dotted(best.nvcc.archs[0])} to {dotted(best.nvcc.archs[-1])}"
        return [f"build only for {span}, which nvcc {dotted(best.release)} knows", *CAUSES[fault.id][1:]]
    if fault.id == "driver-too-old" and facts.driver.cuda and facts.cuda:
        return [
            f"update the driver to one that supports CUDA {dotted(best.release if best else facts.cuda)}",
            f"install a torch built for CUDA {dotted(facts.driver.cuda)} or older",
        ]
    if fault.id == "cxx-standard-too-old" and facts.torch:
        return [
            CAUSES[fault.id][1],
            f"use a torch older than {facts.torch.version}, one that the project supports",
        ]
    return []


def nvcc_commands(facts: Facts) -> list[str]:
    """Ways to get a compiler without `cudafix install`."""
    if facts.cuda is None:
        return []
    major, release = facts.cuda[0], dotted(facts.cuda)
    if major >= FIRST_WHEEL_MAJOR:
        return _toolkit_extra(facts, "nvcc,cccl,profiler")
    if major >= FIRST_OBTAINABLE_MAJOR:
        conda = [f"conda install -c conda-forge cuda-nvcc={release}"] if facts.conda else []
        package = f"cuda-toolkit-{release.replace('.', '-')}"
        return conda + [f"{c}   (from NVIDIA's repository)" for c in system_command(facts, package, package)]
    installer = "cuda_11.8.0_520.61.05_linux.run"
    return [
        f"conda install -c nvidia/label/cuda-{release}.0 cuda-nvcc cuda-cccl cuda-libraries-dev",
        f"wget https://developer.download.nvidia.com/compute/cuda/11.8.0/local_installers/{installer}"
        f" && sh {installer} --silent --toolkit --override --toolkitpath=$HOME/cuda-11.8"
        " && export CUDA_HOME=$HOME/cuda-11.8",
        *["sudo apt install nvidia-cuda-toolkit   (CUDA 11 on Debian 12 and Ubuntu 22.04)"]
        * (facts.system_installer == "apt"),
    ]


def system_command(facts: Facts, apt: str, dnf: str) -> list[str]:
    tool = facts.system_installer
    return [f"sudo {tool} install {apt if tool == 'apt' else dnf}"] if tool else []


def _compiler_commands(fault: Fault, facts: Facts, best: Option | None) -> list[str]:
    limits = limits_of(best.release, best.files.crt) if best else Limits()
    major = min(highest_gcc(facts, limits) or 12, 12)
    if facts.conda:
        return [f"conda install -c conda-forge gxx_linux-64={major}"]
    if fault.id == "cxx-missing":
        return system_command(facts, "g++", "gcc-c++")
    return system_command(facts, f"g++-{major}", f"gcc-toolset-{major}")


def _named_headers(fault: Fault) -> set[str]:
    """The missing header's name, or its first folder, as in `thrust`."""
    return set(
        re.findall(r"error:? [^'\"]*?['\"]?([\w.]+)[\w./]*(?:: No such|' file not|\"$)", fault.evidence)
    )


def _wheel_header(fault: Fault) -> str:
    """The header that stands for the wheel which has the missing one."""
    if fault.id != "cuda-header-missing":
        return ""
    named = re.findall(r"(\w+)\.h\b", fault.evidence.rpartition("error")[2])
    stems = {re.sub(r"(_v2|Dn|_kernel)?\.h$", "", header): header for header in HEADER_WHEELS}
    return next((header for name in named for stem, header in stems.items() if name.startswith(stem)), "")


def _toolkit_extra(facts: Facts, extras: str) -> list[str]:
    if facts.cuda is None:
        return []
    release = dotted(facts.cuda) + "."
    pin = facts.toolkit_pin if (facts.toolkit_pin or "").startswith(release) else release + "*"
    return [_pip(facts, f"cuda-toolkit[{extras}]=={pin}")]


def _pip(facts: Facts, requirement: str, flags: str = "") -> str:
    python = shlex.quote(facts.python.executable)
    command = f"uv pip install --python {python}" if facts.installer == "uv" else f"{python} -m pip install"
    return f"{command} {flags}{shlex.quote(requirement)}"
