"""The problems of one package."""

from __future__ import annotations

from .._records import Problem
from .elf import Library
from .environment import Environment
from .fixes import fixes_for
from .gpus import absent_gpu_code
from .linking import Linking
from .metadata import Package
from .misfit import Misfit
from .names import component_of
from .usage import essential, links_torch, variant_groups

# Where a package's libraries have several troubles, mending the earlier often mends the later.
_ORDER = (
    *("torch-not-cuda-build", "torch-abi-mismatch", "cuda-lib-not-loadable"),
    *("libstdcxx-too-old", "no-matching-prebuilt", "torch-cuda-version-mismatch"),
)


def problems_of(package: Package, environment: Environment) -> list[Problem] | None:
    """None for a package that uses neither torch nor CUDA, or that is a part of CUDA itself."""
    if all(inner_path.startswith("nvidia/") for inner_path in package.libraries.values()):
        return None
    groups = variant_groups(package, environment)
    libraries = [library for group in groups for library in group]
    if not any(map(_uses_torch_or_cuda, libraries)):
        return None
    needed, linking = essential(package, libraries), Linking(package, libraries, environment)
    unloadable: list[Misfit] = []
    for group in groups:
        found = [linking.misfit(library) if library in needed else None for library in group]
        if all(found):
            unloadable += filter(None, found)
    misfits = [
        min(unloadable, key=lambda misfit: _ORDER.index(misfit.id), default=None),
        absent_gpu_code(package, libraries, needed, environment),
    ]
    name = f"{package.name} {package.version}".strip()
    return [
        Problem(
            each.id, f"{name} {each.summary}", each.evidence, "\n".join(fixes_for(package, each, environment))
        )
        for each in filter(None, misfits)
    ]


def why_unchecked(package: Package, environment: Environment) -> str:
    """What kept `problems_of` from judging all of the package, if anything did."""
    if any(path in environment.loader.unreadable for path in package.libraries):
        return "one of its libraries can't be read; if it fails to import, install it again"
    libraries = [library for group in variant_groups(package, environment) for library in group]
    if any(map(Linking(package, libraries, environment).lacks_torch, essential(package, libraries))):
        return f"it links torch, which {'is damaged' if environment.torch_package else 'is not installed'}"
    return ""


def _uses_torch_or_cuda(library: Library) -> bool:
    return links_torch(library) or bool(library.gpu_code) or any(map(component_of, library.needed))
