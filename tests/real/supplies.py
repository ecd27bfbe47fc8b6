"""Real torch, nvcc and other parts for the tests. Each is downloaded once, outside the checkout."""

import functools
import glob
import os
import shutil
import subprocess
from pathlib import Path

import filelock

CACHE = Path(os.environ.get("CUDAFIX_TEST_CACHE", "/var/cache/cudafix-tests"))
_CUDA_13 = ["nvidia-cuda-nvcc==13.0.88", "nvidia-cuda-crt==13.0.88", "nvidia-nvvm==13.0.88"]
_WHEELS = {
    "cu13-compiler": [*_CUDA_13, "nvidia-cuda-cccl==13.0.85", "nvidia-cuda-profiler-api==13.0.85"],
    # What an unpinned `pip install nvidia-cuda-nvcc nvidia-cuda-cccl` gives.
    "cu13-skewed": [f"{name.partition('=')[0]}==13.5.*" for name in _CUDA_13] + ["nvidia-cuda-cccl"],
    "cu13-runtime": ["nvidia-cuda-runtime==13.0.96"],
    "cu12-extra": ["nvidia-cuda-nvcc-cu12==12.8.*"],
    "old-nvjitlink": ["nvidia-nvjitlink-cu12==12.0.*"],
    "cu12-headers": [f"nvidia-{name}-cu12" for name in ("cuda-runtime", "cuda-profiler-api", "nvml-dev")],
    "dependencies": ["packaging", "filelock"],
    # What cudafix needs besides those two, which torch's environments have. These also run on Python 3.8.
    "other-dependencies": ["pyelftools==0.32", "webencodings==0.5.1"],
    "ninja": ["ninja"],
    "tvm-ffi": ["apache-tvm-ffi==0.1.12", "typing-extensions"],
    "tilelang": [
        *("tilelang==0.1.16", "torch-c-dlpack-ext", "cloudpickle", "ml-dtypes", "psutil", "tqdm"),
        "z3-solver<4.15.5",
    ],
    "flashinfer": ["flashinfer-python==0.6.6", "click", "einops", "nvidia-ml-py", "tabulate", "tqdm"],
    "requests": ["requests", "urllib3", "idna", "certifi", "charset-normalizer"],
    # Prebuilt wheels, each for one torch.
    "prebuilt-2.14.1": ["torchvision==0.29.1", "pillow", "bitsandbytes", "torchao", "torchcodec"],
    "prebuilt-2.9.1": ["torchvision==0.24.1", "pillow", "torchaudio==2.9.1", "xformers==0.0.33.post2"],
    "prebuilt-2.2.0": ["torchvision==0.17.0", "pillow", "torchaudio==2.2.0"],
    "other-gpu-packages": ["onnxruntime-gpu==1.23.2", "ctranslate2", "jax-cuda12-plugin", "jax-cuda12-pjrt"],
    "numba": ["numba==0.68.1", "llvmlite"],
    "transformer-engine": ["transformer-engine==2.12.0", "transformer-engine-cu13==2.12.0"],
    "uv": ["uv", "wheel"],
}
_CONDA = {
    "conda-12.8": ["cuda-nvcc=12.8", "gxx_linux-64=12"],
    "conda-ccache": ["ccache"],
    "conda-nvcc13": ["cuda-nvcc-tools=13.0"],
    "conda-free-threaded": ["python-freethreading=3.13"],
    "conda-torch": ["pytorch=2.10.0=cuda*", "packaging", "filelock"],
    **{f"conda-gcc{major}": [f"gxx={major}"] for major in (9, 10, 13, 14, 15)},
    **{f"nvcc-12.{minor}": [f"cuda-nvcc-impl=12.{minor}", f"cuda-version=12.{minor}"] for minor in range(10)},
}
_DEBIAN_CUDA = ["nvidia-cuda-toolkit", "nvidia-cuda-dev", "libcudart11.0"]
_DEBIAN_CCCL = ["libthrust-dev", "libcub-dev", "libcu++-dev"]


def run(*command, **options):
    env = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    subprocess.run([str(word) for word in command], check=True, env=env, **options)


def python(version):
    root = os.environ.get("PYENV_ROOT", os.path.expanduser("~/.pyenv"))
    found = glob.glob(f"{root}/versions/{version}.*/bin/python") or [shutil.which(f"python{version}")]
    assert found[0], f"these tests need Python {version}"
    return found[0]


def python_for(torch):
    return "3.8" if torch.startswith("1.") else "3.11"


@functools.lru_cache(None)
def supply(name):
    """The folder of a named supply."""
    CACHE.mkdir(parents=True, exist_ok=True)
    with filelock.FileLock(CACHE / f"{name}.lock"):  # Tests can run side by side.
        return _made(name)


def _made(name):
    folder = CACHE / name
    if not (folder / ".ready").exists():
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        if name in _WHEELS:
            _pip_target(folder, _WHEELS[name])
        elif name in _CONDA:
            folder.rmdir()
            create = ("env", "CONDA_OVERRIDE_CUDA=12.9", "micromamba", "create", "-qy", "-p", folder)
            run(*create, "-c", "conda-forge", *_CONDA[name])
        elif name.startswith("nvcc-13."):
            _system_13(folder, [f"cuda-toolkit[nvcc,crt,nvvm,cccl,cudart]=={name[5:]}.*"], flags=())
        elif name.startswith("torch-"):
            _torch(folder, name[6:])
        else:
            _MAKERS[name](folder)
        (folder / ".ready").touch()
    return folder


def _pip_target(folder, requirements, flags=("--no-deps",)):
    run(python("3.11"), "-m", "pip", "install", "-qq", *flags, "--target", folder, *requirements)


