"""torch 1.13.1 on Python 3.8, with nothing else. Debian's package is downloaded for real."""

import hashlib
import json
import shutil

import pytest

from real import supplies
from real.supplies import supply

pytestmark = pytest.mark.real

WITH_OTHER_PINS = """
import json, os, sys
from cudafix._catalog import archives
from cudafix._cli.main import main
archives.NVIDIA[os.uname().machine] = [archives.Archive(*pin) for pin in json.loads(sys.argv[1])]
sys.exit(main(["install", "--yes"]))
"""


@pytest.fixture
def m(machine):
    made = machine("1.13.1")
    made.env["CUDAFIX_NVIDIA_MIRROR"] = made.folder / "nvidia"
    assert "Ninja is required" in made.fail_without_cudafix("aten.cu")
    return made


def test_through_debians_package(m):
    output = m.succeed("cudafix", "install", "--yes")
    print(output)
    assert "getting Debian's package" in output and "built and loaded" in output
    assert m.builds_once("aten.cu")["answer"] == 7
    (m.home / "main.cu").write_text("__global__ void k() {}\nint main() { k<<<1, 1>>>(); }\n")
    m.succeed("cudafix", "run", "--", "sh", "-c", "nvcc main.cu -o main && ./main")

    pip = ("python", "-m", "pip", "install", "--no-build-isolation", "--no-compile")
    m.succeed("cudafix", "run", "--", *pip, "deepspeed==0.7.7", "pydantic<2")
    # Its builder asks for the GPU's capability, and there is no GPU here.
    load = """
import torch
torch.cuda.get_device_capability, torch.cuda.device_count = lambda _=0: (8, 0), lambda: 1
from deepspeed.ops.op_builder import FusedAdamBuilder
print(FusedAdamBuilder().load().multi_tensor_adam)
"""
    assert "multi_tensor_adam" in m.succeed("python", "-c", load, CUDAFIX="1")


def test_through_a_copy_in_nvidias_layout(m):
    """NVIDIA's own archives are not used. These have the same folders, filled from Debian's packages."""
    prefix, pins = supply("prefix-11.8"), []
    contents = {
        "cuda_nvcc": ["bin", "nvvm", "include/crt", "include/fatbinary_section.h"],
        "cuda_cudart": [path.relative_to(prefix) for path in prefix.glob("lib/libcudart*")],
    }
    for name, places in contents.items():
        top = f"{name}-linux-x86_64-11.8.89-archive"
        path = m.folder / "nvidia" / name / "linux-x86_64" / f"{top}.tar.xz"
        path.parent.mkdir(parents=True)
        options = ("--hard-dereference", f"--transform=s,^,{top}/,S", "-I", "xz -0")
        supplies.run("tar", "-c", *options, "-f", path, "-C", prefix, *places)
        digest = hashlib.sha256(path.read_bytes()).hexdigest()
        pins.append((str(path.relative_to(m.folder / "nvidia")), path.stat().st_size, digest))
    output = m.succeed("python", "-c", WITH_OTHER_PINS, json.dumps(pins), CUDAFIX_DEBIAN_MIRROR=m.folder)
    assert "built and loaded" in output and "getting Debian's" not in output
    shutil.rmtree(m.folder / "nvidia")
    assert m.build()["answer"] == 11070
