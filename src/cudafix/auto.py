"""Importing this module makes `cudafix.setup()` run just before torch is imported."""

from . import _ImportWatcher
from . import setup as _setup
from ._errors import SetupError as _SetupError


def _before_torch(_module: object) -> None:
    try:
        _setup()
    except _SetupError as error:  # An unusable CUDAFIX_CUDA_HOME must not break `import torch`.
        from ._voice import warn

        warn(str(error))


_ImportWatcher("torch", _before_torch, before=True).start()
