"""Replaces another package's attributes, and puts them back."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from typing import Any

_ABSENT = object()


class Patches:
    def __init__(self) -> None:
        self._made: list[tuple[object, str, object, object]] = []  # Owner, name, original, replacement.

    def set(self, owner: object, name: str, replacement: object) -> None:
        self._made.append((owner, name, getattr(owner, name), replacement))
        setattr(owner, name, replacement)

    def inherit(self, owner: type, name: str) -> None:
        """Gives a class a method that only calls its base's, so that there is one to wrap."""

        def method(self: Any) -> Any:
            return getattr(super(owner, self), name)()

        if name not in vars(owner):
            self._made.append((owner, name, _ABSENT, method))
            setattr(owner, name, method)

    def wrap(
        self,
        owner: object,
        name: str,
        around: Callable[..., Any],
        *parameters: str,
        all_arguments: bool = False,
    ) -> None:
        """`around` gets the original call, ready to run, then the arguments that `parameters` name, or all.

        A function that is absent, or lacks one of those parameters, is left alone.
        """
        original: Any = getattr(owner, name, None)
        if not has_parameters(original, *parameters):
            return

        @functools.wraps(original)
        def wrapper(*args: Any, **kwargs: Any) -> Any:
            call = functools.partial(original, *args, **kwargs)
            try:
                bound = inspect.signature(original).bind(*args, **kwargs)
            except TypeError:
                return call()
            bound.apply_defaults()
            if all_arguments:
                return around(call, dict(bound.arguments))
            return around(call, *(bound.arguments[parameter] for parameter in parameters))

        self.set(owner, name, wrapper)

    def undo(self) -> None:
        """What someone else has replaced since stays as they left it."""
        while self._made:
            owner, name, original, replacement = self._made.pop()
            if getattr(owner, name, None) is not replacement:
                continue
            if original is _ABSENT:
                delattr(owner, name)
            else:
                setattr(owner, name, original)


def has_parameters(function: Any, *names: str) -> bool:
    try:
        return set(names) <= inspect.signature(function).parameters.keys()
    except (TypeError, ValueError):
        return False
