"""The record, in the tree that is tested and landed, that a spec is done."""

from collections.abc import Collection
from pathlib import Path

from covey.app.context import Context
from covey.core.spec import SpecRef
from covey.core.verdict import digest
from covey.ports.repository import Merged
from covey.specs.document import Document
from covey.specs.marks import marked_done, marks, with_marks
from covey.specs.model import Unreadable


def document_at(ctx: Context, revision: str, path: str) -> Document | None:
    data = ctx.history.read(revision, path)
    try:
        return None if data is None else Document(path, data)
    except Unreadable:
        return None


def with_spec_done(ctx: Context, tree: str, spec: SpecRef, head: str) -> str:
    """Where the tree cannot say it, as for a spec that was never committed, the store does."""
    document = document_at(ctx, tree, spec.path)
    if document is None or not set(spec.boxes) <= marks(document).keys():
        ctx.store.facts.put(_fact(spec), head)
    if document is None:
        return tree
    data = marked_done(document, spec)
    return tree if data == document.data else ctx.lander.with_files(tree, {spec.path: data})


def landed_unrecorded(ctx: Context, spec: SpecRef) -> bool:
    head = ctx.store.facts.get(_fact(spec))
    if head is None or ctx.history.resolve(f"{head}^{{commit}}") is None:
        return False
    base = ctx.base_head()
    return ctx.history.contains(base, head) or head in ctx.lander.squashed_heads(base, head)


def merge_ticks(
    ctx: Context, ours: str, theirs: str, checklists: Collection[str], rules: Path | None = None
) -> Merged:
    """A merge in which the boxes of these files never conflict: each side's ticks are kept."""
    merged = ctx.merger.merge(ours, theirs, rules_from=rules)
    paths = [path for path in merged.conflicts if path in checklists]
    if not paths or (fork := _fork(ctx, ours, theirs)) is None:
        return merged
    unticked: dict[str, dict[str, bytes]] = {ours: {}, theirs: {}}
    changed: dict[str, dict[str, str]] = {path: {} for path in paths}
    for path in paths:
        before = marks(old) if (old := document_at(ctx, fork, path)) else {}
        for side in (theirs, ours):
            if document := document_at(ctx, side, path):
                unticked[side][path] = with_marks(document, before)
                changed[path] |= {k: v for k, v in marks(document).items() if before.get(k, v) != v}
    sides = [
        ctx.lander.trial_commit(ctx.lander.with_files(f"{side}^{{tree}}", files), [side])
        for side, files in unticked.items()
    ]
    merged = ctx.merger.merge(*sides, rules_from=rules)
    if merged.conflicts:
        return merged
    documents = filter(None, (document_at(ctx, merged.tree, path) for path in paths))
    ticked = {each.path: with_marks(each, changed[each.path]) for each in documents}
    return Merged(ctx.lander.with_files(merged.tree, ticked), ())


def _fork(ctx: Context, ours: str, theirs: str) -> str | None:
    """The newest commit that both have."""
    own = ctx.history.commits(ours, theirs)
    shared = list(dict.fromkeys(p for parents in own.values() for p in parents if p not in own))
    newest = (c for c in shared if not any(ctx.history.contains(o, c) for o in shared if o != c))
    return next(newest, None)


def _fact(spec: SpecRef) -> str:
    return f"spec {digest(spec.path, spec.id, *spec.boxes)}"
