import json
import os
from pathlib import Path

import click

from covey.app.context import Context
from covey.app.setup import importing
from covey.core.errors import CoveyError, NoRepository, UsageError
from covey.core.importing.translation import TOOLS, Tool
from covey.core.text import count, escaped, listed
from covey.entry.cli.opening import for_person
from covey.entry.cli.output import json_option, on_terminal, paint, say, show_json
from covey.wire.imports import Imported, Imports, Mapped

_BY_NAME: dict[str | None, Tool] = {tool.lower(): tool for tool in TOOLS}


@click.command("import")
@click.argument("file", required=False, type=click.Path(True, dir_okay=False, path_type=Path))
@click.option(
    "--from",
    "tool",
    type=click.Choice([tool.lower() for tool in TOOLS], case_sensitive=False),
    help="Whose file it is, if neither its path nor its content tells.",
)
@click.option("--user", is_flag=True, help="Import FILE into your own config.")
@click.option("--yes", "-y", is_flag=True, help="Add commands to your own config without asking.")
@click.option("--dry-run", "-n", is_flag=True, help="Only show what it would do.")
@json_option
def import_(
    file: Path | None, tool: str | None, user: bool, yes: bool, dry_run: bool, as_json: bool
) -> None:
    """Bring over a git-paw, Pulse or graith config.

    Without FILE it takes all that it finds: your own go to your config, and the repository's to
    .covey/config.toml. It only adds, and says what became of each key. A repository's commands
    still need `covey trust`.

    \b
      covey import --dry-run
      covey import .git-paw/config.toml
      covey import --user ~/dotfiles/graith.toml
    """
    if file is None and (user or tool):
        raise UsageError("--from and --user are about one file", "name it")
    ctx, env = _repository(), dict(os.environ)
    found = (
        [file] if file else importing.other_configs(ctx) if ctx else importing.users_configs(env)
    )
    if not found:
        raise CoveyError(
            "there is no config of git-paw, Pulse or graith in the usual places",
            "name the file, or start afresh with `covey init`",
        )
    sources = [
        importing.read_source(env, Path(os.path.abspath(path)), _BY_NAME.get(tool), user=user)
        for path in found
    ]
    plan = importing.plan_import(env, ctx, sources)
    if not as_json:
        for each in plan.imports:
            _show(each)
    if not dry_run:
        if not yes:
            _confirm(plan.imports, ask=on_terminal() and not as_json)
        importing.write_import(env, plan)
    if as_json:
        show_json(Imports(written=bool(plan.changes) and not dry_run, imports=plan.imports))
    else:
        _conclude(plan, ctx, dry_run=dry_run)


def _repository() -> Context | None:
    try:
        return for_person()
    except NoRepository:
        return None


def _show(imported: Imported) -> None:
    say(paint(f"{imported.tool}: {escaped(imported.source)}", bold=True), "→", imported.target)
    for each in imported.mapped:
        origin = [key for key in each.keys if key != each.setting]
        remarks = [f"from {listed(origin)}"] if origin else []
        if each.outcome == "kept" and each.existing is not None:
            remarks.append(f"not {_value(each.value)}")
        if each.note and each.outcome != "same":
            remarks.append(escaped(each.note))
        colour = {"added": "green", "same": None, "kept": "yellow"}[each.outcome]
        sign = "!" if each.guarded and each.outcome == "added" else " "
        remark = paint(f"({'; '.join(remarks)})" if remarks else "", dim=True)
        say(paint(f"  {each.outcome:8}", colour), paint(sign, "red"), _assignment(each), remark)
    for left in imported.unmapped:
        say(paint("  left out  ", "yellow"), escaped(f"{left.key}: {left.reason}"))
    for line in imported.notes:
        say(paint("  note      ", "yellow"), escaped(line))
    if any(each.guarded for each in imported.added):
        say(paint("  ! can run a program or widen access", dim=True))
    say()


def _assignment(each: Mapped) -> str:
    value = each.existing if each.outcome == "kept" else each.value
    return escaped(each.setting) + ("" if value is None else f" = {_value(value)}")


def _value(value: object) -> str:
    return escaped(json.dumps(value, ensure_ascii=False, default=str))


def _confirm(imports: list[Imported], *, ask: bool) -> None:
    own = (each for each in imports if each.scope == "user")
    if not (guarded := [row.setting for each in own for row in each.added if row.guarded]):
        return
    if not ask:
        raise UsageError(
            f"your own config needs no trust, and would get {listed(guarded)}; nothing was written",
            "review them with --dry-run, then add --yes",
        )
    say("Your own config needs no trust: what is marked ! in it will count in every repository.")
    if not click.confirm("Import?"):
        raise CoveyError("nothing was written", "name one file to import only that")


def _conclude(plan: importing.Plan, ctx: Context | None, *, dry_run: bool) -> None:
    if not plan.changes:
        say("There is nothing to add.")
    for change in plan.changes:
        added = [r for i in plan.imports if i.target == str(change.target) for r in i.added]
        say(
            "Would add" if dry_run else "Added",
            count(len(added), "setting"),
            f"to {change.target}.",
        )
    added = [row for each in plan.imports if each.scope == "repository" for row in each.added]
    if ctx and added and not dry_run:
        if ctx.place.main is None:
            say(f"They count once that file is committed on {ctx.base}.")
        if any(row.guarded for row in added):
            say("Next: `covey trust`, without which none of it runs, and `covey doctor`.")
