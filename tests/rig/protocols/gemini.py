"""Google's generateContent API, as Gemini CLI uses it."""

import json
from collections.abc import Iterator

from tests.rig.protocols.common import TITLE, Response, as_events, as_json, failure, text, texts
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

ENDPOINTS = (":streamGenerateContent", ":generateContent")
CONTEXT = "<session_context>"


def messages(body: Json) -> Iterator[Message]:
    yield Message("system", text(body.get("systemInstruction", {}).get("parts")))
    for content in body["contents"]:
        parts = content["parts"]
        if content["role"] == "model":
            calls = [json.dumps(p["functionCall"]["args"]) for p in parts if "functionCall" in p]
            yield Message("assistant", "\n".join([*texts(parts), *calls]))
            continue
        for part in parts:
            if "functionResponse" in part:
                result = part["functionResponse"]["response"]
                yield Message("tool", "\n".join(map(str, result.values())))
            elif "text" in part:
                yield Message(
                    "system" if part["text"].startswith(CONTEXT) else "user", part["text"]
                )


def side_response(path: str, body: Json) -> Response | None:
    """Only the conversation is streamed. The CLI copes with a verdict that it cannot use."""
    if path.endswith(":generateContent"):
        return as_json(_candidate({"text": json.dumps({"title": TITLE})}))
    return None


def reply(step: Reply, body: Json) -> Response:
    match step:
        case Say(words):
            return as_events(_candidate({"text": words}))
        case Shell(command):
            return reply(Call("run_shell_command", {"command": command}), body)
        case Write(path, content):
            return reply(Call("write_file", {"file_path": path, "content": content}), body)
        case Call(tool, arguments):
            return as_events(_candidate({"functionCall": {"name": tool, "args": arguments}}))


def error(status: int) -> Response:
    """In a terminal, the CLI retries any other 429 without end."""
    daily = {
        "@type": "type.googleapis.com/google.rpc.QuotaFailure",
        "violations": [{"quotaId": "RequestsPerDay"}],
    }
    details = [daily] if status == 429 else []
    body = {"code": status, "message": failure(status), "details": details}
    return as_json({"error": body}, status)


def _candidate(part: Json) -> Json:
    return {
        "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
        "usageMetadata": {
            "promptTokenCount": INPUT_TOKENS,
            "candidatesTokenCount": OUTPUT_TOKENS,
            "totalTokenCount": INPUT_TOKENS + OUTPUT_TOKENS,
        },
    }
