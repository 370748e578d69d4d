"""From reviewers' outcomes and the checks' findings to ranked findings, with the team's dismissals applied."""

from collections.abc import Sequence

from msgspec import Struct

from deepreview.findings.dismiss import apply_dismissals
from deepreview.findings.findings import Judged, from_check, merge_outcome, ranked
from deepreview.findings.ground import QuoteLocator
from deepreview.model.outcome import Outcome
from deepreview.model.results import Finding, ReviewerResult
from deepreview.problems import Problem
from deepreview.workspace import Workspace


class Heard(Struct, frozen=True):
    outcomes: Sequence[Outcome] = ()
    findings: Sequence[Finding] = ()
    reviewers: Sequence[ReviewerResult] = ()
    problems: Sequence[Problem] = ()
    interrupt: KeyboardInterrupt | None = None


def grounds_of(workspace: Workspace) -> QuoteLocator:
    return QuoteLocator(workspace.change.look_up, str(workspace.change.root))


def judge(
    workspace: Workspace, locator: QuoteLocator, outcomes: Sequence[Outcome], by_checks: Sequence[Finding]
) -> list[Judged]:
    judged = [entry for outcome in outcomes for entry in merge_outcome(outcome, locator)]
    judged += [from_check(finding, locator) for finding in by_checks]
    dismissals = workspace.dismissals
    return ranked(Judged(apply_dismissals(finding, dismissals, locator), claims) for finding, claims in judged)


def judge_checks(workspace: Workspace, found: Sequence[Finding]) -> Heard:
    """For a run with no model."""
    return Heard(findings=[entry.finding for entry in judge(workspace, grounds_of(workspace), [], found)])
