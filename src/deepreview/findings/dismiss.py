"""Dismissals follow the code: they outlast moved lines and new wording, and end when the cited code changes."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from deepreview.findings.excerpts import CONTEXT_LINES, EXCERPT_WIDTH, code_digest
from deepreview.findings.ground import QuoteLocator, Span
from deepreview.findings.merge import same_defect
from deepreview.model.answers import Claim, worst
from deepreview.model.dismissal import Dismissal
from deepreview.model.results import Finding
from deepreview.text.strings import squeeze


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


class Dismissals:
    def __init__(self, dismissals: Iterable[Dismissal], locator: QuoteLocator) -> None:
        self._locator = locator
        self._by_path: dict[tuple[str, str | None], list[Dismissal]] = defaultdict(list)
        self._by_id: dict[tuple[str, str], list[Dismissal]] = defaultdict(list)
        for dismissal in dismissals:
            self._by_path[dismissal.rule, dismissal.path].append(dismissal)
            self._by_id[dismissal.rule, dismissal.id].append(dismissal)
        self._sources: dict[tuple[str, bool], _Source] = {}

    def apply(self, finding: Finding) -> Finding:
        file = self._locator.file(finding.path)
        # By id too, since a finding keeps that when its code moves to another file.
        candidates = [*self._by_id[finding.rule, finding.id], *self._by_path[finding.rule, finding.path]]
        if file and file.renamed_from:
            candidates += self._by_path[finding.rule, file.renamed_from]
        for dismissal in candidates:
            is_no_worse = worst(dismissal.severity, finding.severity) == dismissal.severity
            if is_no_worse and self._is_at_its_place(dismissal, finding) and _says_the_same(dismissal, finding):
                return replace(finding, dismissed=True, blocking=False, remark=f"Dismissed: {dismissal.reason}")
        return finding

    def _is_at_its_place(self, dismissal: Dismissal, finding: Finding) -> bool:
        file, excerpt = self._locator.file(finding.path), finding.excerpt
        if dismissal.code is None or excerpt is None or file is None:
            return dismissal.code is None and excerpt is None
        if (file.path, excerpt.removed) not in self._sources:
            self._sources[file.path, excerpt.removed] = _Source(file.old_lines if excerpt.removed else file.new_lines)
        place = self._sources[file.path, excerpt.removed].place_of(dismissal)
        return place is not None and place[0] <= excerpt.marked[1] and excerpt.marked[0] <= place[1]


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


class _Source:
    """One side of a file."""

    def __init__(self, lines: Sequence[str]) -> None:
        self._lines = lines
        self._squeezed = [squeeze(line[:EXCERPT_WIDTH]) for line in lines]
        self._numbers = defaultdict(list)
        for number, line in enumerate(self._squeezed):
            self._numbers[line].append(number)
        self._places: dict[int, Span | None] = {}

    def place_of(self, dismissal: Dismissal) -> Span | None:
        if id(dismissal) not in self._places:
            self._places[id(dismissal)] = self._find(dismissal)
        return self._places[id(dismissal)]

    def _find(self, dismissal: Dismissal) -> Span | None:
        """Where the dismissed lines are now. Of several copies, the one in the most familiar surroundings."""
        wanted = [squeeze(line) for line in (dismissal.code or "").split("\n")]
        context = set(map(squeeze, dismissal.context.split("\n"))) - {""}
        length = dismissal.cited.lines if dismissal.cited else len(wanted)

        def missing_context(start: int) -> int:
            around = self._squeezed[max(start - CONTEXT_LINES, 0) : start + len(wanted) + CONTEXT_LINES]
            return len(context.difference(around))

        starts = [n for n in self._numbers[wanted[0]] if self._squeezed[n : n + len(wanted)] == wanted]
        if cited := dismissal.cited:
            # With fewer copies than there were, the one that went may be the dismissed one.
            fewer = len(self._numbers[wanted[0]]) < cited.copies
            starts = [n for n in starts if code_digest(self._lines[n : n + length]) == cited.digest]
            starts = [n for n in starts if not (fewer and missing_context(n))]
        if not starts:
            return None
        start = min(starts, key=lambda n: (missing_context(n), abs(n + 1 - (dismissal.line or 0))))
        return start + 1, start + length
