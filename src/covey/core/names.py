"""Names for branches and folders."""

import re
import unicodedata
from collections.abc import Callable
from itertools import count

from covey.core.errors import UsageError

MAX_BRANCH_BYTES = 200
_NOT_IN_A_REF = re.compile(
    r"[\x00-\x20\x7f-\x9f~^:?*\[\\\ud800-\udfff]|\.\.|@\{|//|^[-/]|[/.]$|(^|/)\.|\.lock(/|$)"
)


def check_branch(name: str) -> None:
    """Refuse a name that git cannot hold, or would read as something else."""
    if name in ("", "@", "HEAD") or name.startswith("refs/") or _NOT_IN_A_REF.search(name):
        raise UsageError(
            f"{name!r} cannot be a branch name",
            "use letters, digits, - and /, as in feat/login (see `git help check-ref-format`)",
        )
    if len(name.encode()) > MAX_BRANCH_BYTES:
        raise UsageError(f"a branch name may have {MAX_BRANCH_BYTES} bytes", "use a shorter one")


def folder_slug(branch: str) -> str:
    slug = re.sub(r"[^A-Za-z0-9._-]", "", branch.replace("/", "-"))
    return slug.lstrip(".-")[:80] or "task"


def prompt_slug(prompt: str, most: int = 40) -> str:
    """The first words of a prompt, in any script, fit for a branch name."""
    text = unicodedata.normalize("NFKD", prompt[:400].lower())
    words = re.findall(
        r"[^\W_]+", unicodedata.normalize("NFC", re.sub("[\u0300-\u036f]", "", text))
    )
    slug = words[0][:most] if words else "task"
    for word in words[1:6]:
        if len(slug) + len(word) >= most:
            break
        slug += f"-{word}"
    return slug


def first_free(name: str, taken: Callable[[str], bool]) -> str:
    """`name`, else name-2, name-3 and so on."""
    candidates = (name if number == 1 else f"{name}-{number}" for number in count(1))
    return next(candidate for candidate in candidates if not taken(candidate))
