"""The packages that build with CUDA. Each has a folder here, with `detect.py` and `attach.py`."""

# Each consumer's package, whose import fires the start-up hook, and the module that runs its builds.
BUILD_MODULES = {"torch": "torch.utils.cpp_extension"}
