"""Messages and inbox items, as the CLI, the HTTP API and MCP give them."""

from collections.abc import Mapping

from covey.core.talk.inbox import Item
from covey.core.talk.mail import Message, State


def message_row(message: Message, states: Mapping[str, State]) -> dict[str, object]:
    letter = message.letter
    return {
        "seq": message.seq,
        "time": message.time,
        "from": message.sender,
        "to": letter.to,
        "kind": letter.kind,
        "text": letter.text,
        "files": letter.files,
        "deliveries": states,
    }


def item_row(item: Item) -> dict[str, object]:
    names = ("id", "kind", "task", "time", "text", "choices", "remedy")
    answerable = item.relayed or item.kind in ("question", "blocked")
    return {name: getattr(item, name) for name in names} | {"answerable": answerable}
