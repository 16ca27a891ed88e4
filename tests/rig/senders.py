"""Runs `covey msg send` for several workers in one process, a batch for each line of input.

The first line holds the workers' environments, each with whom it writes to.
"""

import json
import os
import sys
from contextlib import redirect_stdout
from io import StringIO

from covey.entry.cli.commands.msg import msg

workers = json.loads(sys.stdin.readline())
for line in sys.stdin:
    with redirect_stdout(StringIO()) as said:
        for number in json.loads(line):
            for env, to in workers:
                os.environ.update(env)
                msg.main(["send", to, str(number)], standalone_mode=False)
    print(said.getvalue().count("Kept"), flush=True)
