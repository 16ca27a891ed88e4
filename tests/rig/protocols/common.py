"""The HTTP shapes that the protocols share."""

import json
import uuid
from dataclasses import dataclass

from tests.rig.script import Json

TITLE = "Scripted work"


@dataclass(frozen=True)
class Response:
    status: int
    content_type: str
    payload: bytes


def as_json(body: Json, status: int = 200) -> Response:
    return Response(status, "application/json", json.dumps(body).encode())


def as_events(*events: Json, trailer: str = "") -> Response:
    """Server-sent events. An event that has a `type` is also named after it."""
    stream = ""
    for event in events:
        if "type" in event:
            stream += f"event: {event['type']}\n"
        stream += f"data: {json.dumps(event)}\n\n"
    return Response(200, "text/event-stream", (stream + trailer).encode())


def new_id(prefix: str) -> str:
    return f"{prefix}_{uuid.uuid4().hex}"


def texts(content: str | list[Json] | None) -> list[str]:
    """The text blocks of content that is either a string or a list of blocks."""
    if isinstance(content, str):
        return [content]
    return [block["text"] for block in content or [] if "text" in block]


def text(content: str | list[Json] | None) -> str:
    return "\n".join(texts(content))


def failure(status: int) -> str:
    return f"scripted failure {status}"
