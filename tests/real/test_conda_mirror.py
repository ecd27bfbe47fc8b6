"""A conda mirror of our own that misbehaves. Only py-rattler comes from the real index."""

import hashlib
import io
import json
import os
import tarfile

import pytest

from server import Server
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


def test_a_mirror_that_is_down_lacks_the_minor_or_corrupts_a_file(world):
    world.set_torch("cuda = '12.5'")
    extras = {"include/cuda_profiler_api.h": "", "include/nvml.h": ""}
    write(world.site / "nvidia/cuda_runtime", {**runtime_files("12.5"), **extras})
    world.env.update({name: value for name, value in os.environ.items() if name.startswith(("PIP_", "SSL_"))})
    server = Server(world.folder / "mirror")

    def install(mirror=server.url):
        done = world.cudafix("install", "--yes", "--conda-mirror", mirror)
        assert "Traceback" not in done.stderr
        return done.returncode, done.stderr

    status, said = install("http://127.0.0.1:9")
    assert status == 1 and "can't read http://127.0.0.1:9" in said

    cccl = {("cuda-cccl_linux-64", "12.4.1"): {f"targets/x86_64-linux/{n}": t for n, t in CCCL_FILES.items()}}
    publish(server, cccl)
    status, said = install()
    assert status == 1 and "has no cuda-nvcc-tools 12.5" in said

    nvcc = {
        ("cuda-nvcc-tools", "12.6.1"): compiler_files("12.6"),
        **{(name, "12.6.1"): {} for name in NEEDED},
    }
    publish(server, {**cccl, **nvcc})
    server.fault = "corrupt"
    status, said = install()
    assert status == 1 and "does not match its sha256" in said

    server.fault = None
    assert install()[0] == 0
    assert world.python("out = cudafix.setup().cuda_version") == ("12.6", "")
    server.close()
