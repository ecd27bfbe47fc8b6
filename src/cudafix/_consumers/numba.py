"""Keeps Numba on the toolkit that it had. It would take any CUDA_HOME, unchecked, over /usr/local/cuda."""

# The start-up hook loads this file in every Python, so it imports the rest on use.

import os

from .._apply.imports import ImportWatcher

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType


def _attach(module: "ModuleType") -> None:
    original = getattr(module, "get_cuda_home", None)
    if original is None or original.__module__ == __name__:
        return

    def get_cuda_home(*subfolders: str) -> object:
        from .._apply.journal import without_changes
        from .._catalog.layouts import DEFAULT_HOME

        env = without_changes(os.environ)
        named = env.get("CUDA_HOME") or env.get("CUDA_PATH")
        if not os.path.isdir(f"{named or DEFAULT_HOME}/nvvm/lib64"):
            return original(*subfolders)
        return os.path.join(named, *subfolders) if named else None

    vars(module)["get_cuda_home"] = get_cuda_home


watcher = ImportWatcher(["numba.cuda.cuda_paths"], _attach, before=False)
