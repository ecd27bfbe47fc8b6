"""What tvm-ffi requires where there is no torch, whose needs include these."""

from __future__ import annotations

from ..._model.interpreter import Interpreter
from ..._model.requirement import Requirement
from ..._probe.disk import Disk
from ..._probe.distributions import installed


def require(found: Requirement, python: Interpreter, disk: Disk) -> Requirement:
    if found.consumer:
        return found
    packages = [each for site in python.sites for each in installed(disk, site, "apache_tvm_ffi")]
    return Requirement("tvm-ffi", packages[0].version, tools=("nvcc", "ninja")) if packages else found
