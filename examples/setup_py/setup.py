"""A project that knows nothing of cudafix.

cudafix run -- pip install .
python -c "import torch, cuda_versions; print(cuda_versions.cusolver())"
"""

from setuptools import setup
from torch.utils.cpp_extension import BuildExtension, CUDAExtension

setup(
    name="cuda-versions",
    version="1.0",
    ext_modules=[CUDAExtension("cuda_versions", ["cuda_versions.cu"], libraries=["cusolver"])],
    cmdclass={"build_ext": BuildExtension},
)
