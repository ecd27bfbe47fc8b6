"""Real projects from PyPI, unmodified: first without cudafix, then with it."""

import os
import signal
import time

import pytest

from real.supplies import supply

pytestmark = pytest.mark.projects
PIP = ("python", "-m", "pip", "install", "--no-build-isolation", "--no-cache-dir", "--no-compile")
RUN = ("cudafix", "run", "--")
HOOK = {"CUDAFIX": "1"}
NO_GPU = {"DS_ACCELERATOR": "cuda"}


def compiled_objects(m, command, suffix, count, pattern="*.o", **env):
    """Runs a build that takes hours until it has compiled `count` source files. Returns their names."""
    with open(m.folder / "log", "w+") as log:
        process = m.start(*command, stdout=log, **env)
        try:
            while process.poll() is None:
                done = [path.stem for path in m.folder.glob(f"tmp/pip-install-*/*/build/**/{pattern}")]
                done = [
                    name for name in done if next(m.folder.glob(f"tmp/pip-install-*/**/{name}{suffix}"), None)
                ]
                if len(done) >= count:
                    print("compiled:", sorted(done))
                    return done
                time.sleep(10)
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGINT)
            process.wait()
        log.seek(0)
        pytest.fail(log.read()[-6000:])


def test_deepspeed_install_with_a_cuda_home_that_has_no_nvcc(machine):
    m = machine("2.9.1", "ninja")
    m.env.update(CUDA_HOME="/usr/share", **NO_GPU)
    m.succeed(*PIP, "wheel")
    assert "/usr/share/bin/nvcc" in m.fail(*PIP, "deepspeed==0.18.9")
    m.succeed("cudafix", "install", "--yes")
    assert "Successfully installed" in m.succeed(*RUN, *PIP, "deepspeed==0.18.9")


def test_deepspeed_cpu_adam_without_python_headers(machine):
    m = machine("2.14.1", "cu13-compiler", "ninja", python="/usr/bin/python3.11")
    m.hidden.append("/usr/include/python3.11")
    m.succeed(*RUN, *PIP, "deepspeed==0.20.3")
    step = """
import torch
from deepspeed.ops.adam import DeepSpeedCPUAdam
ours, theirs = (torch.ones(64, requires_grad=True) for _ in range(2))
ours.grad = theirs.grad = torch.linspace(1, 2, 64)
DeepSpeedCPUAdam([ours], lr=0.1).step(), torch.optim.Adam([theirs], lr=0.1).step()
torch.testing.assert_close(ours, theirs)
"""
    before = m.fail("python", "-c", step)
    assert "Python.h" not in before.rpartition("RuntimeError")[2]
    error = m.fail("python", "-c", step, **HOOK).rpartition("cudafix.BuildError")[2]
    print(before[-1500:], error)
    assert "[python-headers-missing]" in error and "Fix       cudafix install" in error
    m.succeed("cudafix", "install", "--yes")
    m.succeed("python", "-c", step, **HOOK)


def test_deepspeed_fused_adam_with_wheels_only(machine):
    m = machine("2.14.1", "cu13-compiler", "ninja")
    m.succeed(*RUN, *PIP, "deepspeed==0.20.3")
    build = "from deepspeed.ops.op_builder import FusedAdamBuilder as B; print(B().load().multi_tensor_adam)"
    assert "CUDA_HOME" in m.fail("python", "-c", build, **NO_GPU)
    assert "multi_tensor_adam" in m.succeed("python", "-c", build, **NO_GPU, **HOOK)


def test_rwkv_with_a_conda_nvcc(machine):
    m = machine("2.9.1", "ninja")
    m.succeed(*PIP, "--no-deps", "rwkv==0.8.32")
    m.env.update(RWKV_CUDA_ON="1", CUDA_HOME=supply("conda-12.8") / "targets/x86_64-linux")
    m.env["PATH"] += f":{supply('conda-12.8')}/bin"
    script = "import rwkv.model; print('cuBLAS off:', rwkv.model.DISABLE_CUBLAS_GEMM)"
    assert "cicc: not found" in m.fail("python", "-c", script)
    assert "cuBLAS off: False" in m.succeed("python", "-c", script, **HOOK)


def test_colossalai_behind_a_conda_nvcc_of_another_major(machine):
    m = machine("2.2.0", "ninja")
    m.binds["/usr/local/cuda-12.8"] = str(supply("conda-12.8"))
    m.env["PATH"] = f"{m.venv}/bin:{supply('conda-nvcc13')}/bin:/usr/local/cuda-12.8/bin:/usr/bin:/bin"
    m.succeed(*PIP, "wheel")
    m.succeed(*RUN, *PIP, "colossalai==0.5.0", "torch==2.2.0", "numpy<2")
    m.env["FORCE_CUDA"] = "1"
    # Its builder asks for the device's capability, and there is no device here.
    build = """
import torch
from colossalai.kernel.kernel_loader import FusedOptimizerLoader
torch.cuda.get_device_capability, torch.cuda.get_arch_list = lambda: (8, 0), lambda: ["sm_80"]
print(FusedOptimizerLoader().load().multi_tensor_adam)
"""
    assert "(13.0) mismatches" in m.fail("python", "-c", build)
    assert "multi_tensor_adam" in m.succeed("python", "-c", build, **HOOK)


