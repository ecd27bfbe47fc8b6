"""setup() on real layouts: how a build fails without it, and that it builds once with it."""

import shutil

import pytest

from real.supplies import supply
from world import write

pytestmark = pytest.mark.real
ci = pytest.mark.ci


def cudafix_lines(report):
    return [line for line in report["said"].splitlines() if line.startswith("cudafix:")]


@ci
def test_compiler_wheels_and_no_system_toolkit(machine):
    m = machine("2.14.1", "cu13-compiler", "ninja")
    assert "CUDA_HOME environment variable is not set" in m.fail_without_cudafix()
    built = m.builds_once()
    assert (built["answer"], built["chosen"], cudafix_lines(built)) == (13000, "pip wheels", [])


@ci
@pytest.mark.parametrize("value", ["/usr/share", ":/usr/local/cuda:/usr/local/cuda-11.0"])
def test_cuda_home_without_nvcc(machine, value):
    m = machine("2.14.1", "cu13-compiler", "ninja")
    m.env["CUDA_HOME"] = value
    assert "nvcc: not found" in m.fail_without_cudafix()
    (notice,) = cudafix_lines(m.builds_once())
    assert value in notice


@ci
def test_what_the_first_release_built_loads_with_no_rebuild(machine, first_release):
    m = machine("2.14.1", "cu13-compiler", "ninja")
    shutil.copytree(first_release, m.home / "old")
    words = ["libraries.cu", "--link=-lcudnn", "--link=-lnccl", "--link=-lcusolver"]
    old, new = m.build(*words, PYTHONPATH=m.home / "old"), m.build(*words)
    assert len(list(m.home.glob(".cache/cudafix/v1/plans/*.plan"))) == 1  # The old code did run.
    assert (old["compiled"], new["compiled"]) == (True, False)
    assert (new["answer"], new["cuda_home"]) == (old["answer"], old["cuda_home"])


@ci
def test_setup_after_cpp_extension_was_imported(machine):
    assert machine("2.14.1", "cu13-compiler", "ninja").builds_once("--setup=late")["answer"] == 13000


@ci
def test_system_nvcc_behind_a_wrapper(machine):
    m = machine("2.14.1", "ninja")
    m.add_system_cuda_13()
    output = m.fail_without_cudafix("host.cpp")
    assert "CUDA_HOME='/usr/local'" in output and "cuda_runtime.h: No such file" in output
    assert m.builds_once("host.cpp")["cuda_home"] == "/usr/local/cuda-13.0"
    assert m.builds_once()["answer"] == 13000


@ci
def test_skewed_wheels_lose_to_a_good_system_nvcc(machine):
    m = machine("2.14.1", "cu13-skewed", "ninja")
    m.add_system_cuda_13()
    m.env["CUDA_HOME"] = m.site / "nvidia/cu13"
    assert "headers are incompatible" in m.fail_without_cudafix()
    built = m.builds_once()
    assert built["cuda_home"] == "/usr/local/cuda-13.0"
    assert "nvcc is 13.5 but the runtime headers are 13.0" in cudafix_lines(built)[0]


def test_conda_targets_folder_as_cuda_home(machine):
    m = machine("2.9.1", "ninja")
    m.env["CUDA_HOME"] = supply("conda-12.8") / "targets/x86_64-linux"
    m.env["PATH"] += f":{supply('conda-12.8')}/bin"
    assert "cicc: not found" in m.fail_without_cudafix()
    assert m.builds_once()["answer"] == 12080


def test_conda_nvcc_behind_a_system_nvcc_of_another_major(machine):
    m = machine("2.9.1", "ninja")
    m.add_system_cuda_13()
    m.env["PATH"] = f"/usr/local/cuda-13.0/bin:{m.env['PATH']}:{supply('conda-12.8')}/bin"
    # A JIT build never checks the version: it succeeds, and the process has two runtimes.
    assert len(m.build("--setup=never")["cudarts"]) == 2
    assert m.builds_once()["answer"] == 12080


def test_old_torch_with_a_prefix_that_has_no_lib64(machine):
    m = machine("1.13.1", "ninja")
    m.env["CUDA_HOME"] = supply("prefix-11.8")
    assert "cannot find -lcudart" in m.fail_without_cudafix(CC="gcc-11")
    # It also has to pass over the default gcc 12. The headers are those of the runtime that torch loads.
    assert m.builds_once()["answer"] == 11070


