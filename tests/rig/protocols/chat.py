"""OpenAI's chat completions API, as OpenCode uses it."""

import json
from collections.abc import Iterator

from tests.rig.protocols.common import TITLE, Response, as_events, as_json, failure, new_id, text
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

ENDPOINTS = ("/v1/chat/completions",)


def messages(body: Json) -> Iterator[Message]:
    for message in body["messages"]:
        calls = [call["function"]["arguments"] for call in message.get("tool_calls", [])]
        yield Message(message["role"], "\n".join([text(message.get("content")), *calls]))


def side_response(path: str, body: Json) -> Response | None:
    return None if body.get("tools") else reply(Say(TITLE), body)


def reply(step: Reply, body: Json) -> Response:
    match step:
        case Say(words):
            return _stream(body, {"content": words}, "stop")
        case Shell(command):
            return reply(Call("bash", {"command": command, "description": TITLE}), body)
        case Write(path, content):
            return reply(Call("write", {"filePath": path, "content": content}), body)
        case Call(tool, arguments):
            function = {"name": tool, "arguments": json.dumps(arguments)}
            call = {"index": 0, "id": new_id("call"), "type": "function", "function": function}
            return _stream(body, {"tool_calls": [call]}, "tool_calls")


def error(status: int) -> Response:
    return as_json({"error": {"message": failure(status)}}, status)


def _stream(body: Json, delta: Json, finish_reason: str) -> Response:
    choice = {"index": 0, "delta": {"role": "assistant", **delta}, "finish_reason": finish_reason}
    usage = {
        "prompt_tokens": INPUT_TOKENS,
        "completion_tokens": OUTPUT_TOKENS,
        "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS,
    }
    chunk = {"id": new_id("chat"), "model": body["model"], "choices": [choice], "usage": usage}
    return as_events(chunk, trailer="data: [DONE]\n\n")