def test_transformer_engine_with_cudnn_and_nccl_in_wheels(machine):
    m = machine("2.14.1", "ninja")
    m.add_system_cuda_13()
    m.env.update(CUDA_HOME="/usr/local/cuda-13.0", NVTE_PYTORCH_FORCE_BUILD="TRUE", MAX_JOBS="2")
    m.succeed(*PIP, "--no-deps", "wheel", "nvidia-cudnn-frontend")
    install = (*PIP, "--no-deps", "transformer-engine-torch==2.21.0")
    assert ".h: No such file" in m.fail(*install)
    assert len(compiled_objects(m, (*RUN, *install), ".cpp", 4)) >= 4


def test_torch_scatter_by_the_plain_command_with_no_gpu(machine):
    m = machine("2.14.1", "cu13-compiler", "ninja")
    del m.env["TORCH_CUDA_ARCH_LIST"]
    install = (m.python, "-m", "pip", "install", "--use-pep517", "--no-cache-dir", "torch-scatter==2.1.2")
    assert "No module named 'torch'" in m.fail(*install)
    m.succeed("cudafix", "run", "--arch", "8.0", "--", *install, timeout=3000)
    script = "import torch, torch_scatter; print('CUDA', torch.ops.torch_scatter.cuda_version())"
    assert "CUDA 13000" in m.succeed("python", "-c", script)


def test_mamba_ssm_by_the_plain_command(machine):
    m = machine("2.14.1", "cu13-compiler", "ninja")
    m.env["MAMBA_FORCE_BUILD"] = "TRUE"  # Or it first looks for a wheel on GitHub.
    m.succeed(*PIP, "einops", "transformers")
    install = (m.python, "-m", "pip", "install", "--no-cache-dir", "--no-deps", "mamba-ssm==2.3.2.post1")
    assert "nvcc" in m.fail(*install, "--no-build-isolation")
    m.succeed("cudafix", "run", "--arch", "8.0", "--", *install, timeout=6000)
    assert "fwd" in m.succeed("python", "-c", "import mamba_ssm, selective_scan_cuda as c; print(c.fwd)")


def test_mmcv_by_the_plain_command_with_no_gpu(machine):
    m = machine("2.14.1", "cu13-compiler", "ninja")
    del m.env["TORCH_CUDA_ARCH_LIST"]
    m.succeed(*PIP, "--upgrade", "pip")
    (m.home / "constraints.txt").write_text("setuptools<81\n")  # Its setup.py imports pkg_resources.
    install = (m.python, "-m", "pip", "install", "--no-cache-dir", "--build-constraint", "constraints.txt")
    install += ("--no-deps", "mmcv==2.2.0")
    m.succeed(*install)
    assert not list(m.site.glob("mmcv/_ext*")), "without cudafix it leaves out all of its compiled part"
    m.succeed("cudafix", "run", "--arch", "8.0", "--", *install, "--force-reinstall", timeout=12000)
    m.succeed(*PIP, "mmengine", "opencv-python-headless", "setuptools<81")
    m.succeed(*PIP, "--force-reinstall", "--no-deps", "opencv-python-headless")  # mmengine's own needs libGL.
    script = "import mmcv.ops; print('CUDA', mmcv.ops.get_compiling_cuda_version())"
    assert "CUDA 13.0" in m.succeed("python", "-c", script)


FLASH_ATTN = (*PIP, "--no-deps", "flash-attn==2.8.3")
ONE_ARCH = {"FLASH_ATTENTION_FORCE_BUILD": "TRUE", "FLASH_ATTN_CUDA_ARCHS": "80"}


def test_flash_attn_for_one_architecture(machine):
    m = machine("2.9.1", "ninja")
    m.env.update(CONDA_PREFIX=supply("conda-12.8"), **ONE_ARCH)
    m.succeed(*PIP, "wheel", "psutil")
    assert "CUDA_HOME environment variable is not set" in m.fail(*FLASH_ATTN)
    assert len(compiled_objects(m, (*RUN, *FLASH_ATTN), ".cu", 1)) >= 1


def test_flash_attn_on_a_torch_that_needs_cxx20(machine):
    m = machine("2.14.1", "cu13-compiler", "ninja")
    m.succeed(*PIP, "wheel", "psutil")
    output = m.fail(*RUN, *FLASH_ATTN, **ONE_ARCH, CUDAFIX_REPAIR="0")
    assert "[cxx-standard-too-old]" in output.rpartition("BuildError")[2]
    assert len(compiled_objects(m, (*RUN, *FLASH_ATTN), ".cu", 1, **ONE_ARCH)) >= 1


def test_ray_workers_through_runtime_env(machine):
    m = machine("2.14.1", "cu13-compiler", "ninja", "ray")
    m.hostname, m.isolate_network = (
        "localhost",
        True,
    )  # Ray looks for its own address by routing to a public one.
    output = m.succeed("python", "ray_tasks.py", RAY_USAGE_STATS_ENABLED="0", timeout=400)
    assert "without: CUDA_HOME environment variable is not set" in output and "with: 13000" in output
