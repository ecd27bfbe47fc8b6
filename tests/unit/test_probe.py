"""Made-up folder trees, in each layout."""

import os

import pytest

from cudafix._apply.assembly import with_noexcept
from cudafix._consumers.torch.detect import parse_gcc_bounds, parse_version_file
from cudafix._model.facts import Driver
from cudafix._probe import disk as disk_module
from cudafix._probe import locations, wheels
from cudafix._probe.disk import Disk
from cudafix._probe.driver import parse_driver
from cudafix._probe.files import parse_crt
from cudafix._probe.interpreter import this_interpreter
from cudafix._probe.loader import shadows
from cudafix._probe.resources import available_cpus, available_memory
from cudafix._probe.toolkit import inspect
from world import CCCL_FILES, compiler_files, runtime_files, toolkit_files, write

MACHINE = os.uname().machine
TARGET = "targets/sbsa-linux" if MACHINE == "aarch64" else f"targets/{MACHINE}-linux"
GIB = 2**30


def look(path, origin="CUDA_HOME"):
    return inspect(
        Disk(), locations.Location(origin, str(path), f"{path}/bin/nvcc"), {"PATH": os.defpath}, [], None
    )


def moved(files, **places):
    def place(name):
        top, _, rest = name.partition("/")
        return f"{places.get(top, top)}/{rest}"

    return {place(name): text for name, text in files.items()}


def test_installer_layout(tmp_path):
    write(tmp_path, toolkit_files("12.4"))
    found = look(tmp_path)
    assert (found.nvcc.version, found.nvcc.archs[0], found.files.runtime) == ((12, 4, 1), (7, 5), (12, 4))
    assert found.homes[0].path == str(tmp_path)


def test_conda_targets_layout_by_either_name(tmp_path):
    write(tmp_path, moved(toolkit_files("12.8"), include=f"{TARGET}/include", lib64=f"{TARGET}/lib"))
    write(
        tmp_path, {"conda-meta/history": "", "include/zlib.h": "", "include/cudnn.h": "", "lib/libssl.so": ""}
    )
    (tmp_path / TARGET / "bin").mkdir()
    (tmp_path / TARGET / "bin/nvcc").symlink_to("../../../bin/nvcc")
    for path in (tmp_path, tmp_path / TARGET):
        found = look(path)
        assert (found.fault, found.files.runtime) == (None, (12, 8))
        assert [(home.path, home.has_headers) for home in found.homes] == [(str(tmp_path), False)]
        assert "cudnn.h" in found.files.headers and "zlib.h" not in found.files.headers
        assert set(found.files.libraries) == {"libcudart.so", "libcudart.so.12"}


def test_debians_layout_behind_its_wrapper(tmp_path):
    files, own = compiler_files("11.8"), "lib/nvidia-cuda-toolkit"
    files[f"{own}/bin/nvcc"], files[f"{own}/bin/cicc"] = files["bin/nvcc"], files.pop("nvvm/bin/cicc")
    files["bin/nvcc"] = f'#!/bin/sh\nexec {tmp_path}/{own}/bin/nvcc "$@"\n'
    files[f"{own}/bin/nvcc.profile"] = files.pop("bin/nvcc.profile")
    write(tmp_path, {**moved(files, nvvm=own), **runtime_files("11.8", f"lib/{MACHINE}-linux-gnu")})
    found = look(tmp_path, "PATH")
    assert found.nvcc.tools["nvvm/bin/cicc"] == f"{tmp_path}/{own}/bin/cicc"
    assert found.nvcc.tools["nvvm/libdevice"] == f"{tmp_path}/{own}/libdevice"
    assert "libcudart.so.11" in found.files.libraries


def test_hpc_sdk(tmp_path, monkeypatch):
    release = tmp_path / "Linux_x86_64/24.5"
    write(release / "cuda/12.4", toolkit_files("12.4"))
    write(release / "math_libs/12.4", {"include/cufft.h": ""})
    monkeypatch.setattr(locations, "SYSTEM_PLACES", [(str(tmp_path), *locations.SYSTEM_PLACES[-1][1:])])
    (found,) = locations.other_locations(Disk(), this_interpreter(), {}, [], [])
    assert look(found.path).files.headers["cufft.h"] == f"{release}/math_libs/12.4/include/cufft.h"


