"""OpenAI's responses API, as Codex uses it."""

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

ENDPOINTS = ("/v1/responses",)
CONTEXT = ("# AGENTS.md instructions", "<environment_context>")


def messages(body: Json) -> Iterator[Message]:
    yield Message("system", body.get("instructions", ""))
    for item in body["input"]:
        match item:
            case {"role": "user", "content": content} if not text(content).startswith(CONTEXT):
                yield Message("user", text(content))
            case {"role": "assistant", "content": content}:
                yield Message("assistant", text(content))
            case {"role": _, "content": content}:
                yield Message("system", text(content))
            case {"call_id": _, "output": output}:
                yield Message("tool", text(output))
            case {"call_id": _, "arguments": call} | {"call_id": _, "input": call}:
                yield Message("assistant", call)


def side_response(path: str, body: Json) -> Response | None:
    match body.get("text"):
        case {"format": {"schema": {"properties": {"title": _, **others}}}} if not others:
            return reply(Say(json.dumps({"title": TITLE})), body)
    return None


def reply(step: Reply, body: Json) -> Response:
    match step:
        case Say(words):
            content = [{"type": "output_text", "text": words}]
            return _stream(type="message", id=new_id("msg"), role="assistant", content=content)
        case Shell(command):
            return reply(Call("exec_command", {"cmd": command}), body)
        case Write(path, content):
            added = [f"+{line}" for line in content.splitlines()]
            patch = "\n".join(["*** Begin Patch", f"*** Add File: {path}", *added, "*** End Patch"])
            return _call("custom_tool_call", name="apply_patch", input=patch)
        case Call(tool, arguments):
            return _call("function_call", name=tool, arguments=json.dumps(arguments))


def error(status: int) -> Response:
    return as_json({"error": {"message": failure(status)}}, status)


def _call(kind: str, **fields: str) -> Response:
    return _stream(type=kind, call_id=new_id("call"), **fields)


def _stream(**item: object) -> Response:
    response = {"id": new_id("resp")}
    usage = {
        "input_tokens": INPUT_TOKENS,
        "output_tokens": OUTPUT_TOKENS,
        "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS,
    }
    return as_events(
        {"type": "response.created", "response": response},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {**response, "usage": usage}},
    )
