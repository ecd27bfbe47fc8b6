"""A frozen record. Importing dataclasses or typing would cost more than the whole warm start."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from typing_extensions import Self, dataclass_transform
else:

    def dataclass_transform(**_):
        return lambda cls: cls


@dataclass_transform(frozen_default=True)
class Record:
    """Fields are a subclass's annotations, and defaults its class attributes."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        cls = type(self)
        given = dict(zip(cls.__annotations__, args), **kwargs)
        if len(given) != len(args) + len(kwargs) or not given.keys() <= cls.__annotations__.keys():
            raise TypeError(f"{cls.__name__} takes {', '.join(cls.__annotations__)}, once each")
        for name in cls.__annotations__:
            if name not in given and not hasattr(cls, name):
                raise TypeError(f"{cls.__name__} needs {name}")
            self.__dict__[name] = given[name] if name in given else getattr(cls, name)

    def replace(self, **changes: Any) -> Self:
        return type(self)(**{**vars(self), **changes})

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"{type(self).__name__} is immutable")

    def __eq__(self, other: object) -> bool:
        return type(self) is type(other) and vars(self) == vars(other)

    def __hash__(self) -> int:
        return hash(tuple(vars(self).values()))

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={value!r}" for name, value in vars(self).items())
        return f"{type(self).__name__}({fields})"
