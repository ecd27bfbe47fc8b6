"""`cudafix check` beside real torch and real prebuilt wheels."""

import json

import pytest

from real.test_other_jits import add_gpu

pytestmark = pytest.mark.real

OTHERS = ("cupy", "numba", "tvm-ffi", "tilelang", "flashinfer", "other-gpu-packages", "cu12-extra")


def problems(m):
    return json.loads(m.run("cudafix", "check", "--json")[1])["problems"]


@pytest.mark.parametrize(
    ("torch", "parts"),
    [
        ("2.14.1", ("prebuilt-2.14.1", "cu13-compiler", "transformer-engine", "tvm-ffi", "tilelang")),
        ("2.9.1", ("prebuilt-2.9.1", *OTHERS)),
        ("2.2.0", ("prebuilt-2.2.0",)),
        ("1.13.1", ()),
    ],
)
def test_a_healthy_environment_has_no_problem(machine, torch, parts):
    m = machine(torch, *parts)
    add_gpu(m, 8, 0)
    output = m.succeed("cudafix", "check")
    print(output)
    assert "skipped" not in output and ("torchvision" in output) == bool(parts)
    assert output.splitlines()[-1].startswith("OK")


def test_conda_forges_torch_has_no_problem(machine):
    m = machine(None)
    m.use_conda_torch()
    output = m.succeed("python", "-m", "cudafix", "check")
    assert "2.10.0" in output and output.splitlines()[-1].startswith("OK")


def test_wheels_for_another_torch_are_named_and_the_command_mends_one(machine):
    m = machine("2.14.1", "prebuilt-2.9.1")
    m.fail("python", "-c", "import torchvision")
    found = {each["package"]: each for each in problems(m)}
    assert sorted(found) == ["torchaudio", "torchvision", "xformers"]
    m.succeed("sh", "-c", found["torchvision"]["fix"].splitlines()[0])
    m.succeed("python", "-c", "import torchvision")
    assert sorted(each["package"] for each in problems(m)) == ["torchaudio", "xformers"]


@pytest.mark.ci
def test_a_real_kernel_for_another_gpu(machine):
    m = machine("2.14.1", "cu13-compiler")
    (m.home / "k.cu").write_text('__global__ void k() {}\nextern "C" void PyInit_ext() {}\n')
    add_gpu(m, 9, 0)
    for code, causes in (("sm_80", ["no-kernel-image"]), ("compute_80", [])):
        flags = ("-shared", "-Xcompiler=-fPIC", f"-gencode=arch=compute_80,code={code}")
        m.succeed("cudafix", "run", "--", "nvcc", *flags, "k.cu", "-o", m.site / "ext.so")
        assert [each["id"] for each in problems(m)] == causes
