"""Dismissals follow the code: they outlast moved lines and new wording, and end when the cited code changes."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from deepreview.findings.findings import EXCERPT_WIDTH, code_digest
from deepreview.findings.ground import QuoteLocator, Span
from deepreview.findings.merge import same_defect
from deepreview.model.answers import Claim, worst
from deepreview.model.dismissal import Dismissal
from deepreview.model.results import Finding
from deepreview.text.strings import squeeze

_CONTEXT_LINES = 2


def dismissal_of(finding: Finding, reason: str) -> Dismissal:
    code, context = None, ""
    if excerpt := finding.excerpt:
        first, last = (line - excerpt.first_line for line in excerpt.marked)
        code = "\n".join(excerpt.lines[first : last + 1])
        context = "\n".join(
            line.strip() for line in (*excerpt.lines[:first], *excerpt.lines[last + 1 :]) if line.strip()
        )
    return Dismissal(
        id=finding.id,
        reason=reason,
        rule=finding.rule,
        severity=finding.severity,
        title=finding.title,
        detail=finding.detail,
        path=finding.path,
        line=finding.line,
        code=code,
        context=context,
        cited=finding.excerpt.cited if finding.excerpt else None,
        other_titles=tuple(dict.fromkeys(report.title for report in finding.reports if report.title != finding.title)),
    )


def apply_dismissals(finding: Finding, dismissals: Sequence[Dismissal], locator: QuoteLocator) -> Finding:
    for dismissal in dismissals:
        if _covers(dismissal, finding, locator):
            return replace(finding, dismissed=True, blocking=False, remark=f"Dismissed: {dismissal.reason}")
    return finding


def _covers(dismissal: Dismissal, finding: Finding, locator: QuoteLocator) -> bool:
    file = locator.file(finding.path)
    if dismissal.rule != finding.rule or worst(dismissal.severity, finding.severity) != dismissal.severity:
        return False
    if dismissal.path != finding.path and not (file and file.renamed_from and file.renamed_from == dismissal.path):
        return False
    excerpt = finding.excerpt
    if dismissal.code is None or excerpt is None or file is None:
        return dismissal.code is None and excerpt is None and _says_the_same(dismissal, finding)
    place = _place(dismissal, file.old_lines if excerpt.removed else file.new_lines)
    overlaps = place is not None and place[0] <= excerpt.marked[1] and excerpt.marked[0] <= place[1]
    return overlaps and _says_the_same(dismissal, finding)


def _says_the_same(dismissal: Dismissal, finding: Finding) -> bool:
    if not finding.reports:
        # A check words each defect one way, so other words are another defect.
        return dismissal.title == finding.title
    if finding.title in dismissal.other_titles:
        return True
    # "user is not validated" and "host is not validated" read alike, and are about different things on one line.
    in_code = set(re.findall(r"\w{3,}", dismissal.code or ""))
    then, now = (in_code.intersection(re.findall(r"\w+", f"{s.title} {s.detail}")) for s in (dismissal, finding))
    if then and now and then.isdisjoint(now):
        return False
    claims = (
        Claim(severity="note", title=s.title, detail=s.detail, quote=dismissal.code) for s in (dismissal, finding)
    )
    return same_defect(*claims)


def _place(dismissal: Dismissal, source: Sequence[str]) -> Span | None:
    """Where the dismissed lines are now. Of several copies, the one in the most familiar surroundings."""
    wanted = [squeeze(line) for line in (dismissal.code or "").split("\n")]
    lines = [squeeze(line[:EXCERPT_WIDTH]) for line in source]
    context = set(map(squeeze, dismissal.context.split("\n"))) - {""}

    length = dismissal.cited.lines if dismissal.cited else len(wanted)

    def missing_context(start: int) -> int:
        return len(context.difference(lines[max(start - _CONTEXT_LINES, 0) : start + len(wanted) + _CONTEXT_LINES]))

    starts = [n for n, line in enumerate(lines) if line == wanted[0] and lines[n : n + len(wanted)] == wanted]
    if cited := dismissal.cited:
        # With fewer copies than there were, the one that went may be the dismissed one.
        fewer = lines.count(wanted[0]) < cited.copies
        starts = [n for n in starts if code_digest(source[n : n + length]) == cited.digest]
        starts = [n for n in starts if not (fewer and missing_context(n))]
    if not starts:
        return None
    start = min(starts, key=lambda n: (missing_context(n), abs(n + 1 - (dismissal.line or 0))))
    return start + 1, start + length
