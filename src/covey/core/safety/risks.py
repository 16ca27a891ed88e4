"""What a person should know about a change before approving it."""

import re
from collections.abc import Callable, Sequence

from covey.core.checkouts.provision import LOCKFILES
from covey.core.text import listed

MANIFESTS = ("package.json", "pyproject.toml", "Cargo.toml", "go.mod", "Gemfile", "composer.json")
_TEST = re.compile(r"(^|/)(tests?|spec|__tests__)/|(^|/)test_|[._](test|spec)\.\w+$")
_MIGRATION = re.compile(r"(^|/)(migrations?|migrate)/")
_SECRET = re.compile(
    r"(^|/)(\.env(\.(?!example|sample)\w+)?|id_\w+|credentials(\.\w+)?)$|\.(pem|key|p12)$"
)
_MANY_FILES = 50


def dependency_files(changed: Sequence[str]) -> list[str]:
    return [path for path in changed if path.rpartition("/")[2] in (*MANIFESTS, *LOCKFILES)]


def risks(changed: Sequence[str], is_deleted: Callable[[str], bool]) -> list[str]:
    found = {
        "changes dependencies": dependency_files(changed),
        "deletes tests": [path for path in changed if _TEST.search(path) and is_deleted(path)],
        "changes migrations": [path for path in changed if _MIGRATION.search(path)],
        "may hold a secret": [p for p in changed if _SECRET.search(p) and not is_deleted(p)],
    }
    large = [f"is large: {len(changed)} files"] if len(changed) > _MANY_FILES else []
    return [f"{what}: {listed(paths)}" for what, paths in found.items() if paths] + large
