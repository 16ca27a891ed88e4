"""Recording in a spec's file that it is done. Every other byte stays."""

from collections.abc import Mapping

from covey.core.spec import SpecRef
from covey.specs.document import Document

_DONE = ("done", "complete", "completed", "implemented")


def says_done(document: Document) -> bool:
    return (document.front.text("status") or "").lower() in _DONE


def is_done(document: Document, spec: SpecRef) -> bool:
    ticked = {box.key for box in document.boxes if box.done} if spec.boxes else set()
    return says_done(document) or (bool(spec.boxes) and ticked.issuperset(spec.boxes))


def marked_done(document: Document, spec: SpecRef) -> bytes:
    """A box that was added or reworded since the launch stays open: nobody was asked to do it."""
    if spec.boxes:
        mine = set(spec.boxes)
        ticks = {box.key: "x" for box in document.boxes if box.key in mine and not box.done}
        return with_marks(document, ticks)
    text, front = "".join(document.lines), document.front
    newline = "\r\n" if "\r\n" in text else "\n"
    if span := front.span("status"):
        value = "done" if span[0] < span[1] else " done"
        text = text if says_done(document) else text[: span[0]] + value + text[span[1] :]
    elif front.end:
        at = sum(map(len, document.lines[: front.end - 1]))
        text = f"{text[:at]}status: done{newline}{text[at:]}"
    else:
        text = newline.join(["---", "status: done", "---", text])
    return (document.bom + text).encode()


def marks(document: Document) -> dict[str, str]:
    return {box.key: box.mark for box in document.boxes}


def with_marks(document: Document, wanted: Mapping[str, str]) -> bytes:
    lines = list(document.lines)
    for box in document.boxes:
        if box.key in wanted:
            line, (start, end) = lines[box.line - 1], box.columns
            lines[box.line - 1] = line[:start] + wanted[box.key] + line[end:]
    return (document.bom + "".join(lines)).encode()
