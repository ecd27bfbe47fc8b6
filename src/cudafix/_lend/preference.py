"""Inside a build by `uv sync`: whether the lent torch may be used, though the build has installed its own.

Where presync.py steps aside, a project that declares torch gets the newest. This runs in that
build, which has neither `packaging` nor, before Python 3.11, a TOML reader.
"""

from __future__ import annotations

import glob
import operator
import re
import sys
from pathlib import Path

from .._model.versions import numbers
from .._probe.reading import read

_BUILD_REQUIREMENTS = re.compile(
    r"""(?ms)^\[build-system\].*?^requires\s*=\s*\[((?:".*?"|'.*?'|[^]"'])*)\]"""
)
_TORCH = re.compile(r"""["']torch(?![\w.-])([^;"']*)""")
_NEEDS_TORCH = re.compile(r"(?m)^Requires-Dist: torch(?![\w.-])(?!.*extra ==)")
_BOUNDS = {">=": operator.ge, ">": operator.gt, "<": operator.lt, "<=": operator.le}


def may_use_lent_torch(version: str, lock_file: str) -> bool:
    """uv has brought its lock up to date by the time that it builds a wheel."""
    # A build starts in its project's folder. Its children may not, so they find the answer in a file.
    answer, lock = Path(sys.prefix, "cudafix-uses-lent-torch"), read(lock_file)
    stays = bool(lock) and not locks_another(lock, "torch", version)
    if stays and project_accepts(read("pyproject.toml"), version) and not _has_dependents(sys.prefix):
        answer.touch()
    return stays and answer.exists()


def locks_another(lock: str, package: str, version: str) -> bool:
    locked = re.findall(rf'name = "{package}"\nversion = "(.*)"', lock)
    return bool(locked) and version not in locked


def project_accepts(pyproject: str, version: str) -> bool:
    """Only plain bounds are read. Any other way to name a torch is taken for a pin."""
    requirements = _BUILD_REQUIREMENTS.search(pyproject)
    specifiers = _TORCH.findall(requirements[1]) if requirements else []
    clauses = re.findall(r"[^,]+", ",".join(specifiers).replace(" ", ""))
    return bool(specifiers) and all(_holds(clause, version) for clause in clauses)


def _holds(clause: str, version: str) -> bool:
    bound = re.fullmatch(r"([<>]=?)([\d.]+)", clause)
    if bound is None:
        return False
    ours, theirs = ((*numbers(text), 0, 0)[:3] for text in (version, bound[2]))
    return bool(_BOUNDS[bound[1]](ours, theirs))


def _has_dependents(prefix: str) -> bool:
    """Another build requirement, such as torchvision, may load only with the torch that came with it."""
    described = glob.glob(f"{glob.escape(prefix)}/lib/*/site-packages/*.dist-info/METADATA")
    return any(_NEEDS_TORCH.search(read(path)) for path in described)
