"""Keeping the findings, and telling each to those who should hear it, once."""

import time
from collections.abc import Sequence

from msgspec.structs import replace

from covey.app.context import Context
from covey.app.mail.inbox import close_item, open_item
from covey.app.mail.send import send
from covey.app.prompts import render
from covey.app.radar.survey import Survey
from covey.core.radar.findings import Finding, carried_over
from covey.core.radar.warnings import details, headline
from covey.core.stages import Stage
from covey.core.talk.inbox import Item
from covey.core.talk.mail import COVEY, Letter
from covey.core.text import listed, one_line
from covey.store.database import Shelf


def findings_of(ctx: Context) -> Shelf[Finding]:
    return Shelf(ctx.store, "finding", Finding)


def record(ctx: Context, survey: Survey) -> float:
    """Returns when the next finding will have lasted long enough for the inbox."""
    shelf, now = findings_of(ctx), time.time()
    found = {finding.key: finding for finding in survey.findings}

    def changes() -> tuple[list[Finding], list[Finding], list[Finding]]:
        known = {finding.key: finding for finding in shelf.all()}
        live = [carried_over(each, known.get(key), now) for key, each in found.items()]
        news = [f for f in live if f != known.get(f.key) or _due(ctx, f) <= now]
        gone = [f for f in known.values() if f.key not in found]
        return live, news, [f for f in gone if survey.unseen.keys().isdisjoint(f.tasks)]

    live, news, gone = changes()
    # A transaction wakes every listener, so there is none unless something has changed.
    if news or gone:
        with ctx.store.transaction():
            live, news, gone = changes()
            for finding in gone:
                _clear(ctx, finding, live)
            for finding in news:
                shelf.put(finding.key, _escalate(ctx, _tell(ctx, finding), now))
    return min((due for each in live if (due := _due(ctx, each)) > now), default=float("inf"))


def _due(ctx: Context, finding: Finding) -> float:
    settings = ctx.config.supervisor.conflict
    serious = finding.kind == "conflict" or (
        finding.kind == "ownership" and settings.escalate_on_violation
    )
    waits = serious and not finding.escalated
    return finding.since + settings.window_seconds if waits else float("inf")


def _tell(ctx: Context, finding: Finding) -> Finding:
    new = [file for file in finding.files if file not in finding.told]
    muted = finding.kind == "intent" and not ctx.config.supervisor.conflict.warn_on_intent_overlap
    if not new or muted or finding.kind == "shared":
        return finding
    for index, name in enumerate(finding.tasks):
        other = finding.between[1 - index]
        occasion = {
            "conflict": "base" if finding.with_base else "conflict",
            "ownership": "owner" if index else "trespass",
        }.get(finding.kind, "intent")
        intent = ctx.store.intents.get(other)
        text = render(
            ctx,
            f"radar-{occasion}",
            other=other,
            files=listed(new, 10),
            details=details(finding, new, reader=index),
            plan=f' It said: "{one_line(intent.summary, 200)}"' if intent else "",
        )
        _mail(ctx, name, text)
    _emit(ctx, "conflict" if finding.kind == "conflict" else "overlap", finding, new)
    return replace(finding, told=(*finding.told, *new))


def _escalate(ctx: Context, finding: Finding, now: float) -> Finding:
    key = f"conflict {finding.key}"
    text = f"{headline(finding)}\n{details(finding, finding.files, reader=None)}".strip()
    if finding.escalated and (item := ctx.store.inbox.open(key).get(key)):
        ctx.store.inbox.update(replace(item, text=text))
    if now < _due(ctx, finding):
        return finding
    task = finding.between[0]
    open_item(
        ctx, key, Item(kind="conflict", task=task, time=now, text=text, remedy="covey conflicts")
    )
    return replace(finding, escalated=True)


def _clear(ctx: Context, finding: Finding, live: Sequence[Finding]) -> None:
    key = f"conflict {finding.key}"
    findings_of(ctx).delete(finding.key)
    if item := ctx.store.inbox.open(key).get(key):
        close_item(ctx, item)
    if finding.kind != "conflict":
        return
    _emit(ctx, "conflict-cleared", finding, finding.files)
    # Or one that reads its mail late would act on a warning that no longer holds.
    for index, name in enumerate(finding.tasks):
        moved_on = any(
            each.with_base and each.between[0] == name and set(each.files) & set(finding.files)
            for each in live
        )
        if not moved_on:
            other, files = finding.between[1 - index], listed(finding.files, 10)
            _mail(ctx, name, render(ctx, "radar-cleared", other=other, files=files))


def _mail(ctx: Context, name: str, text: str) -> None:
    task = ctx.store.find(name)
    if task and not task.host and (task.worker or task.stage is not Stage.LANDED):
        send(ctx, COVEY, Letter(kind="feedback", to=name, text=text), wakes=False)


def _emit(ctx: Context, event: str, finding: Finding, files: Sequence[str]) -> None:
    about = {"kind": finding.kind} if event == "overlap" else {}
    ctx.store.emit(event, finding.between[0], **about, between=finding.between, files=files[:100])
