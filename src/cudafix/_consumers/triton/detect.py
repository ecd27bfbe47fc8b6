"""Which GPUs Triton's own ptxas knows."""

from __future__ import annotations

import re
from dataclasses import replace

from ..._model.interpreter import Interpreter
from ..._model.requirement import Assembler, Requirement
from ..._probe.disk import Disk

# Each file, the variable that replaces it, and the first GPU that it is for.
_PROGRAMS = (
    ("ptxas", "TRITON_PTXAS_PATH", (0, 0)),
    ("ptxas-blackwell", "TRITON_PTXAS_BLACKWELL_PATH", (10, 0)),
)


def require(found: Requirement, python: Interpreter, disk: Disk) -> Requirement:
    folders = [f"{site}/triton/backends/nvidia/bin" for site in python.sites]
    assemblers = []
    for name, variable, first_gpu in () if found.no_cuda else _PROGRAMS:
        for program in disk.which(name, folders)[:1]:
            numbers = re.findall(r"\bsm_(\d+)", disk.run([program, "--help"], {})[1])
            archs = tuple(sorted({divmod(int(number), 10) for number in numbers}))
            assemblers.append(Assembler(variable, first_gpu, archs))
    return replace(found, assemblers=tuple(assemblers))
