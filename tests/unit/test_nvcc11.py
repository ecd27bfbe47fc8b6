"""nvcc 11.8 from local copies of NVIDIA's and Debian's servers, with made-up files and their checksums."""

import hashlib
import io
import json
import tarfile
from dataclasses import replace

import pytest

from cudafix._choose.missing import needs, why_no_download
from cudafix._fetch.channel import is_for_servers
from cudafix._fetch.nvcc11 import debian_mirror_in
from server import Server
from unit.facts import Decision, facts, gcc, host
from world import CRT, compiler_files

FETCH = """
from cudafix._catalog import archives
from cudafix._choose.missing import ARCHIVES, Need
from cudafix._fetch.install import install
from cudafix._fetch.source import FetchError
from cudafix._pipeline import predict_for_this_process
pins = {name: archives.Archive(*pin) for name, pin in json.loads(os.environ["PINS"]).items()}
archives.NVIDIA[os.uname().machine], archives.DEBIAN[os.uname().machine] = [pins["nvidia"]], pins["debian"]
need = Need("nvcc", "nvcc 11.8", ARCHIVES, 1, "", ((11, 8),))
try:
    out = install(lambda: predict_for_this_process()[0], lambda d: [need][len(d.facts.downloads):], None, 0)
except FetchError as error:
    out = str(error)
"""
COMPILER = compiler_files("11.8")
OWN = "./usr/lib/nvidia-cuda-toolkit"
DEBIANS = {
    **{f"./usr/bin/{name}": COMPILER[f"bin/{name}"] for name in ("ptxas", "cudafe++", "fatbinary")},
    f"{OWN}/bin/nvcc": COMPILER["bin/nvcc"],
    f"{OWN}/bin/cicc": COMPILER["nvvm/bin/cicc"],
    f"{OWN}/bin/gcc": "#!/bin/sh\n",
    f"{OWN}/bin/nvcc.profile": "-> /etc/nvcc.profile",
    f"{OWN}/libdevice/libdevice.10.bc": "",
}


def tar_xz(files):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:xz") as archive:
        for name, text in files.items():
            member = tarfile.TarInfo(name)
            if text.startswith("-> "):
                member.type, member.linkname = tarfile.SYMTYPE, text[3:]
            else:
                member.size, member.mode = len(text), 0o755
            archive.addfile(member, io.BytesIO(text.encode()))
    return packed.getvalue()


def deb(files):
    members = {"debian-binary": b"2.0\n", "control.tar.xz": b"odd", "data.tar.xz": tar_xz(files)}
    return b"!<arch>\n" + b"".join(
        f"{name:48}{len(data):<10}`\n".encode() + data + b"\n" * (len(data) % 2)
        for name, data in members.items()
    )


def nvidias(**changes):
    files = {**COMPILER, "lib/libcudart.so": "-> libcudart.so.11.0", "lib/libcudart.so.11.0": "", **changes}
    return tar_xz({f"cuda_nvcc-archive/{name}": text for name, text in files.items()})


@pytest.fixture
def fetch(world):
    """Returns the error, what was said, and the files that were stored."""
    server = Server(world.folder / "server")
    headers = {"include/crt/host_config.h": CRT, "nvvm/include/nvvm.h": "", "nvvm/lib64/libnvvm.so": ""}
    server.add_wheel(
        "nvidia-cuda-nvcc-cu11", "11.8.89", {f"nvidia/cuda_nvcc/{n}": headers[n] for n in headers}
    )
    world.use_index(server)

    def run(nvidia, debian, damage=bytes):
        pins = {}
        for name, path, data in (("nvidia", "nvcc.tar.xz", nvidia), ("debian", "toolkit.deb", debian)):
            pins[name] = (path, len(data), hashlib.sha256(data).hexdigest())
            if data:
                (server.folder / path).write_bytes(damage(data))
        mirrors = {"CUDAFIX_NVIDIA_MIRROR": server.url, "CUDAFIX_DEBIAN_MIRROR": server.folder}
        error, said = world.python(FETCH, PINS=json.dumps(pins), **mirrors)
        stored = world.store.glob("v1/parts/*/**/*")
        return error, said, {"/".join(path.relative_to(world.store).parts[3:]) for path in stored}

    yield run
    server.close()


