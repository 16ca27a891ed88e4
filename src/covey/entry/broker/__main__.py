"""`python -m covey.entry.broker HOME SOCKET...`. Any exit status but 0 has it started again."""

import select
import signal
import sys

_HOLDING_BACK_SECONDS = 0.7

if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    home, descriptors = sys.argv[1], list(map(int, sys.argv[2:]))
    # Loading takes a core from the workers that are being launched, so it waits for a first call.
    waiting = select.poll()
    for descriptor in descriptors:
        waiting.register(descriptor, select.POLLIN)
    waiting.poll(_HOLDING_BACK_SECONDS * 1000)

    from covey.entry.broker.server import main

    main(home, descriptors)
