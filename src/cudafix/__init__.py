"""Makes PyTorch CUDA extensions build, and names the cause when they don't."""

from ._api import explain, resolve, setup, undo
from ._public import BuildError, Candidate, Problem, Result, SetupError, __version__

__all__ = [
    "BuildError",
    "Candidate",
    "Problem",
    "Result",
    "SetupError",
    "__version__",
    "explain",
    "resolve",
    "setup",
    "undo",
]
