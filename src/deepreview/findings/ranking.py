"""What blocks, which findings of different rules are one defect, and the order in which they are shown."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from deepreview.findings.judge import Judged
from deepreview.findings.merge import group_claims, same_defect
from deepreview.model.answers import SEVERITIES
from deepreview.model.options import BlockOn
from deepreview.model.results import Finding


def ranked(judged: Iterable[Judged], block_on: BlockOn) -> list[Judged]:
    """Worst first. Call it again after a proof or a verification has changed a finding."""
    entries = [entry.changed(blocking=_blocks(entry, block_on), same_as=None) for entry in judged]
    linked = [entry for copies in _copies(entries) for entry in _linked(copies)]
    return sorted(linked, key=lambda entry: worst_first(entry.finding))


def worst_first(finding: Finding) -> tuple[object, ...]:
    proof = finding.proof if finding.proof and finding.proof.status == "proven" else None
    is_regression = proof is not None and proof.on_base == "passes"
    weight = not finding.blocking, SEVERITIES.index(finding.severity), -len(finding.reports)
    return (
        finding.dismissed,
        proof is None,
        not is_regression,
        *weight,
        finding.path or "",
        finding.line or 0,
        finding.id,
    )


def _blocks(entry: Judged, block_on: BlockOn) -> bool:
    finding = entry.finding
    if not finding.counts:
        return False
    is_proven = finding.proof is not None and finding.proof.status == "proven"
    if entry.reports and block_on == "proven":
        return is_proven
    is_alone = len({report.reviewer for report in entry.reports}) == 1
    if finding.grounded is False and is_alone and not is_proven:
        return False
    return finding.severity == "critical" or block_on == "warning" or (block_on == "agreed" and entry.agreed)


def _copies(entries: Sequence[Judged]) -> list[list[Judged]]:
    """The findings in groups, each of one defect at one place, under different rules."""
    groups = [[entry] for entry in entries if not entry.reports]
    by_path = defaultdict(list)
    for entry in entries:
        if entry.reports:
            by_path[entry.finding.path].append(entry)
    for own in by_path.values():
        rules = {rule: number for number, rule in enumerate(dict.fromkeys(entry.finding.rule for entry in own))}
        if len(rules) == 1:
            groups += [[entry] for entry in own]
            continue
        for positions in group_claims([(rules[entry.finding.rule], entry.claim) for entry in own]):
            first, *others = (own[position] for position in positions)
            # A dismissal of one covers the others, so being the best match is not enough.
            alike = [entry for entry in others if same_defect(first.claim, entry.claim)]
            groups += [[first, *alike], *([entry] for entry in others if entry not in alike)]
    return groups


def _linked(copies: Sequence[Judged]) -> list[Judged]:
    """A dismissal covers the copies too, but for one that is more severe."""
    dismissed = [entry.finding for entry in copies if entry.finding.dismissed]
    settled = []
    for entry in copies:
        rank = SEVERITIES.index(entry.finding.severity)
        covering = next((finding for finding in dismissed if SEVERITIES.index(finding.severity) <= rank), None)
        settled.append(entry.changed(dismissed=True, blocking=False, remark=covering.remark) if covering else entry)
    first, *others = sorted(settled, key=_leads_its_copies)
    return [first, *(entry.changed(same_as=first.finding.id) for entry in others)]


def _leads_its_copies(entry: Judged) -> tuple[object, ...]:
    finding = entry.finding
    is_proven = finding.proof is not None and finding.proof.status == "proven"
    weight = not finding.blocking, SEVERITIES.index(finding.severity), not is_proven
    # Of equals the oldest, so that the id which the user knows stays in front.
    return finding.dismissed, *weight, finding.status != "open", -len(finding.reports), finding.rule
