"""A stand-in for torch.utils.cpp_extension, with the private functions that cudafix wraps.

Its "ninja" is whatever the test puts on PATH, and its "library" is a text file.
"""

import os
import subprocess
import time
import types

supported_arches = ["7.5", "8.0", "9.0"]
JIT_EXTENSION_VERSIONER = types.SimpleNamespace(entries={})


def _find_cuda_home():
    return os.environ.get("CUDA_HOME")


CUDA_HOME, CUDNN_HOME = _find_cuda_home(), os.environ.get("CUDNN_HOME")


class FileBaton:
    def __init__(self, lock_file_path):
        self.lock_file_path = lock_file_path

    def try_acquire(self):
        try:
            self.descriptor = os.open(self.lock_file_path, os.O_CREAT | os.O_EXCL)
            return True
        except FileExistsError:
            return False

    def wait(self):
        while os.path.exists(self.lock_file_path):
            time.sleep(0.05)

    def release(self):
        os.close(self.descriptor)
        os.remove(self.lock_file_path)


def load(name, sources=("k.cu",), flags=(), build_directory="build", verbose=False):
    os.makedirs(build_directory, exist_ok=True)
    return _jit_compile(name, list(sources), list(flags), build_directory, verbose)


def _jit_compile(name, sources, extra_cflags, build_directory, verbose, with_cuda=None):
    is_built = JIT_EXTENSION_VERSIONER.entries.get(name) == extra_cflags
    JIT_EXTENSION_VERSIONER.entries[name] = extra_cflags
    baton = FileBaton(f"{build_directory}/lock")
    if not baton.try_acquire():
        baton.wait()
        return _import_module_from_library(build_directory)
    try:
        if not is_built:
            _write_and_run(name, sources, extra_cflags, build_directory, verbose)
    finally:
        baton.release()
    return _import_module_from_library(build_directory)


def _write_and_run(name, sources, flags, build_directory, verbose):
    if any(source.endswith(".cu") for source in sources):
        flags = [_join_cuda_home("bin", "nvcc"), *flags, *_get_cuda_arch_flags()]
    with open(f"{build_directory}/build.ninja", "w") as file:
        file.write(" ".join(flags))
    _run_ninja_build(build_directory, verbose, f"Error building extension '{name}'")


def _join_cuda_home(*paths):
    if CUDA_HOME is None:
        raise OSError("CUDA_HOME environment variable is not set.")
    return os.path.join(CUDA_HOME, *paths)


def _get_cuda_arch_flags(cflags=None):
    archs = os.environ.get("TORCH_CUDA_ARCH_LIST", "").replace("+PTX", "").replace(";", " ").split()
    if not archs or set(archs) - set(supported_arches):
        raise ValueError(f"Unknown CUDA arch ({archs}) or GPU not supported")
    return [f"-gencode=arch=compute_{arch.replace('.', '')}" for arch in archs]


def _get_num_workers(verbose):
    return int(os.environ["MAX_JOBS"]) if "MAX_JOBS" in os.environ else None


def _run_ninja_build(build_directory, verbose, error_prefix):
    workers = _get_num_workers(verbose)
    command = ["ninja", "-v", *(["-j", str(workers)] if workers else [])]
    try:
        output = 1 if verbose else subprocess.PIPE
        subprocess.run(command, stdout=output, stderr=subprocess.STDOUT, cwd=build_directory, check=True)
    except subprocess.CalledProcessError as error:
        raise RuntimeError(f"{error_prefix}: {(error.output or b'').decode()}") from error


def _import_module_from_library(build_directory):
    with open(f"{build_directory}/ext.so") as library:
        return types.SimpleNamespace(text=library.read(), square_of_seven=lambda: -1)
