"""What in git's set-up can run a program or redirect a push, and the record of watching it."""

import re
from typing import Literal, NamedTuple

from covey.core.task import Record

Kind = Literal["installed", "fixed"]
"""`installed` is what a `setup` may change: hooks, filters, drivers and attributes."""

_INSTALLED = (
    r"core\.(hookspath|attributesfile)|hook\..+|filter\..+\.(clean|smudge|process)"
    r"|merge\..+\.driver|diff\..+\.(command|textconv)"
)
_PROGRAMS = (
    r"core\.(sshcommand|gitproxy|askpass|editor|pager|alternaterefscommand|fsmonitor)"
    r"|sequence\.editor|diff\.external|interactive\.difffilter|pager\..+|init\.templatedir"
    r"|(difftool|mergetool|browser|man|guitool)\..+\.(cmd|path)|trailer\..+\.(cmd|command)"
    r"|gpg\.(.+\.)?(program|defaultkeycommand)|credential\.(.+\.)?helper|tar\..+\.command"
    r"|remote\..+\.(uploadpack|receivepack|vcs)|uploadpack\.packobjectshook|gc\.recentobjectshook"
    r"|sendemail\..*(cmd|smtpserver)|imap\.tunnel|instaweb\.httpd|protocol\.(ext\.)?allow"
    r"|include\.path|includeif\..+\.path|lfs\.(customtransfer|extension)\..+"
)
_ROUTES = (
    r"remote\..+\.(url|pushurl|push|mirror|proxy)|remote\.pushdefault|branch\..+\.pushremote"
    r"|url\..+\.(insteadof|pushinsteadof)|lfs\.(url|pushurl)|remote\..+\.lfs(push)?url"
    r"|http\.(.+\.)?(proxy|curloptresolve|sslverify|sslcainfo|sslcapath)|core\.worktree"
)
_SWITCHES = r"core\.fsmonitor|pager\..+"
_RUNNING_ALIAS = r"^\s*[!-]|\s(-[xO]|--\S*(exec|pack|cmd|filter|pager)|(run|foreach)\b)"


class Wire(NamedTuple):
    """One setting, file or link."""

    name: str
    content: bytes
    kind: Kind = "fixed"
    checkout: str | None = None
    """The worktree that it comes and goes with."""
    tracked_as: str | None = None
    """Its path in that checkout, where git may track it."""
    executable: bool = False
    key: str = ""
    """Tells apart two that have one name, since a name leaves out the password in a URL."""


class Mark(Record, frozen=True, kw_only=True):
    """What is kept of a wire: never its content."""

    name: str
    hash: str
    kind: Kind = "fixed"
    checkout: str | None = None


class Watcher(Record, frozen=True, kw_only=True):
    checkout: str | None = None
    job: str | None = None


class Watch(Record, frozen=True, kw_only=True):
    marks: dict[str, Mark] = {}
    watchers: dict[str, Watcher] = {}
    """What has run since the last comparison, or still runs."""
    checkouts: tuple[str, ...] = ()
    alarms: dict[str, str] = {}
    """The name of each mark that changed under a watcher."""


def kind_of_setting(key: str, value: str, *, routes: bool = True) -> Kind | None:
    """None for a key of git's config that is harmless."""

    def among(keys: str) -> bool:
        return re.fullmatch(keys, key, re.I | re.S) is not None

    if among(_SWITCHES) and value.lower() in (
        "",
        "true",
        "false",
        "yes",
        "no",
        "on",
        "off",
        "1",
        "0",
    ):
        return None
    if among(_INSTALLED):
        return "installed"
    if among(r"alias\..+"):
        return "fixed" if re.search(_RUNNING_ALIAS, value) else None
    if among(r"submodule\..+\.update"):
        return "fixed" if value.startswith("!") else None
    return "fixed" if among(_PROGRAMS) or (routes and among(_ROUTES)) else None


def without_passwords(text: str) -> str:
    return re.sub(r"(?<=://)[^/\s]*@", "***@", text)
