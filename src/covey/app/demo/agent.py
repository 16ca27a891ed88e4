"""The demo's scripted agent: a program of its own, which replays the edits of script.toml."""

import json
import os
import subprocess
import sys
import time
import tomllib
from pathlib import Path

PAUSE_SECONDS = 0.8
"""Long enough for a person to follow the live table."""


def main() -> None:
    script = tomllib.loads(Path(__file__).with_name("script.toml").read_text(encoding="utf-8"))
    if os.environ["COVEY_PHASE"] == "judge":
        passed = {"verdict": "pass", "findings": []}
        print(json.dumps(dict.fromkeys(("review", "audit"), passed)))
        return
    step = "resolve" if "Resolve the conflicts" in sys.stdin.read() else os.environ["COVEY_PHASE"]
    edits = script["tasks"].get(os.environ["COVEY_TASK"], {}).get(step)
    if edits is None:
        sys.exit("The scripted agent knows only the demo's own tasks.")
    print("Reading the task and the code", flush=True)
    for edit in edits:
        time.sleep(PAUSE_SECONDS)
        path = Path(edit["path"])
        print(f"Editing {path}", flush=True)
        text = path.read_text().replace(edit["old"], edit["new"]) if "old" in edit else edit["new"]
        path.write_text(text)
        if hook := os.environ.get("COVEY_HOOK"):  # As a real agent does after each tool call.
            payload = b'{"hook_event_name": "PostToolUse"}'
            subprocess.run(hook, shell=True, input=payload, stdout=subprocess.DEVNULL)
    time.sleep(PAUSE_SECONDS)


if __name__ == "__main__":
    main()
