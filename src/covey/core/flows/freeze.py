"""What it means for a spec test to be frozen."""

import hashlib
from difflib import SequenceMatcher

from covey.core.flows.flow import Frozen


def freeze(path: str, before: bytes | None, after: bytes, *, test: bool) -> Frozen:
    if before is None:
        return Frozen(path=path, test=test, whole=_hash(after))
    old, new = before.splitlines(), after.splitlines()
    changes = SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    added = (_trimmed(new[start:end]) for kind, _, _, start, end in changes if kind != "equal")
    blocks = tuple((len(lines), _hash(b"\n".join(lines))) for lines in added if lines)
    return Frozen(path=path, test=test, blocks=blocks)


def is_intact(frozen: Frozen, content: bytes | None) -> bool:
    if content is None:
        return False
    if frozen.whole is not None:
        return _hash(content) == frozen.whole
    lines = content.splitlines()

    def occurrences(size: int, wanted: str) -> int:
        windows = (lines[start : start + size] for start in range(len(lines) - size + 1))
        return sum(_hash(b"\n".join(window)) == wanted for window in windows)

    return all(occurrences(*block) >= frozen.blocks.count(block) for block in set(frozen.blocks))


def only_adds(before: bytes, after: bytes) -> bool:
    remaining = iter(after.splitlines())
    return all(line in remaining for line in before.splitlines())


def _trimmed(lines: list[bytes]) -> list[bytes]:
    """The blank lines around a block belong as much to its neighbours."""
    filled = [index for index, line in enumerate(lines) if line.strip()]
    return lines[filled[0] : filled[-1] + 1] if filled else []


def _hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]
