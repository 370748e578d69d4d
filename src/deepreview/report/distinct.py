"""The findings as people are shown them: one for each defect, in the order in which to read them."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from deepreview.model.answers import SEVERITIES
from deepreview.model.results import Finding, Report, ResolvedFinding
from deepreview.report.proofs import proven

# How many findings of each rule a check of the whole project shows in full.
WORST_FEW = 3


class Distinct(NamedTuple):
    """A finding that stands for its copies under other rules too. `rules` starts with its own."""

    finding: Finding
    rules: tuple[str, ...]


class Sections(NamedTuple):
    """Each finding is in the first of these that it fits, unless it is dismissed."""

    proven: list[Distinct]
    blocking: list[Distinct]
    not_blocking: list[Distinct]
    dismissed: list[Distinct]

    @property
    def undismissed(self) -> list[Distinct]:
        return [*self.proven, *self.blocking, *self.not_blocking]


def distinct_findings(findings: Sequence[Finding]) -> list[Distinct]:
    """A copy stands alone if the finding that it names is absent, or if only one of the two is dismissed."""
    originals = {(finding.id, finding.dismissed) for finding in findings if finding.same_as is None}
    copies = defaultdict(list)
    shown = []
    for finding in findings:
        if (finding.same_as, finding.dismissed) in originals:
            copies[finding.same_as].append(finding)
        else:
            shown.append(finding)
    return [_with_copies(finding, copies.pop(finding.id, [])) for finding in shown]


def distinct_resolved(resolved: Sequence[ResolvedFinding]) -> list[ResolvedFinding]:
    """Another rule's copy of a resolved finding is known only by its file and title."""
    first_rules: dict[tuple[str | None, str], str] = {}
    return [gone for gone in resolved if first_rules.setdefault((gone.path, gone.title), gone.rule) == gone.rule]


def sections(findings: Sequence[Finding]) -> Sections:
    parts = Sections([], [], [], [])
    for entry in distinct_findings(findings):
        if entry.finding.dismissed:
            parts.dismissed.append(entry)
        elif proven(entry.finding):
            parts.proven.append(entry)
        elif entry.finding.blocking:
            parts.blocking.append(entry)
        else:
            parts.not_blocking.append(entry)
    parts.proven.sort(key=lambda entry: not _is_regression(entry.finding))
    return parts


def by_rule(entries: Sequence[Distinct]) -> dict[str, list[Distinct]]:
    """The rule with the worst finding is first, and so is each rule's worst finding."""
    groups = defaultdict(list)
    for entry in sorted(entries, key=lambda entry: _urgency(entry.finding)):
        groups[entry.finding.rule].append(entry)
    return groups


def _with_copies(finding: Finding, copies: Sequence[Finding]) -> Distinct:
    if not copies:
        return Distinct(finding, (finding.rule,))
    group = [finding, *copies]
    reports: list[Report] = []
    for member in group:
        reports += member.reports
    joined = replace(
        finding,
        blocking=any(member.blocking for member in group),
        status="open" if any(member.status == "open" for member in group) else "new",
        reports=tuple(dict.fromkeys(reports)),
    )
    return Distinct(joined, tuple(dict.fromkeys(member.rule for member in group)))


def _is_regression(finding: Finding) -> bool:
    return finding.proof is not None and finding.proof.on_base == "passes"


def _urgency(finding: Finding) -> tuple[bool, int, int]:
    return not finding.blocking, SEVERITIES.index(finding.severity), -(finding.size or 0)
