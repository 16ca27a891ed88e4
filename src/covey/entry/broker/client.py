"""A worker's calls to the broker, for `covey msg` and `covey mcp`. They never open the store."""

import os
from typing import Any

import msgspec
from msgspec.structs import replace

from covey.core.errors import CoveyError, UsageError
from covey.core.talk.mail import ALL, Letter, check_letter
from covey.entry.hook import PATIENCE_SECONDS, call, spool


def addressee(word: str | None) -> str | None:
    return ALL if word == "all" else word or None


def require_broker() -> None:
    if "COVEY_SPOOL" not in os.environ:
        raise UsageError("this is for workers that have a broker", "a person uses `covey tell`")


def post(letter: Letter) -> str:
    """Says what became of it. Its id makes it safe to spool one that may have arrived."""
    check_letter(letter)
    try:
        body = msgspec.json.encode(replace(letter, id=os.urandom(12).hex()))
        msgspec.json.decode(body, type=Letter)  # Nobody would hear of a bad one in the spool.
    except (UnicodeError, msgspec.ValidationError) as error:
        raise UsageError(f"the message cannot be sent: {error}") from None
    try:
        _call("POST", "/messages", body, PATIENCE_SECONDS)
    except OSError:
        spool("letter", body)
        return "Kept; it is sent when the broker is back."
    return "Sent."


def fetch(method: str, path: str, body: bytes = b"") -> Any:
    try:
        return _call(method, path, body, 30)
    except OSError:
        raise CoveyError("the broker does not answer", "your mail is kept; try again") from None


def _call(method: str, path: str, body: bytes, patience: float) -> Any:
    require_broker()
    code, _, content = call(method, path, body, patience)
    reply = msgspec.json.decode(content)
    if code != 200:
        raise CoveyError(str(reply["error"]), reply.get("remedy", ""))
    return reply