def test_debians_split_package(machine):
    m = machine("1.13.1", "ninja")
    debian = supply("debian-11.8")
    for path in (*debian.glob("usr/bin/*"), *debian.glob("usr/include/*"), debian / "etc/nvcc.profile"):
        (m.binds if path.is_dir() else m.files)["/" + str(path.relative_to(debian))] = str(path)
    m.files = {path: source for path, source in m.files.items() if "nvdisasm" not in path}
    m.files.update(
        {f"/usr/lib/x86_64-linux-gnu/{p.name}": str(p) for p in debian.glob("usr/lib/*/libcudart.so*")}
    )
    m.binds["/usr/lib/nvidia-cuda-toolkit"] = str(debian / "usr/lib/nvidia-cuda-toolkit")
    m.put("/usr/local/bin/ptxas", "#!/bin/sh\nexit 1\n")  # Debian's nvcc finds its tools by PATH.
    assert m.builds_once()["cuda_home"] == "/usr"


@pytest.mark.parametrize("own_rpath", [[], ["--link=-Wl,-rpath,/opt"]])
def test_cudnn_nccl_and_cusolver(machine, own_rpath):
    m = machine("2.9.1", "ninja")
    m.env["CUDA_HOME"] = supply("conda-12.8")
    words = ["libraries.cu", "--link=-lcudnn", "--link=-lnccl", "--link=-lcusolver", *own_rpath]
    assert "cudnn.h: No such file" in m.fail_without_cudafix(*words)
    assert m.builds_once(*words)["answer"] > 11000


@ci
def test_a_users_toolkit_gets_the_wheels_headers_without_being_replaced(machine):
    m = machine("2.14.1", "ninja")
    m.env["CUDA_HOME"] = home = str(supply("system-13.0"))
    words = ["libraries.cu", "--link=-lcudnn", "--link=-lnccl", "--link=-lcusolver"]
    assert "cudnn.h: No such file" in m.fail_without_cudafix(*words)
    built = m.builds_once(*words)
    assert (built["cuda_home"], built["answer"] > 11000, cudafix_lines(built)) == (home, True, [])


@ci
def test_home_with_a_space_no_activation_no_gpu_and_no_arch_list(machine):
    m = machine("2.14.1", "cu13-compiler", "ninja", home="Ada Lovelace")
    m.env.update(PATH="/usr/bin:/bin", TORCH_CUDA_ARCH_LIST=None)
    assert "Ninja is required" in m.fail_without_cudafix()
    assert " " not in m.builds_once()["cuda_home"]


@ci
def test_thrust_for_the_host_compiler_and_lcuda_with_no_driver(machine):
    m = machine("2.14.1", "cu13-compiler", "ninja")
    script = "import build, cudafix, os; cudafix.setup(); build.write('thrust.cpp'); os.system("
    script += (
        "'g++ -shared -fPIC -Wl,-z,defs -I$CUDA_HOME/include thrust.cpp -lcuda -o t.so; readelf -d t.so')"
    )
    assert "[libcuda.so.1]" in m.succeed("python", "-c", script)


def test_host_only_code_with_the_cu12_extra(machine):
    m = machine("2.9.1", "cu12-extra", "ninja")
    assert "CUDA_HOME environment variable is not set" in m.fail_without_cudafix("host.cpp")
    built = m.builds_once("host.cpp")
    assert (built["answer"], built["ok"], built["cuda_home"]) == (12080, False, None)
    assert "[nvcc-missing]" in built["said"]


def test_glibc_2_41_headers(machine):
    m = machine("2.9.1", "ninja")
    m.env["CUDA_HOME"] = conda = supply("conda-12.8")
    header = conda / "targets/x86_64-linux/include/crt/math_functions.h"
    original, glibc = header.read_bytes(), supply("glibc-2.41")
    m.files.update({"/" + str(p.relative_to(glibc)): str(p) for p in glibc.glob("usr/include/**/*.h")})
    assert '"cospi"' in m.fail_without_cudafix()
    assert m.builds_once()["answer"] == 12080
    assert header.read_bytes() == original


def test_old_nvjitlink_on_the_library_path(machine):
    m = machine("2.2.0")
    m.env["LD_LIBRARY_PATH"] = supply("old-nvjitlink") / "nvidia/nvjitlink/lib"
    assert "__nvJitLinkAddData_12_1" in m.fail("python", "-c", "import torch")
    script = "import cudafix; print('ok', cudafix.setup().ok); import torch"
    assert "ok False" in m.succeed("python", "-c", script)
    m.add(supply("ninja"))
    assert "ok True" in m.succeed("python", "-c", script, CUDA_HOME=supply("conda-12.8"))
    m.succeed("python", "-c", "import torch", CUDAFIX="1")


