"""A package server on loopback that can be made to misbehave."""

import functools
import hashlib
import http.server
import threading
import urllib.parse
import zipfile

from world import CCCL_FILES, compiler_files


class Server:
    def __init__(self, folder, tls=None):
        self.folder, self.requests, self.login = folder, [], None
        self.fault = None  # "corrupt", "cut" or "stall", for the files whose name holds `self.victim`.
        self.victim, self.stalling, self.released = "nvcc", threading.Event(), threading.Event()
        folder.mkdir()
        handler = functools.partial(_Handler, self, directory=str(folder))
        self._server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler)
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.url = f"http{'s' if tls else ''}://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def close(self):
        self.released.set()
        self._server.shutdown()
        self._server.server_close()

    def add_wheel(self, name, version, files, tag="py3-none-any", attributes=""):
        page = self.folder / "simple" / name / "index.html"
        page.parent.mkdir(parents=True, exist_ok=True)
        wheel = self.folder / f"{name.replace('-', '_')}-{version}-{tag}.whl"
        with zipfile.ZipFile(wheel, "w") as archive:
            for member, text in files.items():
                archive.writestr(member, text)
        digest = hashlib.sha256(wheel.read_bytes()).hexdigest()
        with open(page, "a") as links:
            links.write(f'<a href="../../{wheel.name}#sha256={digest}" {attributes}>{wheel.name}</a>\n')

    def add_cuda(self, release):
        parts = {"nvcc": compiler_files(release), "cccl": CCCL_FILES}
        parts.update(profiler={"include/cuda_profiler_api.h": ""}, nvml={"include/nvml.h": "x" * 300_000})
        pins = "".join(
            f"Requires-Dist: nvidia-cuda-{part}=={release}.*; extra == '{part}'\n" for part in parts
        )
        self.add_wheel("cuda-toolkit", f"{release}.0", {"cuda_toolkit.dist-info/METADATA": pins})
        for part, files in parts.items():
            inside = {f"nvidia/cu42/{name}": text for name, text in files.items()}
            self.add_wheel(f"nvidia-cuda-{part}", f"{release}.1", inside)


class _Handler(http.server.SimpleHTTPRequestHandler):
    def __init__(self, owner, *args, **options):
        self.owner = owner
        super().__init__(*args, **options)

    def do_GET(self):
        self.owner.requests.append(self.path)
        self.path = urllib.parse.urlsplit(self.path).path  # A proxy is asked for the whole URL.
        if self.owner.login and self.headers["Authorization"] != self.owner.login:
            self.send_error(401)
        else:
            super().do_GET()

    def copyfile(self, source, output):
        data, owner = source.read(), self.owner
        fault = owner.victim in self.path and self.path.endswith((".whl", ".bz2")) and owner.fault
        if fault == "corrupt":
            data = data[::-1]
        elif fault:
            data = data[: len(data) // 2]
        output.write(data)
        if fault == "stall":
            owner.stalling.set()
            owner.released.wait(60)

    def log_message(self, *_):
        pass
