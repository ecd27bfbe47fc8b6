"""Runs an action just before or after certain modules are imported."""

# The start-up hook loads this file in every Python, so it imports only what is built in.

import _thread
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any


class ImportWatcher:
    """It stays on `sys.meta_path`, since a mere `find_spec()` by another library must not use it up."""

    def __init__(
        self, names: "Collection[str]", action: "Callable[[ModuleType], object]", *, before: bool
    ) -> None:
        self.names, self.action, self.before = names, action, before
        self._searching_threads: set[int] = set()

    def start(self, act_if_imported: bool = True) -> None:
        if self not in sys.meta_path:
            sys.meta_path.insert(0, self)
        for module in map(sys.modules.get, self.names):
            if module is not None and act_if_imported:
                self.action(module)

    def stop(self) -> None:
        if self in sys.meta_path:
            sys.meta_path.remove(self)

    def find_spec(
        self, name: str, path: "Sequence[str] | None", target: "ModuleType | None" = None
    ) -> "ModuleSpec | None":
        # Other hooks delegate back to the whole of sys.meta_path, as this one does.
        if name not in self.names or _thread.get_ident() in self._searching_threads:
            return None
        self._searching_threads.add(_thread.get_ident())
        try:
            finders = [finder for finder in sys.meta_path if hasattr(finder, "find_spec")]
            spec = next(filter(None, (finder.find_spec(name, path, target) for finder in finders)), None)
        finally:
            self._searching_threads.discard(_thread.get_ident())
        if spec and hasattr(spec.loader, "exec_module"):
            spec.loader = _LoaderWithAction(spec, self)  # type: ignore[assignment]
        return spec


class _LoaderWithAction:
    def __init__(self, spec: "ModuleSpec", watcher: ImportWatcher) -> None:
        self._spec, self._watcher = spec, watcher
        self._loader: Any = spec.loader

    def __getattr__(self, name: str) -> "Any":
        return getattr(object.__getattribute__(self, "_loader"), name)

    def exec_module(self, module: "ModuleType") -> None:
        # Tools look at a module's loader, so the real one goes back.
        module.__loader__ = self._spec.loader = self._loader
        if self._watcher.before:
            self._watcher.action(module)
        self._loader.exec_module(module)
        if not self._watcher.before:
            self._watcher.action(module)
