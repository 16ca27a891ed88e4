"""What every request must pass: its Host, its Origin, its token, its size and its rate."""

import hmac
import ipaddress
import time
from typing import NamedTuple
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from covey.app.broker.reports import MAX_BODY_BYTES
from covey.app.broker.roster import Roster
from covey.core.task import Task

_RATE, _BURST = 200, 1000
"""Requests a second, and at once, for each caller."""


class Caller(NamedTuple):
    task: Task | None
    """None is the user."""


def refusal(status: int, cause: str, remedy: str = "") -> JSONResponse:
    return JSONResponse({"error": cause, "remedy": remedy}, status)


class Guard:
    """Puts the `Caller` into the scope's state, as "caller"."""

    def __init__(self, app: ASGIApp, roster: Roster, user_token: str, bind: str) -> None:
        self._app, self._roster, self._user_token, self._bind = app, roster, user_token, bind
        self._buckets: dict[str, tuple[float, float]] = {}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        headers = Headers(scope=scope)
        host, origin = headers.get("host", ""), headers.get("origin")
        if not self._is_ours(host):
            response = refusal(403, "the Host header does not name this broker")
        elif origin is not None and origin != f"http://{host}":
            response = refusal(403, "the broker takes no calls from other origins")
        elif (caller := self._caller(headers.get("authorization", ""))) is None:
            response = refusal(401, "a valid bearer token is needed", "a worker's lasts one launch")
        elif not self._within_rate(caller):
            response = refusal(429, f"more than {_RATE} requests a second", "try again")
            response.headers["retry-after"] = "1"
        elif (body := await _body(receive)) is None:
            response = refusal(413, "the request is larger than 8 MiB")
        else:
            scope.setdefault("state", {})["caller"] = caller
            return await self._app(scope, _replaying(body, receive), send)
        return await response(scope, receive, send)

    def _is_ours(self, host: str) -> bool:
        """A web page can rebind a name of its own to this machine, but not an address."""
        try:
            name = urlsplit(f"//{host}").hostname or ""
            if name in ("localhost", self._bind):
                return True
            return ipaddress.ip_address(name).is_loopback or self._bind in ("0.0.0.0", "::")
        except ValueError:
            return False

    def _caller(self, authorization: str) -> Caller | None:
        scheme, _, token = authorization.partition(" ")
        if scheme.lower() != "bearer" or not token:
            return None
        if hmac.compare_digest(token.encode(), self._user_token.encode()):
            return Caller(None)
        task = self._roster.holder_of(token)
        return Caller(task) if task else None

    def _within_rate(self, caller: Caller) -> bool:
        key, now = caller.task.id if caller.task else "", time.monotonic()
        left, then = self._buckets.get(key, (_BURST, now))
        left = min(_BURST, left + (now - then) * _RATE)
        self._buckets[key] = (max(left - 1, 0), now)
        return left >= 1


async def _body(receive: Receive) -> bytes | None:
    body = bytearray()
    while len(body) <= MAX_BODY_BYTES:
        message = await receive()
        body += message.get("body", b"")
        if not message.get("more_body"):
            break
    return bytes(body) if len(body) <= MAX_BODY_BYTES else None


def _replaying(body: bytes, receive: Receive) -> Receive:
    first: list[Message] = [{"type": "http.request", "body": body}]

    async def replay() -> Message:
        return first.pop() if first else await receive()

    return replay
