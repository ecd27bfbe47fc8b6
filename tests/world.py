"""A made-up machine for child processes. Its CUDA is release 42.1, so no real toolkit can fit it."""

import json
import os
import subprocess
import sys
from pathlib import Path

SOURCE = Path(__file__).parent.parent / "src"
CRT = "#if __GNUC__ > 99\n#error\n#endif\n"
CPP_EXTENSION = """
import os, types
CUDA_HOME = CUDNN_HOME = None
def _find_cuda_home(): return os.environ.get("CUDA_HOME")
CUDA_HOME, CUDNN_HOME = _find_cuda_home(), os.environ.get("CUDNN_HOME")
supported_arches = ['7.5', '8.0', '9.0']
def load(*args, **options): return types.SimpleNamespace(square_of_seven=lambda: -1)
"""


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
        self.wheels = self.site / "nvidia/cu42"
        self.set_torch("cuda: Optional[str] = '42.1'")
        write(self.site / "torch", {"__init__.py": "", "utils/cpp_extension.py": CPP_EXTENSION})
        write(self.wheels, runtime_files("42.1"))
        write(folder, {"bin/ninja": "#!/bin/sh\necho 1.11.1\n", "home/.profile": ""})
        self.env = {
            "HOME": str(folder / "home"),
            "PATH": f"{folder}/bin:/usr/bin:/bin",
            "PYTHONPATH": f"{self.site}:{SOURCE}",
            "PYTHONPYCACHEPREFIX": str(folder.parent / "bytecode"),
            "LANG": "C.UTF-8",
        }

    def set_torch(self, lines):
        write(self.site, {"torch/version.py": f"__version__ = '2.99.0'\n{lines}\n"})

    def with_compiler(self):
        write(self.wheels, {**compiler_files("42.1"), **CCCL_FILES})
        return self

    def environment(self, **env):
        return {name: os.fspath(value) for name, value in {**self.env, **env}.items() if value is not None}

    def run(self, *words, given="", **env):
        options = {"capture_output": True, "text": True, "errors": "surrogateescape", "timeout": 120}
        return subprocess.run(words, env=self.environment(**env), cwd=self.folder, input=given, **options)

    def cudafix(self, *words, **env):
        return self.run(sys.executable, "-m", "cudafix", *words, **env)

    def python(self, code, **env):
        """Runs code that leaves its findings in `out`. Returns them, and what was said on stderr."""
        script = f"import cudafix, json, os, sys\n{code}\nprint(json.dumps(out))"
        done = self.run(sys.executable, "-c", script, **env)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout), done.stderr
