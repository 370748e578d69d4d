"""The findings of a run with no model."""

from collections.abc import Sequence

from deepreview.findings.ground import QuoteLocator
from deepreview.findings.judge import judge
from deepreview.findings.ranking import ranked
from deepreview.model.results import Finding
from deepreview.workspace import Workspace


def judge_checks(workspace: Workspace, found: Sequence[Finding]) -> list[Finding]:
    locator = QuoteLocator(workspace.change.look_up, str(workspace.change.root))
    judged = judge((), (), found, locator, workspace.dismissals)
    return [entry.finding for entry in ranked(judged, workspace.config.block_on)]
