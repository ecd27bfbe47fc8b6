"""FlashInfer, tvm-ffi, TileLang and Triton, under the hook alone."""

import pytest

from real import supplies

pytestmark = pytest.mark.real

PACKAGES = {
    "tvm_ffi": ("tvm-ffi",),
    "flashinfer": ("tvm-ffi", "flashinfer", "requests"),
    "tilelang": ("tvm-ffi", "tilelang"),
}
RUNTIME = {"2.14.1": 13000, "2.9.1": 12080}


def with_jit(machine, torch, *parts):
    """ninja is installed but not on PATH. The compiler is a wheel, or conda's with no headers in include/."""
    m = machine(torch, "ninja", *parts, *["cu13-compiler"] * (torch != "2.9.1"))
    m.env["PATH"] = "/usr/local/bin:/usr/bin:/bin"
    if torch == "2.9.1":
        m.env["CUDA_HOME"] = supplies.supply("nvcc-12.8")
    m.env.update(
        TVM_FFI_CUDA_ARCH_LIST="8.0", FLASHINFER_CUDA_ARCH_LIST="8.0", TVM_FFI_DISABLE_TORCH_C_DLPACK="1"
    )
    return m


def add_gpu(m, major, minor):
    m.succeed("mkdir", "driver")
    flags = ("-shared", f"-DMAJOR={major}", f"-DMINOR={minor}")
    m.succeed("gcc", *flags, "fake_gpu.c", "-o", "driver/libnvidia-ml.so.1")
    m.env["LD_LIBRARY_PATH"] = m.home / "driver"


def jit(m, *words, **env):
    return m.report("other_jit.py", *words, **env)


@pytest.mark.parametrize("torch", ["2.14.1", "2.9.1"])
@pytest.mark.parametrize("name", list(PACKAGES))
def test_it_builds_a_kernel_and_names_the_cause_of_a_broken_one(machine, name, torch):
    m = with_jit(machine, torch, *PACKAGES[name])
    if name == "tilelang":  # Either compiler serves it as it is, unless a stale setting is in the way.
        m.env.update(CONDA_PREFIX=m.env.get("CUDA_HOME"), CUDA_HOME="/usr/local/cuda")
    assert "value" not in jit(m, name)
    built = jit(m, name, CUDAFIX="1")
    assert built.get("value") == (True if name == "tilelang" else RUNTIME[torch]), built
    broken = jit(m, name, "broken", CUDAFIX="1")
    assert (broken["type"], broken["causes"][:1]) == ("RuntimeError", ["source-error"]), broken
    assert "undeclared_name" in broken["message"].rpartition("[source-error]")[2]


@pytest.mark.parametrize(
    ("name", "variable"), [("tvm_ffi", "TVM_FFI_CUDA_ARCH_LIST"), ("flashinfer", "FLASHINFER_CUDA_ARCH_LIST")]
)
def test_with_no_gpu_the_fix_names_the_jits_own_variable(machine, name, variable):
    m = with_jit(machine, "2.14.1", *PACKAGES[name])
    failed = jit(m, name, CUDAFIX="1", **{variable: None})
    assert "arch-list-empty" in failed["causes"] and variable in failed["message"].partition("  Fix ")[2]


def test_a_build_whose_output_only_streams_is_explained_too(machine):
    m = with_jit(machine, "2.14.1", *PACKAGES["flashinfer"], "tilelang")
    for name, env in (("flashinfer", {"FLASHINFER_JIT_VERBOSE": "1"}), ("tilelang", {"BACKEND": "cython"})):
        broken = jit(m, name, "broken", CUDAFIX="1", **env)
        assert broken["causes"][:1] == ["source-error"] and "undeclared_name" in broken["said"], broken


@pytest.mark.ci
def test_tvm_ffi_with_no_torch_and_a_folder_of_rocm(machine):
    m = with_jit(machine, None, "tvm-ffi", "dependencies", "cu13-runtime")
    m.succeed("mkdir", "rocm")
    m.env.update(ROCM_HOME=m.home / "rocm", TVM_FFI_ROCM_ARCH_LIST="gfx90a")
    assert "value" not in jit(m, "tvm_ffi")
    built = jit(m, "tvm_ffi", CUDAFIX="1")
    assert built.get("value") == 13000 and "tvm-ffi builds for CUDA" in built["said"], built
    assert "hipcc" in jit(m, "tvm_ffi", "broken", CUDAFIX="1", TVM_FFI_GPU_BACKEND="hip")["message"]


@pytest.mark.parametrize("name", list(PACKAGES))
def test_with_a_gcc_that_nvcc_refuses(machine, name):
    m = with_jit(machine, "2.9.1", *PACKAGES[name])
    m.env["CUDA_HOME"] = supplies.supply("system-12.8")
    m.env["PATH"] = f"{m.venv}/bin:{m.env['PATH']}"
    for program in ("gcc", "g++", "c++"):
        m.put(f"/usr/local/bin/{program}", m.script_for_gcc(15, program))
    assert "unsupported GNU version" in jit(m, name)["message"]
    if name == "flashinfer":  # It links the driver, which this gcc keeps as a need even if nothing calls it.
        assert jit(m, name, CUDAFIX="1")["causes"][:1] == ["cuda-lib-not-loadable"]
        m.succeed("/usr/bin/gcc", "-shared", "-xc", "/dev/null", "-o", "libcuda.so.1")
        m.env["LD_LIBRARY_PATH"] = m.home
    assert "value" in (built := jit(m, name, CUDAFIX="1")), built


@pytest.mark.parametrize("torch", ["2.14.1", "2.9.1"])
def test_triton_builds_and_keeps_its_exceptions_types(machine, torch):
    m = with_jit(machine, torch)
    assert jit(m, "triton", CUDAFIX="1")["value"] is True
    for words, env, kind, cause in (
        (["triton", "broken"], {}, "CompilationError", "source-error"),
        (["torch_compile", "broken"], {}, "BackendCompilerFailed", "source-error"),
        (
            ["triton"],
            {"CAPABILITY": "121" if torch == "2.9.1" else "101"},
            "PTXASError",
            "bundled-ptxas-too-old",
        ),
    ):
        assert jit(m, *words, **env)["type"] == kind
        broken = jit(m, *words, CUDAFIX="1", **env)
        assert (broken["type"], broken["causes"][:1]) == (kind, [cause]), broken
        assert broken["message"].count(f"[{cause}]") == 1


def test_tritons_launcher_with_no_python_headers(machine):
    m = with_jit(machine, "2.14.1")
    m.hidden.append(f"{m.python_prefix}/include/python3.11")
    broken = jit(m, "triton_launcher", CUDAFIX="1")
    assert (broken["type"], broken["causes"][:1]) == ("CalledProcessError", ["python-headers-missing"]), (
        broken
    )


def test_triton_gets_the_toolkits_ptxas_only_for_a_gpu_that_its_own_lacks(machine):
    m = with_jit(machine, "2.9.1")
    m.env.update(CUDA_HOME=supplies.supply("nvcc-12.9"), CAPABILITY="121")
    assert "TRITON" not in m.succeed("python", "-m", "cudafix", "env")
    add_gpu(m, 12, 1)
    assert jit(m, "triton")["type"] == "PTXASError"
    built = jit(m, "triton", CUDAFIX="1")
    assert built.get("value") is True and "TRITON_PTXAS_PATH" in built["said"], built
