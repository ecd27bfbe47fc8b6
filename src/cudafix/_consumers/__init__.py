"""The packages that use CUDA: what each requires, and how to attach to its builds."""

# The modules here that have a `require` function. Each adds to what those before it have found.
DETECTORS = ("torch.detect", "runtimes")

# Each module that runs a consumer's builds, and the module here that attaches to it.
BUILD_MODULES = {"torch.utils.cpp_extension": "torch.attach"}

# The start-up hook fires just before the first of these is imported.
PACKAGES = ("torch",)
