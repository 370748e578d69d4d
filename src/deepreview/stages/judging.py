"""From reviewers' outcomes and the checks' findings to ranked findings, with the team's dismissals applied."""

from collections.abc import Sequence

from msgspec import Struct

from deepreview.base.outcome import Outcome
from deepreview.base.problems import Problem
from deepreview.base.results import Finding, ReviewerResult
from deepreview.judge.dismiss import apply_dismissals
from deepreview.judge.findings import Judged, from_check, merge_outcome, ranked
from deepreview.judge.ground import Grounds
from deepreview.stages.session import Session


class Heard(Struct, frozen=True):
    outcomes: Sequence[Outcome] = ()
    findings: Sequence[Finding] = ()
    reviewers: Sequence[ReviewerResult] = ()
    problems: Sequence[Problem] = ()
    interrupt: KeyboardInterrupt | None = None


def grounds_of(session: Session) -> Grounds:
    return Grounds(session.change.look_up, str(session.change.root))


def judge(
    session: Session, grounds: Grounds, outcomes: Sequence[Outcome], by_checks: Sequence[Finding]
) -> list[Judged]:
    judged = [entry for outcome in outcomes for entry in merge_outcome(outcome, grounds)]
    judged += [from_check(finding, grounds) for finding in by_checks]
    dismissals = session.dismissals
    return ranked(Judged(apply_dismissals(finding, dismissals, grounds), claims) for finding, claims in judged)


def judge_checks(session: Session, found: Sequence[Finding]) -> Heard:
    """For a run with no model."""
    return Heard(findings=[entry.finding for entry in judge(session, grounds_of(session), [], found)])
