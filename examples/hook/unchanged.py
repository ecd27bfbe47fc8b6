"""A script that knows nothing of cudafix.

CUDAFIX=1 python unchanged.py
"""

import ctypes
import os
import tempfile

from torch.utils.cpp_extension import load

with tempfile.TemporaryDirectory() as folder:
    source = os.path.join(folder, "hello.cu")
    with open(source, "w") as file:
        file.write('extern "C" int nvcc_major() { return __CUDACC_VER_MAJOR__; }\n')
    load("hello", [source], build_directory=folder, is_python_module=False)
    print("Built with nvcc", ctypes.CDLL(os.path.join(folder, "hello.so")).nvcc_major())
