"""What differs between CUDA's releases."""

FIRST_DOWNLOADABLE_MAJOR = 12  # Neither PyPI nor conda-forge has an nvcc 11.
FIRST_WHEEL_COMPILER_MAJOR = 13  # CUDA 12's "nvcc" wheel has no nvcc.
FIRST_SHARED_FOLDER_MAJOR = 13  # From here on, the wheels share nvidia/cuNN.
FIRST_STRICT_MAJOR = 13  # From here on, CCCL refuses an nvcc and runtime headers of different minors.
FIRST_SPLIT_CONDA_COMPILER = (12, 2)  # From here on, conda-forge packages nvvm and crt apart from nvcc.
FIRST_FAMILY_SUFFIX = (12, 9)  # From here on, nvcc knows architectures such as 10.0f.
DEFAULT_RELEASE = (13, 0)  # Where neither a consumer nor a driver names one.
USUAL_MINOR = {11: 8, 12: 8}  # Where only the major is known. For any other, 0.
MINORS = {11: range(9), 12: range(10)}

# The releases that raised the highest gcc, for an nvcc that is not here yet to be asked.
MAX_GCC_SINCE = {(12, 0): 12, (12, 4): 13, (12, 8): 14, (13, 0): 15, (13, 4): 16}
SAFEST_GCC = 12  # Every nvcc from 12.0 on takes it, and few systems' libstdc++ is older.

# The functions that CUDA declares and that glibc 2.41 and 2.42 came to declare too.
CLASHING_MATH = ("sinpi", "sinpif", "cospi", "cospif", "rsqrt", "rsqrtf")
