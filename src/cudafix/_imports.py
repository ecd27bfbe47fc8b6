"""Finds a module as Python would, and adds an action to its loading."""

# This file is imported under the import lock, where waiting for another thread's import could deadlock.
# So it imports only what is built in, and not __future__.

import _thread
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any

_searching: "set[tuple[object, int]]" = set()  # Finder and thread.


def spec_with_action(
    finder: object,
    name: str,
    path: "Sequence[str] | None",
    target: "ModuleType | None",
    action: "Callable[[ModuleType], None]",
    before: bool,
) -> "ModuleSpec | None":
    search = finder, _thread.get_ident()
    if search in _searching:  # Other hooks delegate back to the whole of sys.meta_path, as this one does.
        return None
    _searching.add(search)
    try:
        specs = (f.find_spec(name, path, target) for f in list(sys.meta_path) if hasattr(f, "find_spec"))
        spec = next(filter(None, specs), None)
    finally:
        _searching.discard(search)
    if spec and hasattr(spec.loader, "exec_module"):
        spec.loader = _LoaderWithAction(spec, action, before)  # type: ignore[assignment]
    return spec


class _LoaderWithAction:
    def __init__(self, spec: "ModuleSpec", action: "Callable[[ModuleType], None]", before: bool) -> None:
        self._spec, self._action, self._before = spec, action, before
        self._loader: Any = spec.loader

    def __getattr__(self, name: str) -> "Any":
        return getattr(object.__getattribute__(self, "_loader"), name)

    def exec_module(self, module: "ModuleType") -> None:
        # Tools look at a module's loader, so the real one goes back.
        module.__loader__ = self._spec.loader = self._loader
        if self._before:
            self._action(module)
        self._loader.exec_module(module)
        if not self._before:
            self._action(module)
