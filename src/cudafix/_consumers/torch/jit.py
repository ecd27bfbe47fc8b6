"""One JIT build: its ranks share the result, and it is never left built for another torch."""

from __future__ import annotations

import contextlib
import glob
import os
import sys
import threading
from collections.abc import Iterator, Mapping
from types import ModuleType
from typing import Any

from ..._cache import outcomes
from ..._cache.files import entry_name
from ..._model.plan import INPUT_VARIABLES
from ..._output.notices import say
from ..._probe.reading import fingerprint, read

_this_thread = threading.local()


class JitBuild:
    def __init__(self, module: ModuleType, arguments: Mapping[str, Any]) -> None:
        self.name, self.folder = arguments["name"], os.fspath(arguments["build_directory"])
        self._torch_folder = os.path.dirname(os.path.dirname(module.__file__ or ""))
        self._torch = str(getattr(sys.modules.get("torch"), "__version__", ""))
        # Ranks may differ in these two, and still build the same.
        settings = [os.environ.get(name) for name in INPUT_VARIABLES if name != "CUDA_VISIBLE_DEVICES"]
        settings += [os.environ.get(name) for name in ("CUDAFIX_ARCH", "CUDAFIX_REPAIR")]
        asked = [value for name, value in arguments.items() if name != "verbose"]
        sources = [read(os.fspath(source)) for source in arguments["sources"]]
        self._request = entry_name("request", (self._torch, settings, asked, sources))
        self._last_seen = outcomes.load(self.folder)
        self.repaired: list[str] = []

    def recall_repairs(self) -> None:
        """Otherwise every start would fail once, and then compile everything again."""
        last = outcomes.load(self.folder)
        self.repaired[:] = last.repaired if last and last.request == self._request else []

    def ended_elsewhere(self) -> outcomes.Outcome | None:
        """The outcome, if another process has run this very build since this one asked for it."""
        outcome = outcomes.load(self.folder)
        return (
            outcome if outcome and outcome != self._last_seen and outcome.request == self._request else None
        )

    def end(self, failure_log: str | None) -> None:
        self._last_seen = outcomes.Outcome(self._request, self._torch, failure_log, list(self.repaired))
        outcomes.save(self.folder, self._last_seen)

    def discard_objects_of_another_torch(self) -> None:
        """ninja doesn't follow torch's headers, and the folder's name has no torch version in it."""
        objects, last = glob.glob(f"{glob.escape(self.folder)}/*.o"), outcomes.load(self.folder)
        if last:
            stale = objects if last.built_for != self._torch else []
        else:  # It was built without cudafix, so only dates can tell.
            installed = fingerprint(f"{self._torch_folder}/version.py")
            stale = [each for each in objects if installed and os.stat(each).st_mtime_ns < installed.modified]
        if stale:
            say(f"rebuilding {self.name}, which was built before torch {self._torch} was installed")
        for path in stale:
            with contextlib.suppress(OSError):
                os.remove(path)


def current() -> JitBuild | None:
    return getattr(_this_thread, "build", None)


@contextlib.contextmanager
def running(module: ModuleType, arguments: Mapping[str, Any]) -> Iterator[None]:
    versions = getattr(getattr(module, "JIT_EXTENSION_VERSIONER", None), "entries", {})
    name, known = arguments["name"], versions.get(arguments["name"])
    _this_thread.build = JitBuild(module, arguments)
    try:
        yield
    except BaseException:
        # torch counts a failed build as done, and the next load() would only miss the library.
        versions.pop(name, None)
        if known is not None:
            versions[name] = known
        raise
    finally:
        _this_thread.build = None
