"""What the readers make of spec files."""

from typing import Literal, NamedTuple

from msgspec import Struct

from covey.core.spec import SpecRef


class Problem(NamedTuple):
    path: str
    line: int
    text: str
    severity: Literal["error", "warning"] = "error"
    """An error keeps its spec from being launched."""

    def __str__(self) -> str:
        return f"{self.path}:{self.line}: {self.severity}: {self.text}"


class Unreadable(Exception):
    def __init__(self, path: str, line: int, text: str) -> None:
        self.problem = Problem(path, line, text)


class Source(NamedTuple):
    path: str
    text: str


class Spec(Struct, frozen=True, kw_only=True):
    """One task's worth of work."""

    ref: SpecRef
    title: str = ""
    state: Literal["open", "done", "draft"] = "open"
    line: int = 1
    body: str = ""
    background: tuple[Source, ...] = ()
    agent: str | None = None
    agent_line: int = 1
    needs: tuple[str, ...] = ()
    needs_line: int = 1
    files: tuple[str, ...] = ()
    priority: int = 1
    issue: str | None = None
    problems: tuple[Problem, ...] = ()

    @property
    def id(self) -> str:
        return self.ref.id

    @property
    def errors(self) -> list[Problem]:
        return [problem for problem in self.problems if problem.severity == "error"]


def broken(name: str, path: str, error: Unreadable) -> Spec:
    return Spec(ref=SpecRef(id=name, change=name, path=path), problems=(error.problem,))
