"""Which CUDA release is wanted where torch doesn't say, and what a package that runs no nvcc needs of it."""

from __future__ import annotations

import re
from dataclasses import replace

from .._catalog.components import BY_NAME
from .._catalog.releases import USUAL_MINOR
from .._model.decision import Option
from .._model.facts import Facts, Files
from .._model.fault import Fault
from .._model.requirement import Runtime


def with_release(facts: Facts) -> Facts:
    """Fills in the requirement's release from CuPy, JAX, Numba or NVIDIA's wheels, and its minor."""
    requirement, runtime = facts.requirement, facts.requirement.runtime
    with_headers = [major for major, files in facts.wheels.items() if files.runtime]
    if not requirement.cuda and (runtime or len(with_headers) == 1):
        major = runtime.major if runtime else with_headers[0]
        needs_toolkit = runtime and lacking(facts, runtime, None)
        if needs_toolkit or not _another_major_serves(facts, major):
            source = runtime.name if runtime else "the installed runtime"
            requirement = replace(requirement, cuda=(major,), cuda_from=f"{source}'s")
    if requirement.cuda and len(requirement.cuda) == 1:
        major = requirement.cuda[0]
        hints = (facts.wheels.get(major, Files()).runtime, facts.driver.cuda)
        usual = (major, USUAL_MINOR.get(major, 0))
        requirement = replace(requirement, cuda=next((h for h in hints if h and h[0] == major), usual))
    return replace(facts, requirement=requirement)


def lacking(facts: Facts, runtime: Runtime, best: Option | None) -> list[str]:
    """The components that it finds neither in the wheels, nor in the toolkit, nor through the loader."""
    wheels, toolkit = facts.wheels.get(runtime.major, Files()), best.files if best else Files()
    libraries = [*wheels.libraries, *toolkit.libraries, *facts.loadable]

    def is_there(name: str) -> bool:
        if name == "nvvm":  # It comes with any nvcc, and with the wheel that has crt/.
            return bool(best or wheels.crt or "libnvvm.so.4" in wheels.libraries)
        is_its_library = re.compile(rf"lib({BY_NAME[name].libraries})\.so\.{runtime.major}\b").match
        return any(map(is_its_library, libraries))

    return [name for name in runtime.components if not is_there(name)]


def runtime_faults(facts: Facts, runtime: Runtime, best: Option | None) -> list[Fault]:
    return [
        Fault(
            "cuda-lib-not-loadable",
            f"{runtime.name} finds no lib{name} for CUDA {runtime.major}",
            "library",
            name,
        )
        for name in lacking(facts, runtime, best)
    ]


def _another_major_serves(facts: Facts, major: int) -> bool:
    """Packages that have their libraries from wheels don't mind which toolkit other builds use."""
    in_use = facts.toolkit_behind.get("CUDA_HOME")
    if in_use and in_use.nvcc and not in_use.fault:
        return in_use.nvcc.version[0] != major
    majors = {each.nvcc.version[0] for each in facts.toolkits if each.nvcc and not each.fault}
    return bool(majors) and major not in majors
