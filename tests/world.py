"""A made-up machine for child processes. Its CUDA is release 42.1, so no real toolkit can fit it."""

import json
import os
import subprocess
import sys
from pathlib import Path

import elftools
import filelock
import packaging
import uv
import webencodings

SOURCE = Path(__file__).parent.parent / "src"
CRT = "#if __GNUC__ > 99\n#error\n#endif\n"
CPP_EXTENSION = (Path(__file__).parent / "fake_torch.py").read_text()


def write(root, files):
    for name, text in files.items():
        path = Path(root, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        if text.startswith("#!"):
            path.chmod(0o755)


def compiler_files(release, cicc=None):
    version = f"echo 'Cuda compilation tools, release {release}, V{release}.1'"
    archs = "printf 'compute_75\\ncompute_80\\ncompute_90\\n'"
    return {
        "bin/nvcc": f'#!/bin/sh\ncase "$1" in --version) {version};; --list-gpu-arch) {archs};; esac\n',
        "bin/nvcc.profile": "",
        "bin/ptxas": f"#!/bin/sh\n{version}\n",
        "bin/cudafe++": "#!/bin/sh\n",
        "bin/fatbinary": "#!/bin/sh\n",
        "nvvm/bin/cicc": f"#!/bin/sh\necho '// release {cicc or release}, V' > \"$5\"\n",
        "nvvm/libdevice/libdevice.10.bc": "",
        "include/crt/host_config.h": CRT,
    }


def runtime_files(release, lib="lib"):
    major, minor = map(int, release.split("."))
    headers = ("cuda_runtime.h", "cublas_v2.h", "cusparse.h", "cusolverDn.h")
    return {
        **{f"include/{name}": "" for name in headers},
        "include/cuda_runtime_api.h": f"#define CUDART_VERSION {major * 1000 + minor * 10}\n",
        f"{lib}/libcudart.so.{major}": "",
    }


CCCL_FILES = {"include/thrust/version.h": "", "include/nv/target": ""}


def toolkit_files(release):
    return {
        **compiler_files(release),
        **runtime_files(release, "lib64"),
        **CCCL_FILES,
        "lib64/libcudart.so": "",
    }


class World:
    def __init__(self, folder):
        self.folder, self.site, self.store = folder, folder / "site", folder / "home/.cache/cudafix"
        self.executable = sys.executable
        self.wheels = self.site / "nvidia/cu42"
        self.set_torch("cuda: Optional[str] = '42.1'")
        write(self.site / "torch", {"__init__.py": "", "utils/cpp_extension.py": CPP_EXTENSION})
        write(self.wheels, runtime_files("42.1"))
        write(folder, {"home/.profile": ""})
        self.set_ninja("")
        self.env = {
            "HOME": str(folder / "home"),
            "PATH": f"{folder}/bin:/usr/bin:/bin",
            "PYTHONPATH": f"{self.site}:{SOURCE}",
            "PYTHONPYCACHEPREFIX": str(folder.parent / "bytecode"),
            "LANG": "C.UTF-8",
        }

    def set_torch(self, lines):
        start = "from typing import Optional\n__version__ = '2.99.0'"
        write(self.site, {"torch/version.py": f"{start}\n{lines}\n"})

    def set_ninja(self, commands):
        """It notes each run in `runs`, runs the commands, and then "builds" by copying build.ninja."""
        lines = ["#!/bin/sh", '[ "$1" = --version ] && exec echo 1.11.1', f'echo "$@" >> {self.folder}/runs']
        write(self.folder, {"bin/ninja": "\n".join([*lines, commands, "cp build.ninja ext.so\n"])})

    def with_compiler(self):
        write(self.wheels, {**compiler_files("42.1"), **CCCL_FILES})
        return self

    def use_index(self, server):
        self.env.update(PIP_CONFIG_FILE=os.devnull, PIP_INDEX_URL=f"{server.url}/simple")

    def use_venv(self, installer):
        """From now on, Python is that of a venv with no pip. With "uv", it looks as if uv had made it."""
        venv = self.folder / "venv"
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
        self.executable = venv / "bin/python"
        for dependency in (packaging, filelock, elftools, webencodings):
            (self.site / dependency.__name__).symlink_to(dependency.__path__[0])
        if installer == "uv":
            (self.folder / "bin/uv").symlink_to(uv.find_uv_bin())
            with open(venv / "pyvenv.cfg", "a") as settings:
                settings.write("uv = 0.9\n")

    def environment(self, **env):
        return {name: os.fspath(value) for name, value in {**self.env, **env}.items() if value is not None}

    def run(self, *words, given="", **env):
        options = {"capture_output": True, "text": True, "errors": "surrogateescape", "timeout": 120}
        return subprocess.run(words, env=self.environment(**env), cwd=self.folder, input=given, **options)

    def cudafix(self, *words, **env):
        return self.run(self.executable, "-m", "cudafix", *words, **env)

    def python(self, code, **env):
        """Runs code that leaves its findings in `out`. Returns them, and what was said on stderr."""
        script = f"import cudafix, json, os, sys\n{code}\nprint(json.dumps(out))"
        done = self.run(self.executable, "-c", script, **env)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout), done.stderr