@pytest.mark.parametrize(
    ("changes", "cause", "words"),
    [
        ({"nvvm/bin/cicc": "not a program"}, "toolkit-incomplete", "has no cicc"),
        ({"nvvm/bin/cicc": "#!/bin/sh\nexit 3"}, "toolkit-incomplete", "failed with status 3"),
        ({"nvvm/bin/cicc": "#!/bin/sh\n"}, "toolkit-incomplete", "compiles nothing"),
        ({"bin/nvcc": "#!/bin/sh\nprintf '\\377\\0'"}, "toolkit-incomplete", "does not print a CUDA version"),
        ({"bin/nvcc": "#!/bin/sh\nsleep 60"}, "toolkit-incomplete", "gave no answer"),
        (compiler_files("12.4", cicc="12.9"), "toolkit-parts-mismatch", "nvcc is 12.4 but cicc is 12.9"),
    ],
)
def test_a_compiler_that_cannot_compile(tmp_path, monkeypatch, changes, cause, words):
    monkeypatch.setattr(disk_module, "TIMEOUT_SECONDS", 2)
    write(tmp_path, {**toolkit_files("12.4"), **changes})
    fault = look(tmp_path).fault
    assert fault.id == cause and words in fault.evidence


@pytest.mark.parametrize("value", [":/nowhere:{0}", "'{0}'", ' "{0}" ', "{0}/bin", "{0}/bin/nvcc"])
def test_what_a_malformed_cuda_home_meant(tmp_path, value):
    write(tmp_path, toolkit_files("12.4"))
    found = locations.named_locations(Disk(), {"CUDA_HOME": value.format(tmp_path)}, None)
    assert found[-1].nvcc == f"{tmp_path}/bin/nvcc"


def test_wheels_of_several_majors_on_several_path_entries(tmp_path):
    first, second = tmp_path / "first", tmp_path / "second"
    write(first / "nvidia/cuda_runtime", runtime_files("12.1"))
    write(first / "nvidia/cu13", runtime_files("13.0"))
    write(second / "nvidia/cuda_cccl", CCCL_FILES)
    write(second, {"nvidia/cudnn/include/cudnn.h": "", "nvidia_cudnn_cu13-9.1.dist-info/RECORD": ""})
    write(second, {"nvidia_cuda_cccl_cu12-12.4.5.dist-info/RECORD": ""})
    for major in (11, 12):
        library = f"nvidia/cublas/lib/libcublas.so.{major}"
        write(first, {library: "", f"nvidia_cublas_cu{major}-{major}.1.dist-info/RECORD": f"{library},,\n"})
    twelve, thirteen = (wheels.read_wheels(Disk(), [str(first), str(second)], major) for major in (12, 13))
    assert (twelve.runtime, twelve.cccl_release, thirteen.runtime) == ((12, 1), (12, 4), (13, 0))
    assert set(twelve.libraries) == {"libcudart.so.12", "libcublas.so.12"}
    assert ("cudnn.h" in twelve.headers, "cudnn.h" in thirteen.headers) == (False, True)


@pytest.mark.parametrize(
    ("text", "cuda", "rocm"),
    [
        ("cuda = '11.7'\nhip = None", (11, 7), False),
        ("cuda: Optional[str] = '12.8'", (12, 8), False),
        ('cuda: str | None = "13.0"', (13, 0), False),
        ("cuda: Optional[str] = None\nhip: Optional[str] = '6.3'", None, True),
    ],
)
def test_torchs_version_file(text, cuda, rocm):
    found = parse_version_file("/torch", f"__version__ = '2.0'\n{text}\n")
    assert (found.cuda, "ROCm" in str(found.no_cuda)) == (cuda, rocm)


@pytest.mark.parametrize(
    ("output", "has_device", "expected"),
    [
        ("started\n", False, Driver()),
        ("started\ncuda 12080\ngpu 9 0 Big GPU\nlisted\n", True, Driver((12, 8), (("Big GPU", (9, 0)),))),
        ("started\ncuda 12080\n", True, Driver((12, 8), None)),
        ("started\ncuda 12080\n", False, Driver((12, 8), ())),
        ("", True, Driver(None, None)),
        ("started\nlibrary /stubs/libcuda.so\nstub 0\n", True, Driver(stub="/stubs/libcuda.so")),
    ],
)
def test_driver(output, has_device, expected):
    assert parse_driver(output, has_device) == expected


