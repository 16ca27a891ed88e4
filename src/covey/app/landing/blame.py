"""Why a branch did not land, in words that a person can act on."""

from collections.abc import Mapping

from covey.app.context import Context
from covey.app.gates.run import first_red, known_verdicts, subject_of
from covey.app.landing.candidates import Candidates
from covey.core.queue.landing import Result
from covey.core.queue.planner import Blame, Candidate
from covey.core.text import escaped, listed
from covey.core.verdict import Verdict


def explain(
    ctx: Context, blame: Blame, candidates: Candidates, reds: Mapping[Candidate, Verdict]
) -> Result:
    name, partner = blame.branch, blame.partner
    if blame.why == "needs":
        reason = f"it builds on {partner}, which has not landed"
        remedy = f"land both with `covey land {partner} {name}`"
        return Result(branch=name, kind="waiting", reason=reason, remedy=remedy, partner=partner)
    if blame.why == "conflict":
        files = tuple(map(escaped, candidates.build(blame.evidence).conflicts))
        reason = f"it conflicts with {partner or ctx.base} in {listed(files)}"
        remedy = f"merge {ctx.base} into it and resolve that"
        return Result(
            branch=name, kind="conflict", reason=reason, remedy=remedy, partner=partner, files=files
        )
    red = reds[blame.evidence]
    if blame.why == "base":
        reason = f"{ctx.base} is red already: {red.summary}"
        remedy = f"repair {ctx.base} first; a branch that does so can land"
        return Result(branch=name, kind="waiting", reason=reason, remedy=remedy, output=red.output)
    if partner is not None:
        how = f"it fails only together with {partner}"
    elif (
        own := known_verdicts(ctx, subject_of(ctx, candidates.entries[name].head, "", [name]))
    ) and not first_red(own):
        how = f"it passes by itself, but fails with what {ctx.base} has gained"
    else:
        how = "it fails alone"
    reason = f"{how}: {red.summary}"
    return Result(branch=name, kind="red", reason=reason, output=red.output, partner=partner)
