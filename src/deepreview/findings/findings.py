"""Turns the claims of a task's reviewers, and what the checks found, into findings."""

import re
import textwrap
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from deepreview.findings.ground import QuoteLocator
from deepreview.findings.merge import group_claims
from deepreview.model.answers import SEVERITIES, Claim, Severity, worst
from deepreview.model.outcome import Outcome, ReviewerId
from deepreview.model.results import CitedCode, Confidence, Excerpt, Finding, Report
from deepreview.text.encoding import digest
from deepreview.text.strings import squeeze

EXCERPT_WIDTH = 400
_EXCERPT_CONTEXT = 2
_MAX_MARKED_LINES = 12
_NO_OP_FIX = "Lowered to a note: the suggested fix is the code that is already there."


class Judged(NamedTuple):
    """A finding, with the claims that it was made from."""

    finding: Finding
    claims: tuple[tuple[ReviewerId, Claim], ...] = ()


def merge_outcome(outcome: Outcome, locator: QuoteLocator) -> list[Judged]:
    attempts = outcome.attempts
    numbered = [(number, claim) for number, attempt in enumerate(attempts) for claim in attempt.claims]
    groups = [
        tuple((attempts[numbered[n][0]].voice, numbered[n][1]) for n in group) for group in group_claims(numbered)
    ]
    return [Judged(_finding(outcome, group, locator), group) for group in groups]


def from_check(finding: Finding, locator: QuoteLocator) -> Judged:
    place = Claim(severity=finding.severity, title=finding.title, path=finding.path, line=finding.line)
    excerpt = _excerpt(place, locator)
    return Judged(
        replace(
            finding,
            id=_new_id(finding.rule, finding.path, finding.quote, finding.title),
            grounded=True if excerpt else None,
            blocking=finding.severity == "critical",
            excerpt=excerpt,
        )
    )


def ranked(judged: Iterable[Judged]) -> list[Judged]:
    """Worst first, and with no id used twice."""
    # An earlier finding has first call on its id.
    in_place_order = sorted(
        judged, key=lambda j: (j.finding.status != "open", j.finding.path or "", j.finding.line or 0)
    )
    seen: Counter[str] = Counter()
    distinct = []
    for finding, claims in in_place_order:
        identifier = finding.id
        while seen[identifier]:
            seen[finding.id] += 1
            identifier = digest(finding.id, seen[finding.id])[:10]
        seen[identifier] += 1
        distinct.append(Judged(replace(finding, id=identifier), claims))
    return sorted(distinct, key=lambda j: worst_first(j.finding))


def worst_first(finding: Finding) -> tuple[object, ...]:
    severity, support = SEVERITIES.index(finding.severity), -len(finding.reports)
    return finding.dismissed, severity, not finding.blocking, support, finding.path or "", finding.line or 0


def _finding(outcome: Outcome, group: Sequence[tuple[ReviewerId, Claim]], locator: QuoteLocator) -> Finding:
    def weight(claim: Claim) -> Severity:
        return "note" if not claim.earlier_id and _fix_changes_nothing(claim, locator) else claim.severity

    claims = [claim for _, claim in group]
    severity = worst(*map(weight, claims))
    lead = min(
        claims, key=lambda c: (c.grounded is False, SEVERITIES.index(weight(c)), not c.grounded, not c.earlier_id)
    )
    earlier_id = next((claim.earlier_id for claim in claims if claim.earlier_id), None)

    finished = {attempt.voice for attempt in outcome.attempts if attempt.answer}
    voices = {voice for voice, _ in group}
    warned = {voice for voice, claim in group if weight(claim) != "note"}
    unanimous = bool(finished) and finished <= warned
    lone_and_unfounded = lead.grounded is False and len(voices) == 1
    rule = outcome.task.rule.name
    path = lead.path or (outcome.task.paths[0] if outcome.task.rule.strategy == "individual" else None)
    return Finding(
        id=earlier_id or _new_id(rule, path, lead.quote, lead.title),
        rule=rule,
        path=path,
        line=lead.line,
        severity=severity,
        confidence=_confidence(len(voices & finished), len(finished)),
        grounded=lead.grounded,
        blocking=(severity == "critical" or unanimous) and not lone_and_unfounded,
        status="open" if earlier_id else "new",
        title=lead.title,
        detail=lead.detail,
        fix=lead.fix,
        quote=lead.quote,
        criterion=next((claim.criterion for claim in (lead, *claims) if claim.criterion), None),
        category=next((claim.category for claim in (lead, *claims) if claim.category), None),
        remark=_NO_OP_FIX if severity != worst(*(claim.severity for claim in claims)) and severity == "note" else None,
        excerpt=_excerpt(lead, locator) if lead.grounded else None,
        task=outcome.task.id,
        reports=tuple(dict.fromkeys(Report(v.name, v.stance, claim.title, claim.severity) for v, claim in group)),
    )


def _confidence(agreeing: int, finished: int) -> Confidence:
    if finished <= 1:
        return "single"
    return "high" if agreeing == finished else "medium" if 2 * agreeing > finished else "low"


def _new_id(rule: str, path: str | None, quote: str | None, title: str) -> str:
    """It holds no line number, so it survives edits elsewhere in the file."""
    return digest(rule, path, squeeze(quote or ""), squeeze(title).lower())[:10]


def code_digest(lines: Sequence[str]) -> str:
    return digest(squeeze("".join(lines)))[:12]


def _cited_lines(claim: Claim, locator: QuoteLocator) -> list[str]:
    file = locator.file(claim.path)
    return [] if file is None else file.old_lines if claim.removed else file.new_lines


def _excerpt(claim: Claim, locator: QuoteLocator) -> Excerpt | None:
    lines = _cited_lines(claim, locator)
    if not claim.line or claim.line > len(lines):
        return None
    last = min(claim.end_line or claim.line, claim.line + _MAX_MARKED_LINES - 1)
    first = max(claim.line - _EXCERPT_CONTEXT, 1)
    shown = tuple(line[:EXCERPT_WIDTH] for line in lines[first - 1 : last + _EXCERPT_CONTEXT])
    cited = lines[claim.line - 1 : claim.end_line or claim.line]
    opening = cited[0].strip()
    copies = sum(line.strip() == opening for line in lines)
    return Excerpt(first, shown, (claim.line, last), claim.removed, CitedCode(len(cited), code_digest(cited), copies))


def _fix_changes_nothing(claim: Claim, locator: QuoteLocator) -> bool:
    """Compared with its white space, since a fix may be nothing but indentation."""
    if not (claim.grounded and claim.quote and claim.line and claim.fix.strip()) or claim.removed:
        return False
    fix, quote = _code_in(claim.fix), _code_in(claim.quote)
    source = _code_in("\n".join(_cited_lines(claim, locator)[claim.line - 1 : claim.end_line]))
    if fix == source or (fix == quote and fix in source):
        return True
    return not quote[:1].isspace() and fix == textwrap.dedent(source)


def _code_in(text: str) -> str:
    if wrapped := re.fullmatch(r"```[\w+-]*\n(.*)```|`([^`]*)`", text.strip(), re.DOTALL):
        text = wrapped[1] or wrapped[2] or ""
    return "\n".join(line.rstrip() for line in text.split("\n")).strip("\n")
