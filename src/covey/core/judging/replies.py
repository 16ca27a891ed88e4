"""The JSON with which a judge or the orchestrator ends. What cannot be read is a ValueError."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from covey.core.task import Record
from covey.core.text import one_line, printable

_MILD = ("note", "info", "nit", "low", "minor", "medium", "warn", "warning", "suggestion")
_MOST_FINDINGS = 30


class Finding(Record, frozen=True, kw_only=True):
    text: str
    blocking: bool = False
    where: str = ""
    category: str = ""
    lesson: str = ""
    """The same as a rule that holds beyond this change."""

    def __str__(self) -> str:
        where = f"{self.where}: " if self.where else ""
        return f"- [{'block' if self.blocking else 'note'}] {where}{self.text}"


class Opinion(Record, frozen=True, kw_only=True):
    judge: str
    passed: bool
    findings: tuple[Finding, ...] = ()


def fenced(text: str) -> str:
    """With a fence that the text cannot close."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}\n{text.rstrip()}\n{fence}"


def closing_object(message: str) -> dict[str, Any]:
    """The object that a message ends with. One that it only quotes on the way does not count."""
    text = message[-200_000:].rstrip().rstrip("`").rstrip()
    for opening in reversed(list(re.finditer(r"^[ \t]*`?(?=\{)", text, re.M))[-500:]):
        with suppress(ValueError, RecursionError):
            return dict(json.loads(text[opening.end() :]))
    said = f": {one_line(text[-200:], 200)}" if text else ""
    raise ValueError(f"its reply does not end with a line of JSON{said}")


def opinions(message: str, judges: Sequence[str]) -> list[Opinion]:
    """A block stands even if another verdict is missing, so that no rerun can turn it."""
    reply, found, problems = closing_object(message), [], []
    for judge in judges:
        try:
            found.append(_opinion(judge, reply.get(judge)))
        except ValueError as error:
            problems.append(error)
    if problems and all(each.passed for each in found):
        raise problems[0]
    return found


def _opinion(judge: str, said: object) -> Opinion:
    if not isinstance(said, dict) or said.get("verdict") not in ("pass", "block"):
        raise ValueError(f'it gave no "pass" or "block" for {judge}')
    passed, listed = said["verdict"] == "pass", said.get("findings") or []
    if not isinstance(listed, list):
        if passed:
            raise ValueError(f"its findings for {judge} are not a list")
        listed = [listed]
    findings = sorted((_finding(each, passed) for each in listed), key=lambda f: not f.blocking)
    if passed and any(finding.blocking for finding in findings):
        raise ValueError(f"it passed {judge} and yet gave a blocking finding")
    return Opinion(judge=judge, passed=passed, findings=tuple(findings[:_MOST_FINDINGS]))


def _finding(said: object, passed: bool) -> Finding:
    """One without a severity takes its verdict's; a severity that is not known blocks."""
    fields = said if isinstance(said, dict) else {"text": said}
    text = str(fields.get("text") or fields.get("message") or json.dumps(said)).strip()
    tag = re.match(r"(?:- )?\[(block|note)\]\s*", text, re.I)
    severity = str(fields.get("severity") or (tag[1] if tag else "")).lower()
    return Finding(
        text=printable(text[tag.end() if tag else 0 :][:1500]),
        blocking=bool(fields.get("blocking"))
        or (severity not in _MILD if severity else not passed),
        where=one_line(":".join(str(fields[k]) for k in ("file", "line") if fields.get(k)), 200),
        category=one_line(str(fields.get("category") or ""), 40),
        lesson=one_line(str(fields.get("lesson") or ""), 200),
    )


def orchestrators_answer(message: str) -> str:
    reply = closing_object(message)
    answer = reply.get("answer")
    if "decline" in reply or not isinstance(answer, str) or not answer.strip():
        raise ValueError(f"it declined: {one_line(str(reply.get('decline') or 'no reason'), 200)}")
    return printable(answer.strip())[:7000]
