"""Running `inside.py` in the sandbox, and taking in what it sends back."""

import json
import os
import signal
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import msgspec

import covey
from covey.adapters.git.command import Git
from covey.core.errors import CoveyError, Rejected
from covey.core.job import Command

Hash = Annotated[str, msgspec.Meta(pattern=r"\A([0-9a-f]{40}|[0-9a-f]{64})\Z")]
_SHAPES: dict[str, Any] = {
    "exchange": tuple[Hash | None, Hash | None, Hash | None, list[Hash]],
    "edits": tuple[list[str], list[str], list[str]],
    "position": tuple[Hash, str | None],
    "snapshot": Hash,
    "save": tuple[Hash, Hash | None],
    "unfinished": str | None,
    "rebase": str | None,
    "start_merge": list[str],
}
_WITH_HOOKS = ("commit_all", "rebase", "start_merge")
_SECONDS, _SECONDS_WITH_HOOKS = 300, 3600

_START = (
    "import sys; sys.path.append(sys.argv[1]); import covey.adapters.sandbox.inside as i; i.main()"
)
INSIDE = (sys.executable, "-P", "-E", "-c", _START, str(Path(covey.__file__).parents[1]))


def ask(git: Git, command: Command, branch: str, request: Mapping[str, Any]) -> Any:
    """The result, whose commits are in the real repository by then."""
    kind = request.get("method", "exchange")
    failure = f"git in the sandbox of {branch} failed"
    with subprocess.Popen(
        command.argv,
        cwd=command.cwd if os.path.isdir(command.cwd) else "/",
        env=command.env,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        start_new_session=True,
    ) as process:
        try:
            seconds = _SECONDS_WITH_HOOKS if kind in _WITH_HOOKS else _SECONDS
            output, errors = process.communicate(
                json.dumps(request, default=msgspec.to_builtins).encode(), seconds
            )
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            raise CoveyError(f"{failure}: it did not end within {seconds} s") from None
    line, _, pack = output.partition(b"\n")
    try:
        answer = json.loads(line)
        if "error" in answer:
            rejected, cause, remedy = msgspec.convert(answer["error"], tuple[bool, str, str])
            raise (Rejected if rejected else CoveyError)(cause, remedy)
        result = msgspec.convert(answer["result"], _SHAPES.get(kind, bool | None))
    except (ValueError, LookupError, TypeError, msgspec.ValidationError):
        said = errors.decode(errors="replace").strip().rpartition("\n")[2]
        raise CoveyError(f"{failure}: {said or 'its answer makes no sense'}") from None
    if pack:
        git("unpack-objects", "-q", "--strict", stdin=os.fsdecode(pack))
    return result
