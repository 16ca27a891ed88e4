import json
import os

import click

from covey.app.setup import settings
from covey.app.setup.roster import user_settings
from covey.app.setup.trust import untrusted
from covey.core.config.reference import json_schema
from covey.core.errors import NoRepository, UsageError
from covey.entry.cli.opening import for_person, refuse_workers
from covey.entry.cli.output import json_option, paint, say, show_json


@click.group()
def config() -> None:
    """Show and change settings."""


@config.command()
@click.argument("key", required=False)
@json_option
def show(key: str | None, as_json: bool) -> None:
    """Show each effective value, and where it comes from.

    \b
      covey config show
      covey config show agents.claude
    """
    try:
        ctx = for_person()
        loaded, pending = ctx.settings, {change.key for change in untrusted(ctx)}
    except NoRepository:
        loaded, pending = user_settings(os.environ), set()
    # An agent's variables may be secret, and this output gets pasted.
    rows = [
        row._replace(value="…")
        if ".env." in row.key and row.key.startswith("agents.") and row.key != key
        else row
        for row in settings.effective(loaded, key)
    ]
    if as_json:
        found = [row._asdict() | {"trusted": row.key not in pending} for row in rows]
        show_json({"version": 1, "settings": found})
        return
    for row in rows:
        line = paint(f"{row.key} = {settings.as_toml(row.value)}", dim=row.origin == "default")
        origin = paint(
            "" if row.origin == "default" and key is None else f" # {row.origin}", "cyan"
        )
        say(line, origin, paint("not trusted" if row.key in pending else "", "yellow"))


@config.command("set")
@click.argument("key")
@click.argument("value", required=False)
@click.option("--user", is_flag=True, help="In your own config, for every repository.")
@click.option("--unset", is_flag=True, help="Delete the key.")
def set_(key: str, value: str | None, user: bool, unset: bool) -> None:
    """Change one setting, and keep the rest of the file as it is.

    \b
      covey config set gates.test "make test"
      covey config set gates.lint '["ruff check .", "mypy"]'
      covey config set --user default_agent claude
    """
    if unset == (value is not None):
        raise UsageError("give a value, or --unset", "as in `covey config set go.jobs 8`")
    refuse_workers()
    if user:
        path = settings.set_for_user(os.environ, key, value)
    else:
        path = settings.set_for_repository(for_person(), key, value)
    say(paint("unset" if unset else "set", "green"), key, paint(f"in {path}", dim=True))


@config.command()
@click.option("--markdown", is_flag=True, help="The manual's table instead.")
def schema(markdown: bool) -> None:
    """Print the JSON Schema of the config file, for editors.

    \b
      covey config schema > .covey/config.schema.json
    """
    click.echo(
        settings.reference() if markdown else json.dumps(json_schema(settings.meanings()), indent=2)
    )
