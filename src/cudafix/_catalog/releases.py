"""What differs between CUDA's releases."""

from __future__ import annotations

from .._model.versions import Version

CONDA_COMPILER_MAJOR = 12  # Earlier compilers come as archives, and later ones as wheels.
FIRST_UNIFIED_ARM_MAJOR = 13  # From here on, Jetson runs the same toolkit as Arm servers.
FIRST_WHEEL_COMPILER_MAJOR = 13  # CUDA 12's "nvcc" wheel has no nvcc.
FIRST_SHARED_FOLDER_MAJOR = 13  # From here on, the wheels share nvidia/cuNN.
FIRST_STRICT_MAJOR = 13  # From here on, CCCL refuses an nvcc and runtime headers of different minors.
FIRST_SPLIT_CONDA_COMPILER = (12, 2)  # From here on, conda-forge packages nvvm and crt apart from nvcc.
FIRST_PINNED_WHEELS = (11, 8)  # From here on, the cuda-toolkit package names each release's wheels.
FIRST_TOOL_WHEELS = (13, 2)  # From here on, cuobjdump and nvdisasm have wheels.
FIRST_FAMILY_SUFFIX = (12, 9)  # From here on, nvcc knows architectures such as 10.0f.
NVRTC_WITHOUT_RUN_PATH = (13, 0)  # In its wheel.
DEFAULT_RELEASE = (13, 0)  # Where neither a consumer nor a driver names one.
USUAL_MINOR = {11: 8, 12: 8}  # Where only the major is known. For any other, 0.
# Drivers report this release, but it never had a toolkit, so the next one is fetched.
DRIVER_ONLY: dict[Version, Version] = {(12, 7): (12, 8)}
MINORS = {11: range(9), 12: range(10)}

# For a GPU's capability, the first nvcc that compiles for it.
FIRST_NVCC_FOR: dict[Version, Version] = {
    (10, 0): (12, 8),
    (10, 1): (12, 8),
    (10, 3): (12, 9),
    (12, 0): (12, 8),
    (12, 1): (12, 9),
}

# The releases that raised the highest gcc, for an nvcc that is not here yet to be asked.
MAX_GCC_SINCE = {(11, 0): 11, (12, 0): 12, (12, 4): 13, (12, 8): 14, (13, 0): 15, (13, 4): 16}
SAFEST_GCC = 12  # Every nvcc from 12.0 on takes it, and few systems' libstdc++ is older.

# The functions that CUDA declares and that glibc 2.41 and 2.42 came to declare too.
CLASHING_MATH = ("sinpi", "sinpif", "cospi", "cospif", "rsqrt", "rsqrtf")
