"""The conda-forge channel: finds, downloads and unpacks its packages, with py-rattler's help."""

from __future__ import annotations

import contextlib
import json
import os
import re
import shutil
import subprocess
import time
from collections.abc import Callable
from typing import Any, Dict

from .._choose.missing import PYPI, Need, conda_reader
from .._model.interpreter import Interpreter
from . import condarc
from .source import ATTEMPTS, FetchError, NotFound
from .web import Web, as_url, web_for, with_login

Package = Dict[str, Any]  # As helper_child.py describes it.

_CHILD = os.path.join(os.path.dirname(__file__), "helper_child.py")
_SECONDS = 900


def helpers(python: Interpreter, mirror: str | None) -> list[Need]:
    """The Python packages that it takes to read the channel."""
    tag = f"{python.implementation}{python.version[0]}{python.version[1]}{python.abi_flags}"
    found = [conda_reader(python)]
    if not mirror and condarc.settings_files(python.prefix):
        found.append(Need(f"yaml{tag}", "PyYAML, for .condarc", PYPI, 0.8, "MIT", package="PyYAML"))
    return found


def is_for_servers(package: Package) -> bool:
    """On Arm, CUDA's packages have builds for servers (sbsa) and for Jetson (tegra) under one name."""
    return not any(re.match(r"arm-variant\b.*tegra", each) for each in package["depends"])


class Channel:
    def __init__(
        self, python: Interpreter, scratch: str, mirror: str | None, obtain: Callable[[Need], str]
    ) -> None:
        """`obtain` gives the folder of a helper, and downloads it first if need be."""
        self._python, self._scratch, self._web = python, scratch, Web()
        self.platform = python.conda_platform
        try:
            self._helpers = [obtain(need) for need in helpers(python, mirror)]
        except NotFound:
            if python.free_threaded:
                raise FetchError(
                    "conda-forge is read with py-rattler, which has no wheel for a free-threaded Python. Run "
                    "`cudafix install` under an ordinary Python with the same torch, then here again"
                ) from None
            raise
        files = [] if mirror else condarc.settings_files(python.prefix)
        conda_settings = self._ask({"settings": files}, "read conda's settings") if files else {}
        self.url = as_url(mirror or condarc.channel_url(conda_settings))
        self._web = web_for(python, conda_settings)
        with contextlib.suppress(NotFound):  # py-rattler's own errors don't say what is wrong with a server.
            self._web.open(f"{self.url}/noarch/repodata.json", lambda response: None)

    def find(self, specs: list[str], *, with_dependencies: bool) -> list[Package]:
        """Every package that fits or, with dependencies, one consistent set."""
        if with_dependencies and self.platform == "linux-aarch64":
            specs = [*specs, "arm-variant=*=sbsa"]
        request = {"channel": with_login(self.url), "platform": self.platform, "specs": specs}
        options = {"solve": with_dependencies, "cache": f"{self._scratch}/repodata"}
        return list(filter(is_for_servers, self._ask({**request, **options}, f"read {self.url}", ATTEMPTS)))

    def unpack(self, package: Package, folder: str) -> None:
        algorithm = next((name for name in ("sha256", "md5") if package[name]), None)
        if algorithm is None:
            raise FetchError(f"{self.url} gives no checksum for {package['file']}")
        url = f"{self.url}/{package['subdir']}/{package['file']}"
        archive = self._web.download(url, self._scratch, algorithm, package[algorithm])
        self._ask({"extract": [archive, archive + ".unpacked"]}, f"unpack {package['file']}")
        os.unlink(archive)
        shutil.rmtree(f"{archive}.unpacked/info", ignore_errors=True)
        _move_into(archive + ".unpacked", folder)

    def _ask(self, request: dict[str, Any], task: str, attempts: int = 1) -> Any:
        web, env = self._web, {**os.environ, "TMPDIR": self._scratch}
        if web.proxy:
            env.update(dict.fromkeys(("https_proxy", "http_proxy", "HTTPS_PROXY", "HTTP_PROXY"), web.proxy))
        if web.cert:
            env["SSL_CERT_DIR" if os.path.isdir(web.cert) else "SSL_CERT_FILE"] = web.cert
        command = [self._python.executable, "-I", "-S", "-B", _CHILD, *self._helpers]
        text = json.dumps(request).encode()
        for attempt in range(attempts):
            time.sleep(attempt)
            try:
                done = subprocess.run(command, input=text, env=env, capture_output=True, timeout=_SECONDS)
            except subprocess.TimeoutExpired:
                raise FetchError(f"can't {task}: no answer in {_SECONDS} s") from None
            reply = json.loads(done.stdout) if done.returncode == 0 else {"error": _how_it_died(done)}
            if "answer" in reply:
                return reply["answer"]
            if reply.get("kind") == "SolverError":
                raise NotFound(f"{self.url} can't supply {' with '.join(request['specs'])}")
        raise FetchError(f"can't {task}: {' '.join(reply['error'].split())}")


def _how_it_died(done: subprocess.CompletedProcess[bytes]) -> str:
    return f"the helper ended with status {done.returncode}. {done.stderr[-200:].decode(errors='replace')}"


def _move_into(source: str, folder: str) -> None:
    """Merges one package into a prefix. It never goes through a link that another package made."""
    os.makedirs(folder, exist_ok=True)
    for entry in os.scandir(source):
        target = os.path.join(folder, entry.name)
        if not os.path.lexists(target):
            os.rename(entry.path, target)
        elif entry.is_dir(follow_symlinks=False) and os.path.isdir(target) and not os.path.islink(target):
            _move_into(entry.path, target)
