"""What the broker knows of a worker."""

from msgspec import Struct

from covey.core.task import Activity


class Presence(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What is known of one launch. The broker writes it, and needs no task's lock for that."""

    launch: str
    activity: Activity = "starting"
    since: float
    hooked: bool = False
    conversation: str | None = None
    context_tokens: int = 0
