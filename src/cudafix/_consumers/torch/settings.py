"""Settles what one of torch's builds needs, from the user's settings as they are at that moment."""

from __future__ import annotations

import contextlib
import os
import re
import threading
from collections.abc import Callable, Iterable, Iterator
from types import ModuleType
from typing import Any

from ..._apply import journal
from ..._apply.builds import in_force
from ..._catalog.components import ANY_LIBRARY
from ..._choose.targets import split_flags
from ..._model.plan import ARCHS, CUDA_BUILDS, JIT_CUDA, LINK, START, WITH_CUDA, Plan
from ..._model.versions import dotted
from .. import run_path
from ..patches import Patches
from ..watchers import Planner
from .repairs import settle_archs


class BuildSettings:
    def __init__(self, module: ModuleType, patches: Patches, plan: Plan, planner: Planner) -> None:
        self._module, self._planner, self._attributes = module, planner, patches
        self._this_thread, self.plan = threading.local(), plan
        self._adopt(plan)

    @contextlib.contextmanager
    def during(
        self, scope: str, with_cuda: bool = False, link_words: Iterable[object] = ()
    ) -> Iterator[Plan]:
        """Inside another build's step, that build's scope stands."""
        if self._scope:
            yield self.plan
            return
        self._decide_again()
        scopes = [scope, WITH_CUDA] if with_cuda else [scope]
        if run_path.is_needed(link_words, self.plan):
            scopes.append(LINK)
        self._this_thread.scope = scope
        try:
            with in_force(self.plan.changes_in(*scopes)):
                yield self.plan
        finally:
            self._this_thread.scope = None

    def arch_flags(self, call: Callable[[], Any]) -> Any:
        """torch's own answer stands, unless it has none or nvcc doesn't know one of its architectures."""
        with self.during(JIT_CUDA) as plan:
            return settle_archs(self._workable_arch_flags(call, plan), plan, hard_coded=False)

    def _workable_arch_flags(self, call: Callable[[], Any], plan: Plan) -> Any:
        if not plan.changes_in(ARCHS):
            return call()
        with contextlib.suppress(IndexError, ValueError, RuntimeError, AssertionError):
            flags = call()
            if all(dotted(target.version) in plan.nvcc_archs for target in split_flags(flags)[0]):
                return flags
        with in_force([*journal.read(os.environ).changes, *plan.changes_in(ARCHS)]):
            return call()

    def join_cuda_home(self, call: Callable[[], Any], paths: tuple[str, ...]) -> Any:
        """With no nvcc, CUDA_HOME stays unset, and only builds with no .cu file get the wheels' files."""
        is_host_only = self.plan.cuda_home and not self.plan.cuda_version
        if is_host_only and self._scope not in CUDA_BUILDS:
            return os.path.join(self.plan.cuda_home or "", *paths)
        return call()

    @contextlib.contextmanager
    def describing(self, scope: str) -> Iterator[None]:
        """For a call that only describes a build, and so needs no variables."""
        outer, self._this_thread.scope = self._scope, scope
        try:
            yield
        finally:
            self._this_thread.scope = outer

    @property
    def _scope(self) -> str | None:
        return getattr(self._this_thread, "scope", None)

    def _decide_again(self) -> None:
        # torch goes by the module's CUDA_HOME, which the user may have assigned, and not by the variable.
        frozen, plan = getattr(self._module, "CUDA_HOME", None), self._planner({})
        if frozen not in (None, self._home_we_chose, plan and plan.cuda_home):
            plan = self._planner({"CUDA_HOME": os.fspath(frozen or "")})
        was_cleared_by_user = frozen is None and self._had_home
        if plan and not was_cleared_by_user:
            self._adopt(plan)

    def _adopt(self, plan: Plan) -> None:
        attributes: dict[str, str | None] = dict(plan.attributes)
        if not plan.consumer_has_cuda:  # Build scripts take torch's CUDA_HOME to mean that it has CUDA.
            attributes.pop("CUDA_HOME", None)
        earlier = self.plan.attributes.get("CUDNN_HOME")
        if earlier and getattr(self._module, "CUDNN_HOME", None) == earlier:
            attributes.setdefault("CUDNN_HOME", None)  # It must not go on naming the earlier toolkit.
        self.plan = plan
        for name, value in attributes.items():
            if getattr(self._module, name, value) != value:
                self._attributes.set(self._module, name, value)
        home = getattr(self._module, "CUDA_HOME", None)
        is_cure = any(change.variable == "CUDA_HOME" and change.cures for change in plan.changes_in(START))
        self._had_home = home is not None
        self._home_we_chose = home if is_cure or not plan.cuda_version else None


def mentions_cuda(settings: Iterable[object], plan: Plan) -> bool:
    """Whether any of a build's folders, libraries or flags leads to CUDA."""
    text = " ".join(map(str, settings))
    names_cuda = re.search(rf"\b(l|lib)?({ANY_LIBRARY}|cuda|torch_cuda)\b", text)
    return bool(names_cuda or (plan.cuda_home and f"{plan.cuda_home.rstrip('/')}/include" in text))


def has_kernels(sources: Iterable[str | os.PathLike[str]] | str) -> bool:
    names = [sources] if isinstance(sources, str) else sources
    return any(os.fspath(name).endswith((".cu", ".cuh")) for name in names)
