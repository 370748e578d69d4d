"""Makes findings of what is open, of the reviewers' notes, and of what the checks found."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from deepreview.findings.dismiss import Dismissals
from deepreview.findings.excerpts import Excerpts
from deepreview.findings.ground import QuoteLocator
from deepreview.findings.idle_fix import REMARK as IDLE_FIX
from deepreview.findings.ids import own_id, unused_id
from deepreview.findings.merge import group_claims
from deepreview.findings.routing import Routes
from deepreview.findings.standing import RuleKey, Standing, rule_key
from deepreview.model.answers import SEVERITIES, Claim, Severity, worst
from deepreview.model.dismissal import Dismissal
from deepreview.model.outcome import Outcome, ReviewerId
from deepreview.model.results import Confidence, Finding, Report
from deepreview.model.task import Task

_QUOTE_IS_GONE = "The code that it quoted has been edited. It stays open until its reviewer finds it fixed."


class Reported(NamedTuple):
    """One reviewer's part in a finding. A note has no standing, since notes are not followed up."""

    reviewer: ReviewerId
    claim: Claim
    standing: Standing | None = None
    is_new: bool = True

    @property
    def severity(self) -> Severity:
        return self.claim.severity if self.standing else "note"


class Judged(NamedTuple):
    """A finding, with what it was made from. A check's has no reports and no task."""

    finding: Finding
    reports: tuple[Reported, ...] = ()
    task: Task | None = None
    # Whether every reviewer that finished its task gave it as a warning or worse.
    agreed: bool = False

    @property
    def claim(self) -> Claim:
        """The claim whose words and place the finding has, under the finding's id."""
        return replace(_lead(self.reports).claim, earlier_id=self.finding.id)

    def changed(self, **fields: object) -> "Judged":
        return self._replace(finding=replace(self.finding, **fields))


def judge(
    outcomes: Sequence[Outcome],
    still_open: Iterable[Reported],
    by_checks: Iterable[Finding],
    locator: QuoteLocator,
    dismissals: Iterable[Dismissal],
) -> list[Judged]:
    """Merged within each task, with the dismissals applied and no id used twice. What blocks is decided after."""
    excerpts, routes = Excerpts(locator), Routes(outcome.task for outcome in outcomes)
    by_task: dict[tuple[RuleKey, Task | None], list[Reported]] = defaultdict(list)
    for report in still_open:
        assert report.standing
        by_task[report.standing.rule, routes.task_of(report.standing)].append(report)
    for outcome in outcomes:
        for attempt in outcome.attempts:
            for note in attempt.answer.findings if attempt.answer else ():
                by_task[rule_key(outcome.task.rule), outcome.task].append(Reported(attempt.reviewer, note))

    outcome_of = {outcome.task: outcome for outcome in outcomes}
    judged = [_from_check(finding, excerpts) for finding in by_checks]
    for ((_, rule), task), reports in by_task.items():
        judged += [_merged(rule, group, outcome_of[task] if task else None, excerpts) for group in _groups(reports)]
    covering = Dismissals(dismissals, locator)
    return [entry._replace(finding=covering.apply(entry.finding)) for entry in _with_distinct_ids(judged)]


def _groups(reports: Sequence[Reported]) -> list[list[Reported]]:
    """One group for each defect. Reports that have been one finding stay one, however they are worded by now."""
    numbers = {reviewer: number for number, reviewer in enumerate(dict.fromkeys(r.reviewer for r in reports))}
    groups: list[list[Reported]] = []
    by_id: dict[object, list[Reported]] = {}
    for positions in group_claims([(numbers[report.reviewer], report.claim) for report in reports]):
        members = [reports[position] for position in positions]
        keys = [_identity(report) for report in members if report.standing]
        group = next((by_id[key] for key in keys if key in by_id), None)
        if group is None:
            groups.append(group := [])
        group += members
        by_id |= dict.fromkeys(keys, group)
    return groups


def _identity(report: Reported) -> object:
    """Two reviewers that say the same of different copies of some code come to one id, so the line tells them apart."""
    claim = report.claim
    return claim.earlier_id, claim.line if report.is_new else None


