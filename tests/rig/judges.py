"""Shell code for a stub that judges."""

import json
import shlex


def verdicts(**findings):
    """A judge that is given findings blocks; `review` and `audit` pass otherwise."""
    said = {
        judge: {"verdict": "block" if found else "pass", "findings": list(found)}
        for judge, found in ({"review": (), "audit": ()} | findings).items()
    }
    return json.dumps(said)


def says(text):
    return f"printf '%s\\n' {shlex.quote(text)}\n"


PASSES = says(verdicts())


def calls_in(project, task, phase="judge"):
    return [call for call in project.calls(task) if call.env["COVEY_PHASE"] == phase]