def test_an_older_cudnn_on_the_library_path_is_not_mixed_in(machine):
    m = machine("2.9.1")
    m.env["LD_LIBRARY_PATH"] = next(supply("torch-2.7.1").glob("lib/*/site-packages/nvidia/cudnn/lib"))
    script = "import ctypes, torch; print('cuDNN', ctypes.CDLL('libcudnn.so.9').cudnnGetVersion())"
    assert "cuDNN 905" in m.succeed("python", "-c", script)
    assert "cuDNN 910" in m.succeed("python", "-c", script, CUDAFIX="1")


def test_gcc_10_gives_way_to_12_and_a_cxx_of_two_words_works(machine):
    m = machine("2.14.1", "cu13-compiler", "ninja")
    assert m.build("plain.cpp", CXX="env g++")["answer"] == 42
    assert "not found" in m.fail_without_cudafix("plain.cpp", "--no-cuda", CXX="env g++")
    for name in ("gcc", "g++", "c++"):
        m.put(f"/usr/local/bin/{name}", m.script_for_gcc(10, name))
    built = m.build("aten.cpp")
    assert (built["ok"], built["answer"]) == (True, 13000) and "c++ is gcc 10" in built["said"]


def test_after_a_compiler_switch_plain_nvcc_and_cmake_link_libstdcxx(machine):
    m = machine("2.9.1", "ninja")
    m.env["CUDA_HOME"] = supply("system-12.8")
    for name in ("gcc", "g++", "c++"):
        m.put(f"/usr/local/bin/{name}", m.script_for_gcc(15, name))
    project = "cmake_minimum_required(VERSION 3.18)\nproject(p CUDA)\nadd_executable(p p.cu)\n"
    write(
        m.home,
        {"p.cu": '#include <iostream>\nint main() { std::cout << "linked"; }', "CMakeLists.txt": project},
    )
    assert "unsupported GNU version" in m.fail(f"{m.env['CUDA_HOME']}/bin/nvcc", "p.cu")
    script = "nvcc p.cu && ./a.out && cmake -B b -DCMAKE_CUDA_ARCHITECTURES=80 && cmake --build b && b/p"
    assert m.succeed("cudafix", "run", "--", "sh", "-c", script).count("linked") == 2


def test_variables_that_name_an_nvcc_of_another_major(machine):
    m = machine("2.9.1", "ninja")
    other = f"{supply('system-13.0')}/bin/nvcc"
    m.env.update(CUDA_HOME=supply("system-12.8"), PYTORCH_NVCC=other, CUDACXX=other)
    assert m.build("--setup=never")["answer"] == 13000  # CUDA 13's code, on torch's CUDA 12 runtime.
    assert m.builds_once()["answer"] == 12080
    assert "release 12.8" in m.succeed("cudafix", "run", "--", "sh", "-c", "$CUDACXX --version")


@pytest.mark.parametrize("first_build", ["first", "never"])
def test_an_upgrade_of_torch_rebuilds_a_cpp_extension(machine, first_build):
    m = machine("2.9.1", "ninja")
    words = ("version.cpp", "--no-cuda")
    assert m.build(*words, f"--setup={first_build}")["answer"] == 9
    for path in m.site.glob("torch*"):
        shutil.rmtree(path)
    m.add(next(supply("torch-2.10.0").glob("lib/*/site-packages")))
    version = m.site / "torch/version.py"  # Dated now, as an installer would leave it.
    text = version.read_text()
    version.unlink()
    version.write_text(text)
    assert [m.build(*words, f"--setup={way}")["answer"] for way in ("never", "first")] == [9, 10]


def test_only_an_nvcc_of_another_major(machine):
    m = machine("2.9.1", "cu12-extra", "ninja")
    m.add_system_cuda_13()
    report = m.report("decide.py")
    assert (report["ok"], report["problems"]) == (False, ["torch-cuda-version-mismatch"])
    assert list(report["changed"]) == ["CUDAFIX_APPLIED"]
    assert report["said"].count("RuntimeWarning") == 1


@ci
def test_a_whole_cuda_home_stays_and_nothing_is_rebuilt(machine):
    m = machine("2.14.1", "cu13-compiler", "ninja")
    m.env["CUDA_HOME"] = home = f"{supply('system-13.0')}/"
    assert m.build("--setup=never")["compiled"]
    again = m.build()
    assert (again["compiled"], again["cuda_home"], cudafix_lines(again)) == (False, home, [])


@ci
def test_a_cc_of_several_words_keeps_its_meaning(machine):
    m = machine("2.14.1", "cu13-compiler", "ninja")
    m.env["CC"] = "env gcc -DSITE=7"
    assert m.builds_once()["answer"] == 13000
    assert m.succeed("cudafix", "run", "--", "sh", "-c", "echo SITE | $CC -E -P -") == "7\n"