def _lead(reports: Sequence[Reported]) -> Reported:
    def rank(report: Reported) -> tuple[bool, int, bool, bool]:
        return _is_unfounded(report), SEVERITIES.index(report.severity), not report.claim.grounded, report.is_new

    return min(reports, key=rank)


def _is_unfounded(report: Reported) -> bool:
    return report.claim.grounded is False and not (report.standing and report.standing.quote_is_gone)


def _merged(rule: str, reports: Sequence[Reported], outcome: Outcome | None, excerpts: Excerpts) -> Judged:
    lead = _lead(reports)
    claim, claims = lead.claim, [report.claim for report in (lead, *reports)]
    severity = worst(*(report.severity for report in reports))
    quote_is_gone = bool(lead.standing and lead.standing.quote_is_gone)
    earlier = [report for report in reports if not report.is_new]
    with_id = next((report for report in (*earlier, lead, *reports) if report.standing), None)

    finished = {attempt.reviewer for attempt in outcome.attempts if attempt.answer} if outcome else set()
    reporters = {report.reviewer for report in reports}
    remark = _QUOTE_IS_GONE if quote_is_gone else None
    if severity == "note" and any(one.severity != "note" for one in claims):
        remark = IDLE_FIX
    finding = Finding(
        id=with_id.standing.history.id if with_id and with_id.standing else own_id(rule, claim),
        rule=rule,
        path=claim.path,
        line=claim.line,
        severity=severity,
        confidence=_confidence(len(reporters & finished), len(finished)),
        grounded=None if quote_is_gone else claim.grounded,
        status="open" if earlier else "new",
        title=claim.title,
        detail=claim.detail,
        fix=claim.fix,
        replacement=claim.replacement if claim.grounded else None,
        quote=claim.quote,
        criterion=next((one.criterion for one in claims if one.criterion), None),
        category=next((one.category for one in claims if one.category), None),
        remark=remark,
        excerpt=excerpts.of(claim) if claim.grounded or (quote_is_gone and claim.end_line) else None,
        task=outcome.task.id if outcome else None,
        reports=tuple(dict.fromkeys(map(_report, reports))),
    )
    return Judged(finding, tuple(reports), outcome.task if outcome else None, _is_agreed(reports, outcome, finished))


def _report(report: Reported) -> Report:
    reviewer, claim = report.reviewer, report.claim
    return Report(reviewer.name, reviewer.stance, claim.title, claim.severity, claim.path, claim.line)


def _is_agreed(reports: Sequence[Reported], outcome: Outcome | None, finished: Collection[ReviewerId]) -> bool:
    histories = [report.standing.history for report in reports if report.standing]
    if outcome is None or not finished:
        # Nobody has said otherwise in this run.
        return any(history.agreed for history in histories)
    if outcome.quorum is None:
        # It goes to one reviewer, who may have been another in an earlier round.
        return bool(histories)
    return {report.reviewer for report in reports if report.standing}.issuperset(finished)


def _confidence(agreeing: int, finished: int) -> Confidence:
    if finished <= 1:
        return "single"
    if agreeing == finished:
        return "high"
    return "medium" if 2 * agreeing > finished else "low"


def _from_check(finding: Finding, excerpts: Excerpts) -> Judged:
    place = Claim(severity=finding.severity, title=finding.title, path=finding.path, line=finding.line)
    excerpt = excerpts.of(place)
    identifier = own_id(finding.rule, replace(place, quote=finding.quote))
    return Judged(replace(finding, id=identifier, grounded=True if excerpt else None, excerpt=excerpt))


def _with_distinct_ids(judged: Iterable[Judged]) -> list[Judged]:
    def first_call(entry: Judged) -> tuple[bool, bool, str, int]:
        finding = entry.finding
        return finding.status != "open", finding.severity == "note", finding.path or "", finding.line or 0

    taken: set[str] = set()
    distinct = []
    for entry in sorted(judged, key=first_call):
        identifier = unused_id(entry.finding.id, taken)
        taken.add(identifier)
        distinct.append(entry.changed(id=identifier))
    return distinct
