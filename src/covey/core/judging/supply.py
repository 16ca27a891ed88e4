"""What a change does to the supply chain, as lines for the audit judge to weigh."""

import re
from collections.abc import Collection, Iterable, Iterator

from covey.core.judging.lockfiles import Package
from covey.core.text import one_line

_GIT = re.compile(r"(git[+:@]|ssh:|github:|gitlab:|bitbucket:)|.*(\.git($|[#?])|#commit=)")
_DIRECT = re.compile(
    r"""\bgit\+\w+:|\bgit(://|@)|\b(github|gitlab|bitbucket):|\bgit\s*(=|:|=>)\s*["']"""
    r"""|@\s*https?://|\bhttp://|https://[^\s"']+\.(git|tgz|gz|zip|whl)\b|^\s*replace\b.*=>"""
)
_INSTALL_SCRIPT = re.compile(
    r'"((pre|post)?(install|prepare)|(pre|post)-(install|update)-cmd)"\s*:'
)
_USES = re.compile(r"""\buses["']?\s*:\s*["']?([^\s"',}]+)""")
_PINNED = re.compile(r"\./.*|.*@([0-9a-f]{40}|sha256:[0-9a-f]{64})")


def hosts(found: Iterable[Package]) -> set[str]:
    """Of registries."""
    return {_host(each.source) for each in found if not _GIT.match(each.source)} - {""}


def changed_packages(before: set[Package], after: set[Package]) -> Iterator[str]:
    old, new = _versions(before), _versions(after)
    for name in sorted({*old, *new}):
        if name not in old:
            yield f"adds {name} {new[name]}".strip()
        elif name not in new:
            yield f"removes {name} {old[name]}".strip()
        elif old[name] != new[name]:
            yield f"changes {name} from {old[name]} to {new[name]}"


def package_flags(
    before: set[Package], after: set[Package], allowed: Collection[str]
) -> Iterator[str]:
    """Of the entries that are new or differ."""
    hashes = {str(each): set(each.hashes) for each in before}
    for each in sorted(after - before):
        host = _host(each.source)
        if _GIT.match(each.source):
            yield f"{each} comes from git: {each.source}"
        elif each.source.startswith("http:"):
            yield f"{each} comes over plain HTTP: {each.source}"
        elif host and host not in allowed:
            yield f"{each} comes from {host}, which is not a known registry"
        if not each.hashes:
            yield f"{each} has no hash"
        elif all(re.match("(sha1|md5)[-:]", one) for one in each.hashes):
            yield f"{each} has only a weak hash"
        elif (earlier := hashes.get(str(each))) and earlier.isdisjoint(each.hashes):
            yield f"{each} has another hash than on the base, for the same version"
        if each.scripts:
            yield f"{each} runs an install script"


def manifest_flags(before: str, after: str) -> Iterator[str]:
    for line in _added(before, after):
        if _DIRECT.search(line):
            yield f"may take a dependency from git or an address: {one_line(line, 200)}"
        if _INSTALL_SCRIPT.search(line):
            yield f"has an install script: {one_line(line, 200)}"


def is_workflow(path: str) -> bool:
    return bool(re.search(r"(^\.\w+/workflows/[^/]+|(^|/)action)\.ya?ml$", path))


def workflow_flags(before: str, after: str) -> Iterator[str]:
    for line in _added(before, after):
        for action in _USES.findall(line.partition("#")[0]):
            if not _PINNED.fullmatch(action):
                yield f"uses {action}, which is not pinned to a commit"


def _added(before: str, after: str) -> list[str]:
    old = {line.strip(" \t,") for line in before.splitlines()}
    return [line for line in after.splitlines() if line.strip(" \t,") not in old]


def _host(source: str) -> str:
    found = re.match(r"[\w+]+://(?:[^/\\?#]*@)?([^/\\:?#]+)", source)
    return found[1].lower() if found else ""


def _versions(found: set[Package]) -> dict[str, str]:
    versions: dict[str, set[str]] = {}
    for each in found:
        versions.setdefault(each.name, set()).add(each.version)
    return {name: ", ".join(sorted(each)) for name, each in versions.items()}
