"""The first program of every worker and job: `python -I -S shim.py exec|job FILE`.

The command comes from a private file, so no shell reads it and no secret shows in a command line.
This runs once for each launch, so it imports only what the interpreter has built in.
"""

import _signal as signal  # type: ignore[import-not-found]
import marshal
import os
import sys

# A pane's own, and not the launching terminal's.
TERMINAL = ("TERM", "TERM_PROGRAM", "TERM_PROGRAM_VERSION", "TMUX", "TMUX_PANE", "COLUMNS", "LINES")
GRACE_SECONDS = 3


def become(argv: list[str], cwd: str, env: dict[str, str]) -> None:
    for number in (signal.SIGPIPE, signal.SIGXFSZ, signal.SIGINT):
        signal.signal(number, signal.SIG_DFL)
    try:
        os.chdir(cwd)
        os.execvpe(argv[0], argv, env)
    except OSError as error:
        os.write(2, os.fsencode(f"covey: cannot run {argv[0]}: {error.strerror}\n"))
        os._exit(127)


def supervise(argv: list[str], cwd: str, env: dict[str, str], timeout: float, alive: int) -> str:
    """Run the command to its end. The lock on `alive` is held for as long as this process lives."""
    os.set_inheritable(alive, False)
    child = os.fork()
    if child == 0:
        os.setpgid(0, 0)
        become(argv, cwd, env)
    late: list[bool] = []

    def on_alarm(*_: object) -> None:
        os.killpg(child, signal.SIGKILL if late else signal.SIGTERM)
        late.append(True)
        signal.alarm(GRACE_SECONDS)

    signal.signal(signal.SIGALRM, on_alarm)
    signal.setitimer(signal.ITIMER_REAL, timeout)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    signal.alarm(0)
    return "timeout" if late else str(status)


def main(mode: str, path: str, *rest: str) -> None:
    with open(path, "rb") as file:
        argv, cwd, env, timeout = marshal.load(file)
    if mode == "exec":
        env = {name: value for name, value in env.items() if name not in TERMINAL}
        become(argv, cwd, env | {name: os.environ[name] for name in TERMINAL if name in os.environ})
    os.unlink(path)
    ending = supervise(argv, cwd, env, timeout, int(rest[0]))
    # A link is written in one step, and needs no free block on a full disk.
    os.symlink(ending, os.path.join(os.path.dirname(path), "ending"))


if __name__ == "__main__":
    main(*sys.argv[1:])
