import os
import signal

import click


@click.command()
def mcp() -> None:
    """Serve MCP on stdio, for your own agent to orchestrate.

    It can start, steer and check tasks, but never approve or land one. A worker gets only the
    worker's tools.

    \b
      claude mcp add covey -- covey mcp
      codex mcp add covey -- covey mcp
    """
    from covey.entry.cli.opening import for_report
    from covey.entry.mcp.stdio import serve_orchestrator, serve_worker

    # A thread is blocked on stdin, and would keep the process from unwinding.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_DFL)
    if os.environ.get("COVEY_TOKEN"):
        serve_worker()
    else:
        serve_orchestrator(for_report())