@pytest.mark.parametrize(
    ("files", "older"),
    [
        (
            {"nvidia/nvjitlink/lib/libnvJitLink.so.12": "", "nvidia_nvjitlink_cu12-12.1.9.dist-info/x": ""},
            True,
        ),
        (
            {"nvidia/nvjitlink/lib/libnvJitLink.so.12": "", "nvidia_nvjitlink_cu12-12.10.dist-info/x": ""},
            False,
        ),
        ({"lib/libnvJitLink.so.12.1.105": ""}, True),
        ({"lib/libnvJitLink.so.12.2.140": ""}, False),  # Older than the wheel, but not than torch's CUDA.
        ({"lib/libnvJitLink.so.12": "__nvJitLinkAddData_12_0 __nvJitLinkAddData_12_1"}, True),
        ({"lib/libnvJitLink.so.12": "__nvJitLinkAddData_12_0 __nvJitLinkAddData_12_8"}, False),
        ({"lib/libnvJitLink.so.12": "no version"}, False),
        ({"lib/libcublas.so.12.0.1": ""}, False),  # torch's own run path beats this one.
    ],
)
def test_only_an_older_copy_that_would_be_loaded_is_a_shadow(tmp_path, files, older):
    ours = {"nvidia/nvjitlink/lib/libnvJitLink.so.12": "", "nvidia/cublas/lib/libcublas.so.12": ""}
    infos = ("nvidia_nvjitlink_cu12-12.4.127.dist-info/x", "nvidia_cublas_cu12-12.4.5.dist-info/x")
    write(tmp_path / "site", {**ours, **dict.fromkeys(infos, "")})
    write(tmp_path / "other", files)
    library = tmp_path / "other" / next(iter(files))
    soname = library.with_name(".".join(library.name.split(".")[:3]))
    if soname != library:
        soname.symlink_to(library.name)
    installed = wheels.read_wheels(Disk(), [str(tmp_path / "site")], 12)
    assert bool(shadows(Disk(), installed, (12, 2), ["/nowhere", str(library.parent)])) == older
    assert (
        shadows(Disk(), installed, (12, 2), [f"{tmp_path}/site/nvidia/nvjitlink/lib", str(library.parent)])
        == ()
    )


def test_torchs_own_limits_on_gcc():
    table = "\nCUDA_GCC_VERSIONS: M = {\n '11.7': ((6, 0, 0), (11, 5, 0)),\n '12.0': (LOW, (13, 0)),\n}\n"
    assert parse_gcc_bounds(table + "CLANG = {\n '12.4': (LOW, (9, 0)),\n}") == {(11, 7): 11, (12, 0): 12}


@pytest.mark.parametrize(
    ("groups", "files", "cpus"),
    [
        ("0::/pod/box", {"pod/cpu.max": "400000 100000\n", "pod/box/cpu.max": "max 100000\n"}, 4),
        ("3:cpu,cpuacct:/", {"cpu/cpu.cfs_quota_us": "150000\n", "cpu/cpu.cfs_period_us": "100000\n"}, 2),
        ("3:cpu,cpuacct:/", {"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, 96),
    ],
)
def test_cpus_within_a_quota(tmp_path, monkeypatch, groups, files, cpus):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(96))
    write(tmp_path, {"proc/self/cgroup": groups})
    write(tmp_path / "sys/fs/cgroup", files)
    assert available_cpus(str(tmp_path)) == (96, cpus)


def test_the_math_header_is_corrected_once_and_only_where_it_clashes():
    header = b"extern __d__ double sinpi(double x);\n__func__(double sinpi(double a));\n"
    untouched = b"extern float rsqrtf(float x);\n__M__ float sinpi(const float a);\n"
    corrected = with_noexcept(header + untouched, ("sinpi",))
    assert (
        corrected
        == header.replace(b"x);", b"x) noexcept (true);").replace(b"a))", b"a) noexcept (true))") + untouched
    )
    assert parse_crt({}, "", (header + untouched).decode()).bare_math == ("sinpi", "rsqrtf")
    assert parse_crt({}, "", corrected.decode()).bare_math == ("rsqrtf",)


@pytest.mark.parametrize(
    ("groups", "files", "gibibytes"),
    [
        ("0::/", {"memory.max": "max"}, 64),
        ("0::/job/step", {"job/memory.max": str(8 * GIB), "job/memory.stat": f"file 99\nanon {GIB}"}, 7),
        ("4:memory:/docker/abc", {"memory/memory.limit_in_bytes": str(4 * GIB)}, 4),
        ("0::/\n4:blkio,memory:/a\n5:cpu:/", {"memory/a/memory.limit_in_bytes": str(2 * GIB)}, 2),
        ("4:memory:/", {"memory/memory.limit_in_bytes": "9223372036854771712"}, 64),
    ],
)
def test_memory_within_cgroup_limits(tmp_path, groups, files, gibibytes):
    write(tmp_path, {"proc/meminfo": f"MemAvailable: {64 * 2**20} kB\n", "proc/self/cgroup": groups})
    write(tmp_path / "sys/fs/cgroup", files)
    assert available_memory(str(tmp_path)) == gibibytes * GIB
