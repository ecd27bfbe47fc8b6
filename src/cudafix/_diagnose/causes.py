"""The table of causes: each id's summary, then its fixes where nothing is known of the machine.

The ids are public. Add more, and rename none.
"""

from __future__ import annotations

from .._records import Problem

INSTALL = "cudafix install"
USE_SETUP = "put `import cudafix; cudafix.setup()` first in the script, or use `cudafix run -- COMMAND`"
SETUP_FOR_MATH = USE_SETUP + ", which builds with a corrected private copy"
SETUP_FOR_LOCK = USE_SETUP + ", which clears a dead build's lock"
SETUP_FOR_FLAGS = USE_SETUP + ", which mends the flags"
SETUP_FIXES = (USE_SETUP, SETUP_FOR_FLAGS, SETUP_FOR_MATH, SETUP_FOR_LOCK)
REPORT = "report it, with the output of `cudafix doctor`"

# fmt: off
CAUSES: dict[str, tuple[str, ...]] = {
    "nvcc-missing": (
        "There is no CUDA compiler (nvcc)",
        INSTALL,
        "install the CUDA toolkit of the version in torch.version.cuda"),
    "cuda-home-wrong": ("CUDA_HOME is unset, or does not name the toolkit that fits torch", USE_SETUP),
    "cuda-home-malformed": (
        "CUDA_HOME is not one plain folder: it has a colon, a space or quotes",
        USE_SETUP,
        "set CUDA_HOME to one folder, with no space in its path"),
    "toolkit-incomplete": ("nvcc can't reach or run its own parts", USE_SETUP, INSTALL),
    "toolkit-parts-mismatch": (
        "The toolkit's parts come from different CUDA releases",
        INSTALL,
        "install nvcc, nvvm, crt, CCCL and the runtime from one release"),
    "torch-cuda-version-mismatch": (
        "nvcc's CUDA version does not fit torch's",
        INSTALL,
        "install the CUDA toolkit of the version in torch.version.cuda"),
    "torch-header-conflict": (
        "This nvcc fails inside this torch's own headers",
        INSTALL,
        "use the nvcc of the version in torch.version.cuda, or a newer torch"),
    "torch-not-cuda-build": (
        "torch is a CPU or ROCm build, which ignores CUDA_HOME",
        "install a CUDA build of torch: https://pytorch.org/get-started/locally/"),
    "cuda-lib-not-linkable": (
        "The linker can't find a CUDA library",
        USE_SETUP,
        "put the folder that has the libX.so link on LIBRARY_PATH (LD_LIBRARY_PATH doesn't help the linker)"),
    "libcuda-not-linkable": (
        "The linker can't find the driver library, libcuda.so",
        USE_SETUP,
        "put the toolkit's lib64/stubs on LIBRARY_PATH (never on LD_LIBRARY_PATH)"),
    "cuda-header-missing": ("A CUDA header is absent, or not where the compiler looks", INSTALL, USE_SETUP),
    "cccl-header-missing": ("The CCCL headers (Thrust, CUB, libcu++) can't be found", INSTALL, USE_SETUP),
    "cudnn-nccl-header-missing": (
        "The cuDNN or NCCL headers, which torch's wheels have, are not where the compiler looks",
        USE_SETUP),
    "python-headers-missing": (
        "Python's C headers are not installed",
        INSTALL,
        "install python3-dev (apt) or python3-devel (dnf) for this Python's version"),
    "system-dev-package-missing": (
        "A system library's development package is not installed",
        "install the -dev (apt) or -devel (dnf) package that has this file"),
    "ninja-unavailable": ("ninja is absent, off PATH or broken", INSTALL, "pip install ninja"),
    "cxx-missing": (
        "There is no working C++ compiler",
        INSTALL,
        "install gcc and g++ of one version, and point CC and CXX at them"),
    "msvc-not-found": (
        "Microsoft's C++ compiler (cl.exe) can't be found",
        "install Visual Studio Build Tools with the C++ workload, and build in its x64 Native Tools prompt"),
    "host-compiler-too-new": (
        "The C++ compiler is too new for this nvcc",
        INSTALL,
        "point CC and CXX at an older gcc and g++, or use a newer nvcc of the same CUDA major"),
    "host-compiler-too-old": (
        "The C++ compiler is too old for this torch",
        INSTALL,
        "point CC and CXX at a newer gcc and g++"),
    "cxx-standard-too-old": (
        "The project forces an older C++ standard than torch's headers need",
        "raise the project's -std=c++NN flags to the standard that the error names",
        SETUP_FOR_FLAGS,
        "use an older torch, one that this release of the project supports"),
    "hidden-template-kernel": (
        "CUDA 13 hides a template kernel from the other files that launch it",
        "add -static-global-template-stub=false to the project's nvcc flags",
        SETUP_FOR_FLAGS),
    "extension-not-built": (
        "The package was built without its CUDA kernels",
        "build it again under `cudafix run --arch LIST`, with pip's --no-cache-dir --force-reinstall"),
    "glibc-cuda-math-conflict": ("glibc 2.41 or later clashes with this CUDA's math header", SETUP_FOR_MATH),
    "unsupported-gpu-arch": (
        "A GPU architecture is too new or too old for this nvcc or torch",
        "too new: set TORCH_CUDA_ARCH_LIST to the highest one supported, with +PTX (as in 9.0+PTX)",
        "too old: drop it from the list, or use a torch and toolkit of an older CUDA"),
    "arch-list-empty": (
        "No GPU is visible and TORCH_CUDA_ARCH_LIST is not set",
        'set it for the GPUs that will run the code, as in TORCH_CUDA_ARCH_LIST="8.0;9.0+PTX"'),
    "no-kernel-image": (
        "The binary has no code for this GPU",
        "rebuild with this GPU's capability in TORCH_CUDA_ARCH_LIST",
        "if torch's own operators fail, install a torch that was built for this GPU"),
    "driver-too-old": (
        "The NVIDIA driver is too old for this CUDA version",
        "update the driver",
        "install a torch and toolkit no newer than the CUDA version that nvidia-smi shows"),
    "compiler-oom": (
        "A process, most likely the compiler, ran out of memory",
        "run fewer compilers at once: export MAX_JOBS=1"),
    "disk-full": (
        "The build folder or the temporary folder is full or can't be written",
        "free some space, or point TMPDIR and TORCH_EXTENSIONS_DIR at a writable folder with room"),
    "stale-lock": (
        "A killed build left its lock file, and later builds wait for it",
        "once no build is running, delete the file `lock` in the extension's build folder",
        SETUP_FOR_LOCK),
    "build-isolation": (
        "The installer's isolated build environment has no torch",
        "install torch first, then: cudafix run -- pip install --no-build-isolation PACKAGE"),
    "build-tool-missing": (
        "A Python package that the build needs is not installed",
        "pip install setuptools wheel, and any module named above (--no-build-isolation installs none)"),
    "torch-abi-mismatch": (
        "The extension was built for another torch",
        "rebuild it: pip install --force-reinstall --no-deps --no-cache-dir --no-build-isolation PACKAGE",
        "for a JIT extension, delete its folder under TORCH_EXTENSIONS_DIR or ~/.cache/torch_extensions"),
    "libstdcxx-too-old": (
        "The libstdc++ that Python loads is older than the compiler's",
        "update it (in conda: conda install -c conda-forge libstdcxx-ng)",
        "rebuild with an older g++, through CC and CXX"),
    "cuda-lib-shadowed": (
        "A foreign CUDA library hides the one that torch came with",
        USE_SETUP,
        "take the folder of the foreign copy off LD_LIBRARY_PATH"),
    "cuda-lib-not-loadable": (
        "A CUDA library can't be loaded at run time",
        USE_SETUP,
        "if the binary was built for another CUDA major than torch, rebuild it or get its matching build"),
    "stub-libcuda-loaded": (
        "A link-time stub was loaded in place of the NVIDIA driver",
        "take the stubs folder off LD_LIBRARY_PATH, and remove any libcuda.so.1 link in it"),
    "nvcc-too-old": (
        "This nvcc is too old for the project or the GPU",
        "use a newer nvcc of the same CUDA major"),
    "bundled-ptxas-too-old": (
        "Triton's or XLA's own ptxas does not know this GPU",
        "point TRITON_PTXAS_PATH at a newer ptxas, or upgrade the package"),
    "no-matching-prebuilt": (
        "There is no prebuilt binary for this Python, torch, CUDA or CPU",
        "build the package from source"),
    "package-version-skew": (
        "Two Python packages do not fit each other",
        "upgrade the older of the two, or pin the newer"),
    "driver-library-mismatch": (
        "The driver's library and its kernel module are of different versions",
        "reboot, or take the stray libcuda.so off LD_LIBRARY_PATH"),
    "wrong-gpu-backend": (
        "The build chose AMD's hipcc on a CUDA machine",
        "export TVM_FFI_GPU_BACKEND=cuda"),
    "host-compiler-wrong-arch": (
        "The C++ compiler builds for another kind of CPU",
        "point CC and CXX at this machine's own gcc and g++"),
    "msvc-cuda-integration-missing": (
        "CUDA's Visual Studio integration is not installed",
        "set CMAKE_GENERATOR=Ninja"),
    "ninja-file-malformed": (
        "A path or flag has a character that torch doesn't escape for ninja, such as $ or :",
        "move the sources to a path without it; in a flag, write $ as $$"),
    "source-error": (
        "The project's own code or checkout has an error",
        "fix the first error above, or use a release of the project that supports this torch"),
    "unknown": (
        "The cause is unknown to cudafix",
        "start from the error above",
        "if no compiler error shows, it came earlier or in another rank: build again with CUDAFIX=1"),
    "install-failed": ("cudafix could not download the missing parts", "mend the above, then run it again"),
    "cudafix-home-unusable": (
        "cudafix has no folder in which to assemble a toolkit",
        "set CUDAFIX_HOME to a writable folder of your own, with free room and no space in its path"),
    "cudafix-fault": ("cudafix itself failed", REPORT),
    "cudafix-off": ("cudafix is turned off", "unset CUDAFIX"),
    "unsupported-platform": ("cudafix changes nothing outside Linux", "set CUDA_HOME yourself, or use WSL"),
}
# fmt: on


def generic_problem(cause: str, evidence: str) -> Problem:
    summary, *fixes = CAUSES[cause]
    return Problem(cause, summary, evidence, "\n".join(fixes))
