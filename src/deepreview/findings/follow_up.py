"""Carries a reviewer's open claims into its next answer, so that a lucky second answer erases none."""

from collections.abc import Sequence

from msgspec.structs import replace

from deepreview.findings.merge import same_defect
from deepreview.model.answers import Answer, Claim, worst
from deepreview.model.results import ResolvedFinding


def follow_up(answer: Answer, earlier: Sequence[Claim], rule: str) -> tuple[Answer, list[ResolvedFinding]]:
    """The answer with the earlier claims that are still open, and those that are not. All claims are grounded anew."""
    claims = list(answer.findings)
    reasons = {resolution.id: resolution.why for resolution in answer.resolved}
    resolved = []
    for old in earlier:
        assert old.earlier_id
        again = _repeat_of(old, claims)
        if again is not None and old.earlier_id in reasons:
            claims[again] = replace(claims[again], earlier_id=old.earlier_id)
        elif again is not None and (claims[again].grounded or not old.grounded):
            # Saying it again more mildly is no way to resolve it.
            severity = worst(claims[again].severity, old.severity) if old.grounded else claims[again].severity
            claims[again] = replace(claims[again], earlier_id=old.earlier_id, severity=severity)
        elif old.grounded and old.earlier_id not in reasons:
            claims.append(old)
        else:
            why = reasons.get(old.earlier_id) or (
                "The quoted code is gone." if old.quote else "It was not reported again."
            )
            resolved.append(ResolvedFinding(old.earlier_id, rule, old.path, old.title, why))
    return replace(answer, findings=tuple(claims)), resolved


def _repeat_of(old: Claim, claims: Sequence[Claim]) -> int | None:
    places = range(len(claims))
    by_id = (n for n in places if claims[n].earlier_id == old.earlier_id)
    unclaimed = [n for n in places if claims[n].earlier_id is None and claims[n].path == old.path]
    verbatim = (n for n in unclaimed if (claims[n].title, claims[n].line) == (old.title, old.line))
    reworded = (n for n in unclaimed if same_defect(old, claims[n]))
    return next((n for matches in (by_id, verbatim, reworded) for n in matches), None)
