"""The first program inside bubblewrap: `python -I -S enter.py PROGRAM ARG...`.

bubblewrap shares the terminal with the program, and would die of a Ctrl-C that is meant for that.
So it starts with those signals ignored, and this gives them back.
"""

import _signal as signal  # type: ignore[import-not-found]
import os
import sys

if __name__ == "__main__":
    for number in (signal.SIGINT, signal.SIGQUIT, signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    try:
        os.execvp(sys.argv[1], sys.argv[1:])
    except OSError as error:
        cause = f"covey: cannot run {sys.argv[1]} in the sandbox: {error.strerror}"
        os.write(2, os.fsencode(f"{cause}\n  add what it needs to sandbox.read_dirs\n"))
        sys.exit(127)
