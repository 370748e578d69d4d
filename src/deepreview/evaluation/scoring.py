"""From a review's findings to caught, missed, false alarm or clean; and from those to a score."""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from deepreview.evaluation.cases import Case, Fault
from deepreview.evaluation.intervals import amount, rate
from deepreview.evaluation.results import Alarm, Attempt, Outcome, Score
from deepreview.model.answers import Stance, Usage
from deepreview.model.results import Finding
from deepreview.model.rules import GENERAL

# A reviewer may quote the condition just above a faulty line, or its use just below.
SLACK_LINES = 2


def judge_findings(case: Case, findings: Iterable[Finding]) -> Attempt:
    """The outcome of a review that was finished."""
    alarms = tuple(
        Alarm(
            path=finding.path,
            line=finding.line,
            severity=finding.severity,
            title=finding.title,
            detail=finding.detail,
            at_fault=_is_at_fault(case, finding),
            blocking=finding.blocking,
        )
        for finding in findings
        # Cases leave the fix's tests out, so "this has no test" is true of bugs and controls alike.
        if finding.rule == GENERAL and finding.counts and "test-coverage" not in (finding.criterion, finding.category)
    )
    return Attempt(outcome=_outcome(case, alarms), findings=alarms)


def blocking_only(case: Case, attempt: Attempt) -> Attempt:
    alarms = tuple(alarm for alarm in attempt.findings if alarm.blocking)
    return replace(attempt, outcome=_outcome(case, alarms), findings=alarms) if attempt.finished else attempt


def score(name: str, stance: Stance | None, attempts: Sequence[Attempt]) -> Score:
    """An unfinished review is in neither rate, but what it cost is in the totals."""
    outcomes = [attempt.outcome for attempt in attempts]
    done = [attempt for attempt in attempts if attempt.finished]
    undone = [attempt for attempt in attempts if not attempt.finished]
    return Score(
        name=name,
        stance=stance,
        caught=rate([outcome == "caught" for outcome in outcomes if outcome in ("caught", "missed")]),
        false_alarms=rate([outcome == "false_alarm" for outcome in outcomes if outcome in ("false_alarm", "clean")]),
        unfinished=len(undone),
        calls=amount([a.usage.calls for a in done], [a.usage.calls for a in undone]),
        tokens=amount([a.usage.tokens for a in done], [a.usage.tokens for a in undone]),
        seconds=amount([a.seconds for a in done], [a.seconds for a in undone]),
        cost_usd=sum((attempt.usage for attempt in attempts), Usage()).cost_usd,
    )


def _outcome(case: Case, alarms: Sequence[Alarm]) -> Outcome:
    if case.kind == "control":
        return "false_alarm" if alarms else "clean"
    return "caught" if any(alarm.at_fault for alarm in alarms) else "missed"


def _is_at_fault(case: Case, finding: Finding) -> bool:
    return any(
        place.path == fault.path
        and place.line <= fault.end_line + SLACK_LINES
        and place.end_line >= fault.line - SLACK_LINES
        for place in _places(case, finding)
        for fault in case.faults
    )


def _places(case: Case, finding: Finding) -> list[Fault]:
    """Where a finding points, after the change. An invented quote points nowhere."""
    if finding.path is None or finding.line is None or finding.grounded is False:
        return []
    first, last = finding.excerpt.marked if finding.excerpt else (finding.line, finding.line)
    if not (finding.excerpt and finding.excerpt.removed):
        return [Fault(finding.path, first, last)]
    return [
        Fault.of_edit(file, edit)
        for file in case.files
        if file.path == finding.path
        for edit in file.edits
        if edit.old_start < last and first <= edit.old_end
    ]
