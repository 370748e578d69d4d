"""A review in a few lines, in the engine's own words: the person should not depend on the author's retelling."""

import re
from pathlib import Path

from deepreview.change.collect import Project
from deepreview.model.options import Options
from deepreview.model.results import Finding, Result
from deepreview.panel.asking import NOT_INSTALLED
from deepreview.report.phrases import not_covered, reviewer_name
from deepreview.store.reports import FOLDER, result_in
from deepreview.text.strings import one_line

_LISTED_FINDINGS = 10
# As a review's text and a gate's feedback say it.
_NAMED_REPORT = re.compile(rf"^(?:Report:|The full report is in) {re.escape(FOLDER)}/([\d-]+review\.md)", re.MULTILINE)


def outcome_lines(result: Result, failed: list[str], subject: str = "") -> list[str]:
    """Dismissed findings are listed too: the agent may have dismissed them."""
    findings = [finding for finding in result.findings if finding.severity != "note" and not finding.same_as]
    lines = [f"{result.verdict} {subject}. {result.summary}" if subject else f"{result.verdict}: {result.summary}"]
    lines += [_finding_line(finding) for finding in findings[:_LISTED_FINDINGS]]
    if len(findings) > _LISTED_FINDINGS:
        lines.append(f"and {len(findings) - _LISTED_FINDINGS} more in the report.")
    lines += [*failed, *(f"Not covered: {gap}" for gap in not_covered(result))]
    if any(finding.counts for finding in findings):
        lines.append("If a finding is wrong: /deep-review dismiss ID --reason TEXT")
    return [*lines, f"Report: {result.report}"] if result.report else lines


def _finding_line(finding: Finding) -> str:
    state = "Dismissed" if finding.dismissed else finding.severity.upper()
    return "  ".join(filter(None, (state, finding.place, one_line(finding.title), f"(id {finding.id})")))


def failures(result: Result) -> dict[str, str]:
    """By what failed: the wording of one reviewer's failure can differ each time."""
    failed = {str(problem): str(problem) for problem in result.problems if problem.level == "error"}
    for reviewer in result.reviewers if result.tasks else ():
        if reviewer.error and reviewer.error != NOT_INSTALLED:
            name = reviewer_name(reviewer)
            failed[name] = f"{name} was not performed. {reviewer.error}"
    return failed


def outcome_of(output: str, folder: Path) -> list[str]:
    """From the report that this output of a review or a gate names. Empty if it names none."""
    names = _NAMED_REPORT.findall(output)
    result = result_in(Project(Options(folder=folder)).root, names[-1]) if names else None
    return outcome_lines(result, list(failures(result).values())) if result else []
