"""A model service on loopback that plays scripts to real agent CLIs."""

import json
import threading
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Self
from urllib.parse import urlsplit

from tests.rig.protocols import anthropic, chat, gemini, responses
from tests.rig.protocols.common import Response, as_json
from tests.rig.script import (
    INPUT_TOKENS,
    OUTPUT_TOKENS,
    Call,
    Fail,
    Json,
    Message,
    Say,
    Shell,
    Step,
    Write,
    next_step,
)

__all__ = [
    "INPUT_TOKENS",
    "OUTPUT_TOKENS",
    "Call",
    "Fail",
    "Request",
    "Say",
    "ScriptedModel",
    "Shell",
    "Write",
]

PROTOCOLS = (anthropic, responses, chat, gemini)


@dataclass(frozen=True)
class Request:
    path: str
    body: Json
    messages: list[Message]

    @property
    def text(self) -> str:
        """The whole conversation: system prompt, messages, tool calls and their results."""
        return "\n".join(message.text for message in self.messages)


class ScriptedModel:
    """Serves every protocol at `url` for the length of a `with` block.

    `requests` holds the agents' conversations in order of arrival. What a CLI asks for its own
    purposes, such as a title, goes to `side_requests`.
    """

    def __init__(self) -> None:
        self.requests: list[Request] = []
        self.side_requests: list[Request] = []
        self._scripts: dict[str, tuple[Step, ...]] = {}

    def __enter__(self) -> Self:
        self._server = _Server(self)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        self._thread = threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.shutdown()
        self._server.server_close()
        self._thread.join()

    def on(self, marker: str, *steps: Step) -> None:
        """Play the steps after a user message that holds the marker, replacing any earlier ones."""
        # A new dictionary, because request threads may be reading the old one.
        self._scripts = {**self._scripts, marker: steps}

    def answer(self, path: str, payload: bytes) -> Response:
        protocol = next((p for p in PROTOCOLS if path.endswith(p.ENDPOINTS)), None)
        if protocol is None:
            return as_json({"error": {"message": f"nothing is scripted at {path}"}}, 404)
        body = json.loads(payload)
        request = Request(path, body, list(protocol.messages(body)))
        if side_response := protocol.side_response(path, body):
            self.side_requests.append(request)
            return side_response
        self.requests.append(request)
        step = next_step(self._scripts, request.messages)
        return protocol.error(step.status) if isinstance(step, Fail) else protocol.reply(step, body)


class _Server(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, model: ScriptedModel) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.model = model


class _Handler(BaseHTTPRequestHandler):
    server: _Server

    def handle(self) -> None:
        with suppress(ConnectionError):  # Tests stop agents in mid-request.
            super().handle()

    def do_POST(self) -> None:
        payload = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        response = self.server.model.answer(urlsplit(self.path).path, payload)
        self.send_response(response.status)
        self.send_header("Content-Type", response.content_type)
        self.send_header("Content-Length", str(len(response.payload)))
        # OpenCode has no switch for retries, but it does obey this delay.
        self.send_header("Retry-After-Ms", "1")
        self.end_headers()
        self.wfile.write(response.payload)

    def log_message(self, format: str, *args: object) -> None:
        pass
