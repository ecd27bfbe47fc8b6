"""A package server on loopback that can be made to misbehave."""

import base64
import functools
import gzip
import hashlib
import http.server
import json
import re
import ssl
import subprocess
import threading
import urllib.parse
import zipfile

from world import CCCL_FILES, compiler_files


def basic(login):
    return "Basic " + base64.b64encode(login.encode()).decode()


def private_tls(folder):
    """A server's context for 127.0.0.1 and localhost, and the certificate that a client must trust."""
    certificate, key = folder / "cert.pem", folder / "key.pem"
    command = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test"
    command += " -addext subjectAltName=IP:127.0.0.1,DNS:localhost"
    subprocess.run([*command.split(), "-out", certificate, "-keyout", key], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    return context, certificate


class Server:
    """It serves its folder. Under /moved/ it answers with a redirect to the same path without that."""

    def __init__(self, folder, tls=None):
        self.folder, self.requests, self.logins_seen = folder, [], set()
        self.login, self.refusal = None, 401
        self.fault = None  # "corrupt", "cut" or "stall", for the packages whose name holds `self.victim`.
        self.once = {}  # A word in a path, and what the first such request gets: a status, "drop" or "cut".
        self.redirect, self.moved_to = 302, ""
        self.pages = "html"  # Or "json" or "gzip".
        self.silent = False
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

    def add_wheel(self, name, version, files, metadata=""):
        page = self.folder / "simple" / name / "index.html"
        page.parent.mkdir(parents=True, exist_ok=True)
        stem = f"{name.replace('-', '_')}-{version}"
        info = {
            "METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{metadata}",
            "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
            "RECORD": "",
        }
        files = {**files, **{f"{stem}.dist-info/{member}": text for member, text in info.items()}}
        files[f"{stem}.dist-info/RECORD"] = "".join(f"{member},,\n" for member in files)
        wheel = self.folder / f"{stem}-py3-none-any.whl"
        with zipfile.ZipFile(wheel, "w") as archive:
            for member, text in files.items():
                archive.writestr(member, text)
        digest = hashlib.sha256(wheel.read_bytes()).hexdigest()
        with open(page, "a") as links:
            links.write(f'<a href="../../{wheel.name}#sha256={digest}">{wheel.name}</a>\n')

    def add_cuda(self, release, patch=1):
        wheels = {
            "nvcc": ("nvidia-cuda-nvcc", compiler_files(release)),
            "cccl": ("nvidia-cuda-cccl", CCCL_FILES),
            "profiler": ("nvidia-cuda-profiler-api", {"include/cuda_profiler_api.h": ""}),
            "nvml": ("nvidia-nvml-dev", {"include/nvml.h": "x" * 300_000}),
            "curand": ("nvidia-curand", {"include/curand_kernel.h": "", "lib/libcurand.so.10": ""}),
        }
        pins = ""
        for extra, (name, files) in wheels.items():
            self.add_wheel(name, f"{release}.{patch}", {f"nvidia/cu42/{path}": files[path] for path in files})
            pins += f"Provides-Extra: {extra}\nRequires-Dist: {name}=={release}.*; extra == '{extra}'\n"
        self.add_wheel("cuda-toolkit", f"{release}.0", {}, pins)


class _Handler(http.server.SimpleHTTPRequestHandler):
    def __init__(self, owner, *args, **options):
        self.owner, self.mishap = owner, None
        super().__init__(*args, **options)

    def do_HEAD(self):
        self.answer(super().do_HEAD)

    def do_GET(self):
        self.owner.requests.append(self.path)
        word = next((word for word in self.owner.once if word in self.path), None)
        self.mishap = self.owner.once.pop(word, None)
        self.answer(super().do_GET)

    def answer(self, serve_file):
        owner = self.owner
        owner.logins_seen.add(self.headers["Authorization"])
        self.path = urllib.parse.urlsplit(self.path).path  # A proxy is asked for the whole URL.
        page = owner.folder / self.path.strip("/") / "index.html"
        if owner.silent:
            owner.released.wait(60)
        elif self.mishap == "drop":
            self.close_connection = True
        elif isinstance(self.mishap, int):
            self.send_error(self.mishap)
        elif owner.login and self.headers["Authorization"] != owner.login:
            self.send_error(owner.refusal)
        elif self.path.startswith("/moved/"):
            self.reply(owner.redirect, b"", {"Location": owner.moved_to + self.path[len("/moved") :]})
        elif owner.pages == "gzip" and page.exists():
            self.reply(
                200,
                gzip.compress(page.read_bytes()),
                {"Content-Encoding": "gzip", "Content-Type": "text/html"},
            )
        elif owner.pages == "json" and page.exists():
            links = re.findall(r'href="(.*)#sha256=(\w+)">(.*)<', page.read_text())
            files = [
                {"url": url, "hashes": {"sha256": digest}, "filename": name} for url, digest, name in links
            ]
            body = json.dumps({"meta": {"api-version": "1.0"}, "name": page.parent.name, "files": files})
            self.reply(200, body.encode(), {"Content-Type": "application/vnd.pypi.simple.v1+json"})
        else:
            serve_file()

    def reply(self, status, body, headers):
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(body)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def copyfile(self, source, output):
        data, owner = source.read(), self.owner
        is_victim = owner.victim in self.path and self.path.endswith((".whl", ".bz2"))
        fault = self.mishap or (is_victim and owner.fault)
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
