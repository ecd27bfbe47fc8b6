"""`cudafix run --cache`, with real pip, uv, torch and ccache."""

import re
import shutil
import tarfile

import pytest

from real import supplies
from world import write

pytestmark = pytest.mark.real

PROJECT = {
    "pyproject.toml": '[build-system]\nrequires = ["setuptools", "wheel", "pybind11==2.13.6"]\n',
    "setup.py": """
import os, pybind11, setuptools
from torch.utils.cpp_extension import BuildExtension, CUDAExtension
here, flags = os.path.dirname(os.path.abspath(__file__)), os.environ.get("FLAGS", "").split()
extension = CUDAExtension("ext", ["host.cpp", "kernel.cu", "last.cpp"], extra_compile_args=flags,
                          include_dirs=[here + "/include", pybind11.get_include() + "/pybind11/detail"])
builder = BuildExtension.with_options(use_ninja=os.environ.get("NINJA") != "0")
setuptools.setup(name="ext", version="1", packages=[], ext_modules=[extension],
                 cmdclass={"build_ext": builder})
""",
    "include/base.h": "#ifndef EXTRA\n#define EXTRA 0\n#endif\n",
    # common.h comes from the build's own environment.
    "host.cpp": '#include "common.h"\n#include <base.h>\n#include <c10/macros/cmake_macros.h>\n'
    'extern "C" int host() { return PYBIND11_VERSION_MAJOR + EXTRA; }\n',
    "kernel.cu": "#include <base.h>\n__global__ void fill(int *x) { *x = 1; }\n"
    '#ifndef __CUDA_ARCH__\nextern "C" int kernel() { return 10 + EXTRA; }\n#endif\n',
    "last.cpp": "#include <stop.h>\n",
}
SHOW = """
import ctypes, importlib.util, torch
ext = ctypes.CDLL(importlib.util.find_spec("ext").origin)
print(ext.host(), ext.kernel())
"""


class Installs:
    def __init__(self, m, installer="pip"):
        self.m, self.installer = m, installer
        m.env.update(CCACHE_LOGFILE=m.home / "ccache.log", MAX_JOBS="1", CPATH=m.home / "headers")
        # Tests that run beside this one hard-link the same headers, which moves their ctime. ccache would
        # take that for an edit during the compile, and not keep the object.
        m.env["CCACHE_SLOPPINESS"] = "include_file_ctime"
        m.env["UV_DEFAULT_INDEX"] = m.env.get("PIP_INDEX_URL")
        write(m.home, {"headers/stop.h": ""})
        self.pack()
        m.succeed("python", "-m", "ensurepip")

    def pack(self, **changes):
        write(self.m.folder / "ext-1", {**PROJECT, **changes})
        with tarfile.open(self.m.home / "ext-1.tar.gz", "w:gz") as archive:
            archive.add(self.m.folder / "ext-1", "ext-1")

    def install(self, status=0, **env):
        """Returns how many files came from the cache, and how many were compiled."""
        log = self.m.home / "ccache.log"
        log.unlink(missing_ok=True)
        command = ["uv", "pip"] if self.installer == "uv" else ["python", "-m", "pip"]
        words = ("install", "--no-cache-dir", "--force-reinstall", "--no-deps", "ext-1.tar.gz")
        ended, output = self.m.run("cudafix", "run", "--cache", "--", *command, *words, **env)
        assert bool(ended) == bool(status), output[-5000:]
        results = re.findall(r"Result: (\w+)", log.read_text())
        return results.count("direct_cache_hit"), results.count("cache_miss")

    def values(self):
        return self.m.succeed("python", "-c", SHOW).split()[-2:]


def with_ccache(m, name):
    m.put("/usr/local/bin/ccache", link=supplies.supply(name) / "bin/ccache")
    return m


@pytest.mark.parametrize(
    ("torch", "installer", "ninja", "ccache"),
    [
        pytest.param("2.14.1", "uv", "1", "debian-ccache", marks=pytest.mark.ci),
        ("2.14.1", "pip", "0", "conda-ccache"),
        ("2.9.1", "pip", "1", "debian-ccache"),
        ("2.9.1", "uv", "0", "debian-ccache"),
        ("1.13.1", "pip", "1", "conda-ccache"),
    ],
)
def test_a_failed_or_repeated_install_reuses_every_finished_object(machine, torch, installer, ninja, ccache):
    m = with_ccache(machine(torch, "ninja", "uv", *["cu13-compiler"] * (torch == "2.14.1")), ccache)
    toolkit = {"2.9.1": "system-12.8", "1.13.1": "prefix-11.8"}.get(torch)
    m.env.update(NINJA=ninja, VIRTUAL_ENV=m.venv, CUDA_HOME=toolkit and supplies.supply(toolkit))
    installs = Installs(m, installer)
    write(m.home, {"headers/stop.h": "#error stop"})
    assert installs.install(status=1)[0] == 0
    write(m.home, {"headers/stop.h": ""})
    assert installs.install() == (2, 1) and installs.values() == ["2", "10"]
    assert re.search(r" MB  objects/ccache", m.succeed("cudafix", "cache", "list"))


def test_another_flag_source_or_compiler_never_gets_a_stale_object(machine):
    m = with_ccache(machine("2.14.1", "ninja", "cu13-compiler"), "debian-ccache")
    installs = Installs(m)
    assert (installs.install(), installs.install()) == ((0, 3), (3, 0))
    assert installs.install(FLAGS="-DEXTRA=1") == (0, 3) and installs.values() == ["3", "11"]
    assert installs.install(NVCC_APPEND_FLAGS="-DEXTRA=2") == (2, 1) and installs.values() == ["2", "12"]
    installs.pack(**{"kernel.cu": PROJECT["kernel.cu"].replace("10", "20")})  # Where nvcc -E doesn't look.
    assert installs.install() == (2, 1) and installs.values() == ["2", "20"]
    header = m.site / "torch/include/c10/macros/cmake_macros.h"
    text = header.read_text()
    header.unlink()  # It is a hard link into the supplies.
    header.write_text(text + "#undef EXTRA\n#define EXTRA 5\n")
    assert installs.install() == (2, 1) and installs.values() == ["7", "20"]
    shutil.copytree(supplies.supply("system-13.0"), m.folder / "cuda", symlinks=True)
    assert installs.install(CUDAFIX_CUDA_HOME=m.folder / "cuda")[0] == 0


def test_with_no_ccache_it_says_how_to_get_one_or_fetches_it(machine):
    m = machine("2.14.1", "ninja", "cu13-compiler")
    m.hidden.append("/usr/bin/ccache")
    assert "`cudafix install ccache`" in m.fail("cudafix", "run", "--cache", "--", "true")
    assert Installs(m).install(CUDAFIX_INSTALL="1") == (0, 3)
