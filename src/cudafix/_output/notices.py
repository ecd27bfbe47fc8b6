"""What cudafix says inside a user's process."""

from __future__ import annotations

import os
import sys
import warnings

_LOCAL_RANK_VARIABLES = ("LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "SLURM_LOCALID")


def speaks_for_node() -> bool:
    """Whether this is the one rank of its node that says what every rank would say."""
    ranks = (os.environ[name] for name in _LOCAL_RANK_VARIABLES if name in os.environ)
    rank = next(ranks, "0")
    return not rank.isdigit() or int(rank) == 0


def say(text: str) -> None:
    try:
        sys.stderr.write(f"cudafix: {text}\n")
        sys.stderr.flush()
    except (AttributeError, OSError, ValueError):
        pass  # A daemon may have no usable stderr.


def warn(text: str) -> None:
    try:
        warnings.warn_explicit(text, RuntimeWarning, "cudafix", 0, module="cudafix")
    except RuntimeWarning:  # Under `-W error` it must still not stop training.
        say(text)
