"""Assembles the result of a run."""

from collections import defaultdict

from msgspec.structs import replace

from deepreview.checks.outcome import CheckOutcome
from deepreview.findings.contracts import judge_contracts
from deepreview.findings.verdict import EXIT_CODES, criteria_passed, decide, task_result
from deepreview.model.answers import Usage
from deepreview.model.results import Estimate, Result, TaskResult
from deepreview.policy.edits import policy_edits
from deepreview.problems import has_error
from deepreview.result.judging import Heard
from deepreview.tasks.handoff import always_skipped
from deepreview.text.strings import count
from deepreview.workspace import Workspace


class Interrupted(KeyboardInterrupt):
    """The interrupt that stopped a review, with what had been answered by then."""

    def __init__(self, result: Result) -> None:
        self.result = result


def conclude(workspace: Workspace, checked: CheckOutcome, heard: Heard, *, checks_suffice: bool = False) -> Result:
    """With `checks_suffice`, the checks were all that was asked for, so a run with no task can still approve."""
    change, options, outcomes = workspace.change, workspace.options, heard.outcomes
    tasks = _task_results(heard)
    contracts = [result for outcome in outcomes for result in judge_contracts(outcome.task.contracts, outcome.answers)]
    problems = tuple(dict.fromkeys([*workspace.problems, *checked.problems, *heard.problems]))
    verdict, summary = decide(heard.findings, contracts, tasks, problems)
    still_open = {finding.id for finding in heard.findings}
    resolved = {r.id: r for o in outcomes for attempt in o.attempts for r in attempt.resolved if r.id not in still_open}
    fails = verdict == "CONCERN" and options.fail_on == "concern"
    result = Result(
        verdict=verdict,
        summary=summary,
        scope=change.scope,
        changed_files=tuple(change.changed_files),
        deleted_files=tuple(change.deleted_files),
        policy_edits=tuple(
            policy_edits(change, workspace.rules, workspace.policy_paths, applied=not options.base_policy)
        ),
        reviewers=tuple(heard.reviewers),
        tasks=tuple(tasks),
        findings=tuple(heard.findings),
        resolved=tuple(resolved.values()),
        contracts=tuple(contracts),
        criteria_passed=criteria_passed(outcomes, heard.findings),
        skipped=tuple(
            dict.fromkeys([*always_skipped(workspace, [outcome.task for outcome in outcomes]), *checked.skipped])
        ),
        problems=problems,
        usage=sum((reviewer.usage for reviewer in heard.reviewers), Usage()),
        exit_code=1 if fails else EXIT_CODES[verdict],
    )
    if options.dry_run:
        return _as_dry_run(result)
    if options.shard:
        return _as_shard(result, *options.shard)
    if verdict == "APPROVE" and not tasks and not checks_suffice:
        touched = change.files or change.withheld or change.skipped
        why = "no reviewer or rule takes the changed files" if touched else "no file has changed"
        return replace(result, verdict=None, summary=f"Nothing to review: {why}.")
    return result


def _task_results(heard: Heard) -> list[TaskResult]:
    by_task = defaultdict(list)
    for finding in heard.findings:
        by_task[finding.task].append(finding)
    return [task_result(outcome, by_task[outcome.task.id]) for outcome in heard.outcomes]


def _as_dry_run(result: Result) -> Result:
    each = [reviewer.estimate for reviewer in result.reviewers if reviewer.estimate]
    estimate = Estimate(sum(one.calls for one in each), sum(one.input_tokens for one in each))
    needs = f"{count(estimate.calls, 'call')} and about {count(estimate.input_tokens, 'input token')}"
    return replace(
        result,
        verdict=None,
        summary=f"Dry run: {count(len(result.tasks), 'task')} would take {needs}.",
        findings=(),
        resolved=(),
        contracts=(),
        criteria_passed=(),
        estimate=estimate,
        exit_code=EXIT_CODES["INCOMPLETE"] if has_error(result.problems) else 0,
    )


def _as_shard(result: Result, number: int, shards: int) -> Result:
    answered = sum(task.status != "incomplete" for task in result.tasks)
    finished = answered == len(result.tasks) and not has_error(result.problems)
    summary = (
        f"Shard {number}/{shards} answered {answered} of its {count(len(result.tasks), 'task')}. It gives no verdict."
    )
    return replace(
        result, verdict=None, summary=summary, criteria_passed=(), exit_code=0 if finished else EXIT_CODES["INCOMPLETE"]
    )
