"""CuPy, JAX and Numba, which compile their kernels without nvcc."""

from __future__ import annotations

from dataclasses import replace

from .._model.interpreter import Interpreter
from .._model.requirement import Requirement, Runtime
from .._model.versions import numbers
from .._probe.disk import Disk
from .._probe.distributions import installed

# Its name, a pattern for its CUDA distribution, and the components that it can't work without.
_RUNTIMES = (
    ("CuPy", r"cupy(_cuda\d\dx)?", ("cudart", "nvrtc")),
    ("JAX", r"jax_cuda\d\d_plugin", ("cudart", "nvvm")),
    ("Numba", "numba_cuda", ("cudart", "nvrtc", "nvvm")),
)


def require(found: Requirement, python: Interpreter, disk: Disk) -> Requirement:
    if found.cuda:
        return found
    for name, pattern, components in _RUNTIMES:
        for package in (each for site in python.sites for each in installed(disk, site, pattern)):
            major = numbers(package.name) or _major_of_bindings(python, disk)
            if major:
                return replace(found, no_cuda=None, runtime=Runtime(name, major[0], components))
    return found


def _major_of_bindings(python: Interpreter, disk: Disk) -> tuple[int, ...]:
    """NVIDIA's Python bindings are numbered after their CUDA release."""
    bindings = [each for site in python.sites for each in installed(disk, site, "cuda_bindings")]
    return numbers(bindings[0].version)[:1] if bindings else ()