def _torch(folder, version):
    run(python(python_for(version)), "-m", "venv", folder)
    numpy = "numpy<2" if version < "2.3" and not version.startswith("2.1") else "numpy"
    needs = [f"torch=={version}", numpy, "packaging", "filelock"]
    run(folder / "bin/pip", "install", "-qq", "--no-compile", "--no-cache-dir", *needs)
    run(folder / "bin/python", "-c", "import torch.utils.cpp_extension")  # Compiles only what is used.


def _system_13(folder, wheels=(*_WHEELS["cu13-compiler"], "nvidia-cuda-runtime==13.0.96"), **options):
    """A whole toolkit in the layout of NVIDIA's installer."""
    _pip_target(folder / "wheels", wheels, **options)
    for part in (folder / "wheels/nvidia/cu13").iterdir():
        part.rename(folder / part.name)
    shutil.rmtree(folder / "wheels")
    (folder / "lib64").symlink_to("lib")
    (folder / "lib/libcudart.so").symlink_to("libcudart.so.13")


def _system_12_8(folder):
    """The same for CUDA 12.8, with NVRTC and nvJitLink under their full versions."""
    conda, target = supply("conda-12.8"), folder / "targets/x86_64-linux"
    (folder / "bin").mkdir()
    tools = ("nvcc", "nvcc.profile", "ptxas", "cudafe++", "fatbinary", "nvlink", "crt")
    run("cp", "-al", *(conda / "bin" / name for name in tools), folder / "bin")
    run("cp", "-al", conda / "nvvm", conda / "targets", folder)
    (folder / "include").symlink_to(target / "include")
    (folder / "lib64").symlink_to(target / "lib")
    _pip_target(folder / "wheels", ["nvidia-cuda-nvrtc-cu12==12.8.93", "nvidia-nvjitlink-cu12==12.8.93"])
    for path in (*folder.glob("wheels/nvidia/*/include/*.h"), *folder.glob("wheels/nvidia/*/lib/lib*")):
        path.rename(target / path.parent.name / path.name)
    for name in ("libnvrtc.so", "libnvJitLink.so"):
        (target / f"lib/{name}.12").rename(target / f"lib/{name}.12.8.93")
        for link in (name, f"{name}.12"):
            (target / "lib" / link).symlink_to(f"{name}.12.8.93")
    shutil.rmtree(folder / "wheels")


def _apt_extract(folder, source, packages):
    apt = folder / "apt"
    (apt / "lists/partial").mkdir(parents=True)
    key = "[signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]"
    (apt / "sources.list").write_text(f"deb {key} http://deb.debian.org/debian {source}\n")
    options = [f"-oDir::Etc::SourceList={apt}/sources.list", "-oDir::Etc::SourceParts=-"]
    options += [f"-oDir::State::Lists={apt}/lists", f"-oDir::Cache={apt}", "-oAPT::Sandbox::User=root", "-qq"]
    run("apt-get", *options, "update")
    run("apt-get", *options, "download", *packages, cwd=apt)
    for package in apt.glob("*.deb"):
        run("dpkg", "-x", package, folder)
    shutil.rmtree(apt)


def _debian_11(folder):
    _apt_extract(folder, "bookworm main non-free", _DEBIAN_CUDA + _DEBIAN_CCCL)
    for archive in folder.glob("usr/lib/*/libcu[bfrs]*_static*.a"):  # Gigabytes that no test links.
        archive.unlink()


def _debian_ccache(folder):
    _apt_extract(folder / "root", "bookworm main", ["ccache", "libhiredis0.14"])
    libraries = next(folder.glob("root/usr/lib/*-linux-gnu"))
    (folder / "bin").mkdir()
    (folder / "bin/ccache").write_text(
        f'#!/bin/sh\nLD_LIBRARY_PATH={libraries} exec {folder}/root/usr/bin/ccache "$@"\n'
    )
    (folder / "bin/ccache").chmod(0o755)


def _prefix_11(folder):
    """Debian's nvcc 11.8, laid out as a conda prefix is: with lib and no lib64."""
    debian = supply("debian-11.8") / "usr"
    own = debian / "lib/nvidia-cuda-toolkit"
    for name in ("bin", "lib", "nvvm/bin"):
        (folder / name).mkdir(parents=True)
    tools = [debian / "bin" / name for name in ("cudafe++", "ptxas", "fatbinary", "nvlink")]
    run("cp", "-al", *tools, own / "bin/nvcc", own / "bin/crt", folder / "bin")
    run("cp", "-al", own / "bin/cicc", folder / "nvvm/bin")
    run("cp", "-al", own / "libdevice", folder / "nvvm")
    run("cp", "-al", debian / "include", folder)
    run("cp", "-al", *debian.glob("lib/*/libcudart*"), folder / "lib")
    (folder / "bin/nvcc.profile").write_text(
        "TOP = $(_HERE_)/..\nNVVMIR_LIBRARY_DIR = $(TOP)/nvvm/libdevice\n"
        'PATH += $(TOP)/nvvm/bin:$(_HERE_):\nINCLUDES += "-I$(TOP)/include"\n'
    )


_MAKERS = {
    "system-13.0": _system_13,
    "system-12.8": _system_12_8,
    "cupy": lambda folder: _pip_target(folder, ["cupy-cuda12x==14.*"], flags=()),
    "cupy-13": lambda folder: _pip_target(folder, ["cupy-cuda13x==14.*"], flags=()),
    "jupyter": lambda folder: _pip_target(folder, ["ipykernel"], flags=()),
    "ray": lambda folder: _pip_target(folder, ["ray"], flags=()),
    "debian-11.8": _debian_11,
    "prefix-11.8": _prefix_11,
    "debian-ccache": _debian_ccache,
    "glibc-2.41": lambda folder: _apt_extract(folder, "trixie main", ["libc6-dev"]),
}
