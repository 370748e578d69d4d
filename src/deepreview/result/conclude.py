"""Assembles the result of a run."""

from collections import defaultdict
from collections.abc import Sequence

from msgspec.structs import replace

from deepreview.checks.outcome import CheckOutcome
from deepreview.findings.contracts import judge_contracts
from deepreview.findings.verdict import EXIT_CODES, criteria_passed, decide, task_result
from deepreview.model.answers import Usage
from deepreview.model.outcome import PanelResult
from deepreview.model.results import Finding, Result, TaskResult
from deepreview.policy.edits import policy_edits
from deepreview.tasks.handoff import always_skipped
from deepreview.workspace import Workspace

_NO_PANEL = PanelResult()


class Interrupted(KeyboardInterrupt):
    """The interrupt that stopped a review, with what had been answered by then."""

    def __init__(self, result: Result) -> None:
        self.result = result


def conclude(
    workspace: Workspace,
    checked: CheckOutcome,
    findings: Sequence[Finding],
    panel: PanelResult = _NO_PANEL,
    *,
    checks_suffice: bool = False,
) -> Result:
    """With `checks_suffice`, the checks were all that was asked for, so a run with no task can still approve."""
    change, options, outcomes = workspace.change, workspace.options, panel.outcomes
    tasks = [*_task_results(panel, findings), *panel.waiting]
    contracts = [result for outcome in outcomes for result in judge_contracts(outcome.task.contracts, outcome.answers)]
    problems = tuple(dict.fromkeys([*workspace.problems, *checked.problems, *panel.problems]))
    skipped = [*always_skipped(workspace, [outcome.task for outcome in outcomes]), *checked.skipped]
    edits = policy_edits(change, workspace.rules, workspace.policy_paths, applied=not options.base_policy)
    verdict, summary = decide(findings, contracts, tasks, problems)
    fails = verdict == "CONCERN" and options.fail_on == "concern"
    result = Result(
        verdict=verdict,
        summary=summary,
        scope=change.scope,
        changed_files=tuple(change.changed_files),
        deleted_files=tuple(change.deleted_files),
        policy_edits=tuple(edits),
        reviewers=panel.reviewers,
        tasks=tuple(tasks),
        findings=tuple(findings),
        contracts=tuple(contracts),
        criteria_passed=criteria_passed(outcomes, findings),
        skipped=tuple(dict.fromkeys(skipped)),
        problems=problems,
        usage=sum((reviewer.usage for reviewer in panel.reviewers), Usage()),
        exit_code=1 if fails else EXIT_CODES[verdict],
    )
    if verdict == "APPROVE" and not tasks and not checks_suffice:
        touched = change.files or change.withheld or change.skipped
        why = "no reviewer or rule takes the changed files" if touched else "no file has changed"
        return replace(result, verdict=None, summary=f"Nothing to review: {why}.")
    return result


def _task_results(panel: PanelResult, findings: Sequence[Finding]) -> list[TaskResult]:
    by_task = defaultdict(list)
    for finding in findings:
        by_task[finding.task].append(finding)
    return [task_result(outcome, by_task[outcome.task.id]) for outcome in panel.outcomes]
