"""A conda mirror of our own that misbehaves. Only py-rattler and PyYAML come from the real index."""

import hashlib
import io
import json
import sys
import tarfile

import pytest

from real.supplies import run
from server import Server, basic
from world import CCCL_FILES, compiler_files, runtime_files, write

pytestmark = [pytest.mark.real, pytest.mark.ci]
NEEDED = ["cuda-nvcc-dev_linux-64", "cuda-nvvm-tools", "cuda-crt-tools", "cuda-crt-dev_linux-64"]


def publish(server, packages):
    records = {}
    for (name, version), files in packages.items():
        index = {"name": name, "version": version, "build": "0", "build_number": 0, "subdir": "linux-64"}
        path = server.folder / "linux-64" / f"{name}-{version}-0.tar.bz2"
        path.parent.mkdir(exist_ok=True)
        with tarfile.open(path, "w:bz2") as archive:
            for member, text in {"info/index.json": json.dumps(index), **files}.items():
                entry = tarfile.TarInfo(member)
                entry.size, entry.mode = len(text), 0o755
                archive.addfile(entry, io.BytesIO(text.encode()))
        data = path.read_bytes()
        records[path.name] = {
            **index,
            "depends": [],
            "size": len(data),
            "sha256": hashlib.sha256(data).hexdigest(),
        }
    repodata = {"linux-64/repodata.json": {"packages": records}, "noarch/repodata.json": {"packages": {}}}
    write(server.folder, {name: json.dumps(content) for name, content in repodata.items()})


CCCL = {("cuda-cccl_linux-64", "12.4.1"): {f"targets/x86_64-linux/{n}": t for n, t in CCCL_FILES.items()}}
NVCC = {("cuda-nvcc-tools", "12.6.1"): compiler_files("12.6"), **{(name, "12.6.1"): {} for name in NEEDED}}


@pytest.fixture(scope="module")
def helper_wheels(tmp_path_factory):
    folder = tmp_path_factory.mktemp("helpers")
    run(
        sys.executable, "-m", "pip", "download", "-qq", "--no-deps", "-d", folder, "py-rattler<0.31", "PyYAML"
    )
    return folder


@pytest.fixture
def server(world, helper_wheels):
    world.set_torch("cuda = '12.5'")
    extras = {"include/cuda_profiler_api.h": "", "include/nvml.h": ""}
    write(world.site / "nvidia/cuda_runtime", {**runtime_files("12.5"), **extras})
    server = Server(world.folder / "mirror")
    publish(server, {**CCCL, **NVCC})
    world.env.update(PIP_NO_INDEX="1", PIP_FIND_LINKS=helper_wheels, CUDAFIX_CONDA_MIRROR=server.url)
    yield server
    server.close()


def fails(world, *flags, **env):
    done = world.cudafix("install", "--yes", *flags, **env)
    assert done.returncode == 1 and "Traceback" not in done.stderr
    return done.stderr


def succeeds(world, **env):
    done = world.cudafix("install", "--yes", **env)
    assert done.returncode == 0, done.stderr
    assert world.python("out = cudafix.setup().cuda_version") == ("12.6", "")


def test_a_mirror_that_is_down_lacks_the_minor_or_corrupts_a_file(world, server):
    assert "can't read http://127.0.0.1:9" in fails(world, "--conda-mirror", "http://127.0.0.1:9")
    publish(server, CCCL)
    assert "has no cuda-nvcc-tools 12.5" in fails(world)
    publish(server, {**CCCL, **NVCC})
    server.fault = "corrupt"
    assert "does not match its sha256" in fails(world)
    server.fault = None
    succeeds(world)


@pytest.mark.parametrize("mishap", [503, 429, "drop", "cut"])
def test_one_mishap_for_each_kind_of_file(world, server, mishap):
    server.once.update(
        dict.fromkeys(("noarch/repodata.json", "linux-64/repodata.json", "nvcc-tools"), mishap)
    )
    succeeds(world)
    assert server.once == {}


@pytest.mark.parametrize("place", ["url", "netrc"])
def test_a_login_across_a_308(world, server, place):
    server.login, server.redirect = basic("ada@lab:s3cr@tw0rd"), 308
    mirror = f"{server.url}/moved"
    if place == "url":
        mirror = mirror.replace("//", "//ada@lab:s3cr@tw0rd@")
    else:
        write(world.folder, {"home/.netrc": "machine 127.0.0.1 login ada@lab password s3cr@tw0rd\n"})
    succeeds(world, CUDAFIX_CONDA_MIRROR=mirror)


def test_a_login_does_not_follow_a_redirect_to_another_server(world, server):
    front = Server(world.folder / "front")
    front.login, front.moved_to = basic("me:word"), server.url
    succeeds(world, CUDAFIX_CONDA_MIRROR=front.url.replace("//", "//me:word@") + "/moved")
    assert server.logins_seen == {None}
    front.close()


def test_a_refusal_is_called_one_and_shows_no_secret(world, server):
    server.login, server.refusal = "other", 403
    said = fails(world, "--conda-mirror", server.url.replace("//", "//ada@lab:s3cr@tw0rd@"))
    assert "403" in said and "check the login" in said and "s3cr" not in said and "tw0rd" not in said


@pytest.mark.parametrize(
    "settings",
    [
        "channel_alias: {}\n",
        "\ufeff# ours\r\ncustom_channels:\r\n  conda-forge: '{}/'\r\n",
        "channels:\n  - defaults\n  - {}/conda-forge/\n",
        "mirrored_channels: {{conda-forge: ['{}/conda-forge']}}\n",
    ],
)
def test_the_mirror_in_condarc(world, server, settings):
    (server.folder / "conda-forge").symlink_to(".")
    (world.folder / "home/.condarc").write_text(settings.format(server.url), encoding="utf-8")
    succeeds(world, CUDAFIX_CONDA_MIRROR=None)
    assert any(path.startswith("/conda-forge/linux-64/cuda-nvcc-tools") for path in server.requests)


def test_a_condarc_that_is_no_yaml(world, server):
    write(world.folder, {"home/.condarc": "channels: [https://me:hunter2@host\n"})
    said = fails(world, CUDAFIX_CONDA_MIRROR=None)
    assert ".condarc is not a YAML mapping" in said and "hunter2" not in said
