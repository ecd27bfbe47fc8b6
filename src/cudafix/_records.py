"""The values that every start needs: the public results, and the plan.

They are built on a small frozen record, since importing dataclasses would cost more than a warm start.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from typing_extensions import Self, dataclass_transform

    Edit = tuple[str, str, str]  # A variable; "set", or "prepend" or "append" for a colon list; a value.
else:

    def dataclass_transform(**_):
        return lambda cls: cls


__version__ = "0.1.1"


@dataclass_transform(frozen_default=True)
class Record:
    """Fields are a subclass's annotations, and defaults its class attributes."""

    def __init__(self, *args: "Any", **kwargs: "Any") -> None:
        cls = type(self)
        if len(args) == len(cls.__annotations__) and not kwargs:  # How a saved plan is read.
            self.__dict__.update(zip(cls.__annotations__, args))
            return
        given = dict(zip(cls.__annotations__, args), **kwargs)
        if len(given) != len(args) + len(kwargs) or not given.keys() <= cls.__annotations__.keys():
            raise TypeError(f"{cls.__name__} takes {', '.join(cls.__annotations__)}, once each")
        for name in cls.__annotations__:
            if name not in given and not hasattr(cls, name):
                raise TypeError(f"{cls.__name__} needs {name}")
            self.__dict__[name] = given[name] if name in given else getattr(cls, name)

    def replace(self, **changes: "Any") -> "Self":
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


class Problem(Record):
    """A cause. `evidence` has one observation a line, and `fix` one alternative a line, best first."""

    id: str
    summary: str
    evidence: str
    fix: str

    def __str__(self) -> str:
        rows = [f"  Cause     {self.summary}  [{self.id}]"]
        for index, line in enumerate(self.evidence.splitlines()):
            rows.append(f"  {'' if index else 'Evidence':8}  {line}")
        for index, line in enumerate(self.fix.splitlines()):
            rows.append(f"  {'      or' if index else 'Fix':8}  {line}")
        return "\n".join(rows)


class Candidate(Record):
    """A toolkit that was considered: where it came from, and why it won or lost."""

    origin: str
    path: str
    version: "str | None"
    chosen: bool
    reason: str


class Result(Record):
    """The decision. In `changes`, None removes a variable that was set for another environment."""

    ok: bool
    cuda_home: "str | None"
    cuda_version: "str | None"
    changes: "dict[str, str | None]"
    problems: "list[Problem]"
    candidates: "list[Candidate]"


class Plan(Record):
    ok: bool
    cuda_home: "str | None" = None
    cuda_version: "str | None" = None
    problems: "tuple[Problem, ...]" = ()
    candidates: "tuple[Candidate, ...]" = ()
    edits: "tuple[Edit, ...]" = ()
    overrides: "tuple[str, ...]" = ()  # The user's settings that the edits replace, in words.
    protected_libraries: "tuple[str, ...]" = ()  # To preload, in this order, if a foreign copy hides them.
    torch_attributes: "tuple[tuple[str, str], ...]" = ()
    applies: bool = True  # False where this torch or platform has no use for CUDA.
