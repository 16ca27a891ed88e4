"""Tools for what the project has written down: specs, governance documents and learnings."""

from collections.abc import Iterable, Iterator
from typing import Annotated

import msgspec
from msgspec import Meta

from covey.app.context import Context
from covey.app.oneshot.papers import governance_documents
from covey.app.queries.learnings import learnings
from covey.app.setup.trust import require_trust
from covey.app.specs.survey import Survey
from covey.app.specs.writing import allows_writes, write_spec
from covey.core.errors import UsageError
from covey.core.text import listed, nearest, one_line
from covey.entry.mcp.tool import Report, Seat, Tool, lines


class Specs(Report, frozen=True, kw_only=True):
    """List the project's specs, each with its state, its task and the specs that it needs."""

    name = "specs"
    spec: Annotated[str, Meta(description="Only this spec or feature, with its full text.")] = ""

    def run(self, seat: Seat) -> Iterator[str]:
        survey = Survey(seat.ctx)
        specs = survey.named([self.spec] if self.spec else [])
        rows = lines(msgspec.to_builtins(survey.row(spec)) for spec in specs)
        yield from rows or [f"{survey.emptiness}."]
        if self.spec:
            texts = {spec.ref.path: spec.body for spec in specs}
            texts |= {path: text for spec in specs for path, text in spec.background}
            yield from (f"\n==> {path} <==\n{text}\n" for path, text in texts.items())


class CheckSpecs(Report, frozen=True, kw_only=True):
    """Name each problem of the unfinished specs, with file and line. A spec with an error cannot
    be launched."""

    name = "check_specs"
    spec: Annotated[str, Meta(description="Only this spec or feature.")] = ""

    def run(self, seat: Seat) -> Iterable[str]:
        survey = Survey(seat.ctx)
        problems = survey.problems(survey.named([self.spec] if self.spec else []))
        clean = "No problems." if survey.specs else f"{survey.emptiness}."
        return [f"{problem}\n" for problem in problems] or [clean]


class WriteSpec(Tool, frozen=True, kw_only=True):
    """Write one Markdown file of a spec in the user's checkout, making its folder if need be. It
    commits and launches nothing. The result names the problems that the file has."""

    name = "write_spec"
    destructive = True
    path: Annotated[str, Meta(description="Below the folder of specs, such as add-auth/tasks.md.")]
    text: str
    replace: Annotated[bool, Meta(description="Needed if the file exists.")] = False

    def run(self, seat: Seat) -> Iterable[str]:
        path = write_spec(seat.ctx, self.path, self.text, replace=self.replace)
        survey = Survey(seat.ctx)
        problems = (each for each in survey.problems(survey.specs) if each.path == path)
        return [f"wrote {path}\n", *(f"{problem}\n" for problem in problems)]


class Governance(Report, frozen=True, kw_only=True):
    """Read the rules that work is judged by, such as the definition of done, the test strategy,
    the security checklist, the constitution and the decision records."""

    name = "governance"
    document: Annotated[str, Meta(description="Leave it out to list them.")] = ""

    def run(self, seat: Seat) -> Iterable[str]:
        require_trust(seat.ctx)
        kinds = governance_documents(seat.ctx)
        found = {f"{kind}/{n}": text for kind, files in kinds.items() for n, text in files.items()}
        if not self.document:
            return [f"{name}\n" for name in found] or ["The project names none."]
        wanted = [name for name in found if self.document in (name, name.partition("/")[0])]
        if not wanted:
            raise UsageError(
                f"there is no document {one_line(self.document)}",
                f"{nearest(self.document, [*kinds, *found])}there are: {listed(found) or 'none'}",
            )
        return (f"==> {name} <==\n{found[name].decode(errors='replace')}\n" for name in wanted)


class Learnings(Report, frozen=True, kw_only=True):
    """List what keeps going wrong in this repository: findings that recur, conflicts, friction."""

    name = "learnings"

    def run(self, seat: Seat) -> Iterable[str]:
        return lines(map(msgspec.to_builtins, learnings(seat.ctx)))


def writing_tools(ctx: Context) -> tuple[type[Tool], ...]:
    return (WriteSpec,) if allows_writes(ctx) else ()
