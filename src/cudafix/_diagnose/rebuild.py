"""The command that compiles a package again, for the torch that is installed."""

from __future__ import annotations

import re
import shlex

ANY_PACKAGE = "PACKAGE"  # Stands in where a log doesn't name the package.

# These projects' setup.py downloads a wheel of their own, or skips the kernels, unless told not to.
_FORCE_BUILD = {
    "flash-attn": "FLASH_ATTENTION_FORCE_BUILD=TRUE",
    "flash-attn-3": "FLASH_ATTENTION_FORCE_BUILD=TRUE",
    "mamba-ssm": "MAMBA_FORCE_BUILD=TRUE",
    "causal-conv1d": "CAUSAL_CONV1D_FORCE_BUILD=TRUE",
    "transformer-engine-torch": "NVTE_PYTORCH_FORCE_BUILD=TRUE",
}
# PyPI has no source of these. Each release is built for one torch.
RELEASED_WITH_TORCH = ("torchvision", "torchaudio", "torchtext", "torchcodec")

_FLAGS = {
    "pip": "--force-reinstall --no-deps --no-cache-dir --no-build-isolation",
    "uv": "--reinstall --no-deps --no-cache --no-build-isolation",
}


def rebuild_command(
    package: str,
    version: str = "",
    *,
    source: str = "",
    installer: str = "pip",
    python: str = "",
    archs: str = "",
    windows: bool = False,
) -> str:
    """One shell line that gets past the installer's cache, the index's wheels and the project's own download.

    `source` is the folder or URL of a package that came from no index. `installer` is "pip" or "uv".
    `archs` is a list for `cudafix run --arch`. With `windows`, the line is for cmd.exe.
    """
    # Spelled out, since a build under pip's isolation can't import `packaging`.
    name = package if package == ANY_PACKAGE else re.sub(r"[-_.]+", "-", package).lower()
    public_version = version.partition("+")[0]  # No source release has a local part such as +cu128.
    requirement = source or (f"{name}=={public_version}" if version else name)
    if installer == "uv":
        words = ["uv", "pip", "install", *(["--python", python] if python else [])]
    else:
        words = [*([python, "-m"] if python else []), "pip", "install"]
    words += [*_FLAGS[installer].split(), "--no-binary", name, requirement]
    settings = [_FORCE_BUILD[name]] if name in _FORCE_BUILD else []
    if windows:
        settings += ["DISTUTILS_USE_SDK=1", *([f"TORCH_CUDA_ARCH_LIST={archs}"] if archs else [])]
        command = " ".join(word if shlex.quote(word) == word else f'"{word}"' for word in words)
        return " && ".join([*(f'set "{setting}"' for setting in settings), command])
    run = ["cudafix", "run", *(["--arch", archs] if archs else []), "--"]
    return " ".join([*settings, shlex.join([*run, *words])])
