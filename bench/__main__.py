"""The command line. Exits 1 if a run failed; a missed target is a result, not a failure."""

import signal
import sys
from pathlib import Path

import click

from bench import broker, landing, radar, report, unattended, workers
from bench.lab import RunFailed, scratch_folder
from bench.scenario import Contest, Scenario, Unavailable, measure
from tests.rig.offline import go_offline

SCENARIOS = {
    scenario.name: scenario
    for scenario in (
        *workers.SCENARIOS,
        *radar.SCENARIOS,
        *broker.SCENARIOS,
        *unattended.SCENARIOS,
        *landing.SCENARIOS,
    )
}


@click.command()
@click.argument("names", nargs=-1, metavar="[SCENARIO]...", type=click.Choice(list(SCENARIOS)))
@click.option(
    "--runs", type=click.IntRange(min=1), default=3, show_default=True, help="Runs of each side."
)
@click.option("--list", "list_only", is_flag=True, help="List the scenarios and run nothing.")
def main(names: tuple[str, ...], runs: int, list_only: bool) -> None:
    """Time Covey beside other tools, in the named scenarios or in all of them."""
    chosen = [SCENARIOS[name] for name in dict.fromkeys(names or SCENARIOS)]
    if list_only:
        click.echo("\n".join(map(report.title, chosen)))
        return
    # Unwind as for Ctrl-C, so that the open lab ends its processes.
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    click.echo(report.header(runs))
    with scratch_folder() as scratch:
        contests = [prepare(scenario, scratch) for scenario in chosen]
        offline = go_offline()
        failed = False
        for scenario, contest in zip(chosen, contests, strict=True):
            click.echo(f"\n{report.title(scenario)}")
            if isinstance(contest, Unavailable):
                click.echo(report.line("not run", str(contest)))
                continue
            results = measure(contest, runs, offline=offline)
            click.echo(report.row(scenario.target, *results))
            failed |= any(result.error for result in results)
    sys.exit(int(failed))


def prepare(scenario: Scenario, scratch: Path) -> Contest | Unavailable:
    try:
        return scenario.prepare(scratch)
    except Unavailable as reason:
        return reason
    except RunFailed as failure:
        raise click.ClickException(f"cannot prepare {scenario.name}: {failure}") from failure


if __name__ == "__main__":
    main()
