"""Anthropic's messages API, as Claude Code uses it."""

import json
from collections.abc import Iterator

from tests.rig.protocols.common import (
    TITLE,
    Response,
    as_events,
    as_json,
    failure,
    new_id,
    text,
    texts,
)
from tests.rig.script import (
    INPUT_TOKENS,
    OUTPUT_TOKENS,
    Call,
    Json,
    Message,
    Reply,
    Say,
    Shell,
    Write,
)

ENDPOINTS = ("/v1/messages",)
# Other reminders count as the user's, so that a message which a hook delivers can start a script.
CONTEXT = ("<system-reminder>\nCodebase and user", "<system-reminder>\nAs you answer")
ERROR_TYPES = {401: "authentication_error", 429: "rate_limit_error", 529: "overloaded_error"}


def messages(body: Json) -> Iterator[Message]:
    yield Message("system", text(body.get("system")))
    for message in body["messages"]:
        content = message["content"]
        blocks = content if isinstance(content, list) else []
        if message["role"] == "assistant":
            calls = [json.dumps(b["input"]) for b in blocks if b["type"] == "tool_use"]
            yield Message("assistant", "\n".join([*texts(content), *calls]))
            continue
        for block in blocks:
            if block["type"] == "tool_result":
                yield Message("tool", text(block.get("content")))
        # Prompts with no reply between them arrive as the blocks of one message.
        for prompt in texts(content):
            yield Message("system" if prompt.startswith(CONTEXT) else message["role"], prompt)


def side_response(path: str, body: Json) -> Response | None:
    if not body.get("tools") and "format" in body.get("output_config", {}):
        return reply(Say(json.dumps({"title": TITLE})), body)
    return None


def reply(step: Reply, body: Json) -> Response:
    match step:
        case Say(words):
            block = {"type": "text", "text": ""}
            return _stream(body, block, {"type": "text_delta", "text": words}, "end_turn")
        case Shell(command):
            return reply(Call("Bash", {"command": command}), body)
        case Write(path, content):
            return reply(Call("Write", {"file_path": path, "content": content}), body)
        case Call(tool, arguments):
            block = {"type": "tool_use", "id": new_id("toolu"), "name": tool, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(arguments)}
            return _stream(body, block, delta, "tool_use")


def error(status: int) -> Response:
    detail = {"type": ERROR_TYPES.get(status, "api_error"), "message": failure(status)}
    return as_json({"type": "error", "error": detail}, status)


def _stream(body: Json, block: Json, delta: Json, stop_reason: str) -> Response:
    message = {
        "id": new_id("msg"),
        "type": "message",
        "role": "assistant",
        "model": body["model"],
        "content": [],
        "usage": {"input_tokens": INPUT_TOKENS, "output_tokens": 0},
    }
    return as_events(
        {"type": "message_start", "message": message},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {
            "type": "message_delta",
            "delta": {"stop_reason": stop_reason},
            "usage": {"output_tokens": OUTPUT_TOKENS},
        },
        {"type": "message_stop"},
    )