def test_nvidias_archives_come_first(fetch):
    error, said, stored = fetch(nvidias(), deb(DEBIANS))
    assert error is None and "Debian" not in said and {"bin/nvcc", "lib/libcudart.so"} <= stored


@pytest.mark.parametrize(
    ("archive", "reason"),
    [
        (lambda: b"", "404"),
        (lambda: nvidias(**{"nvvm/bin/cicc": "#!/bin/sh\nexit 1\n"}), "the trial compile failed"),
        (lambda: nvidias(**{"../../escaped": ""}), "would leave the folder"),
        (lambda: nvidias(**{"etc": "-> /etc"}), "neither a file nor a link to one beside it"),
        (lambda: nvidias()[:-200], "can't be unpacked"),
    ],
    ids=["absent", "broken", "path", "link", "cut"],
)
def test_on_any_failure_debians_package_serves(world, fetch, archive, reason):
    error, said, stored = fetch(archive(), deb(DEBIANS))
    assert error is None and reason in said
    assert {"bin/nvcc", "nvvm/bin/cicc", "include/crt/host_config.h"} <= stored
    assert not {"bin/gcc", "lib/libcudart.so"} & stored and not list(world.folder.rglob("escaped"))


@pytest.mark.parametrize(
    ("damage", "reason"),
    [
        (lambda data: data[:-1] + b"x", "does not match its sha256"),
        (lambda data: data[:100], "does not match its sha256"),
        (lambda data: data + b"x", "is larger than"),
    ],
    ids=["changed", "cut", "longer"],
)
def test_a_file_that_is_not_the_pinned_one_leaves_nothing(world, fetch, damage, reason):
    error, _, _ = fetch(nvidias(), deb(DEBIANS), damage)
    assert error.count(reason) == 2 and not list(world.store.glob("v1/parts/*"))


def test_apts_mirror():
    others = "# deb http://old/debian a main\ndeb https://vendor.example/linux/debian a stable\n"
    assert debian_mirror_in(others + "deb [arch=amd64] http://near/debian/ a main") == "http://near/debian"
    assert debian_mirror_in("URIs: http://a/debian-security\nURIs: https://b/debian\n") == "https://b/debian"
    assert debian_mirror_in(others + "deb http://archive.example/ubuntu a main") is None


def test_cuda_11_gets_its_compiler_and_a_gcc_that_it_takes():
    wanted = needs(Decision(facts(cuda=(11, 7), host=host(gcc(12)))).decision)
    assert [need.what for need in wanted][-2:] == ["g++ 11", "nvcc 11.8"]


def on_arm(machine, **changes):
    return replace(machine, python=replace(machine.python, machine="aarch64"), **changes)


def test_a_jetson_gets_no_download_that_is_for_servers():
    old, new = (on_arm(facts(cuda=cuda), is_jetson=True) for cuda in ((12, 6), (13, 0)))
    assert needs(Decision(old).decision) == [] and "JetPack" in why_no_download(old)
    assert Decision(old).plan.problems[0].fix.startswith("sudo apt install nvidia-jetpack")
    assert needs(Decision(new).decision)[-1].what == "nvcc 13.0"
    builds = [{"depends": ["libgcc", f"arm-variant * {variant}"]} for variant in ("tegra", "sbsa")]
    assert list(filter(is_for_servers, builds)) == builds[1:]


def test_fixes_on_arm_have_its_package_names():
    fixes = "\n".join(each.fix for each in Decision(on_arm(facts(host=host(None)), conda=True)).plan.problems)
    assert "gxx_linux-aarch64" in fixes and "sbsa repository" in fixes and "linux-64" not in fixes
