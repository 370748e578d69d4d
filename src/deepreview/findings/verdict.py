"""The verdict, and the one sentence that says why."""

from collections import Counter
from collections.abc import Sequence

from deepreview.findings.contracts import judge_contracts
from deepreview.model.answers import REVIEW_CRITERIA
from deepreview.model.outcome import Outcome
from deepreview.model.results import ContractResult, Finding, TaskResult, Verdict
from deepreview.model.rules import GENERAL
from deepreview.problems import Problem
from deepreview.text.strings import count

EXIT_CODES: dict[Verdict | None, int] = {None: 0, "APPROVE": 0, "CONCERN": 0, "REQUEST_CHANGES": 1, "INCOMPLETE": 3}


def decide(
    findings: Sequence[Finding],
    contracts: Sequence[ContractResult],
    tasks: Sequence[TaskResult],
    problems: Sequence[Problem],
) -> tuple[Verdict, str]:
    """The first row that has a reason gives the verdict."""
    statuses = Counter(criterion.status for contract in contracts for criterion in contract.criteria)
    defects = [finding for finding in findings if finding.counts and not finding.same_as]
    blocking = sum(finding.blocking for finding in defects)
    rows: dict[Verdict, list[tuple[int, str, str]]] = {
        "REQUEST_CHANGES": [(blocking, "blocking finding", ""), (statuses["FAIL"], "contract item", " failed")],
        "INCOMPLETE": [
            (sum(task.status == "incomplete" for task in tasks), "task", " not finished"),
            (sum(problem.level == "error" for problem in problems), "error", ""),
            (statuses[None], "contract item", " not judged"),
        ],
        "CONCERN": [
            (len(defects) - blocking, "finding", " to look at"),
            (statuses["PARTIAL"], "contract item", " met in part"),
        ],
    }
    reasons = [(verdict, count(n, noun) + rest) for verdict, row in rows.items() for n, noun, rest in row if n]
    if reasons:
        return reasons[0][0], ", ".join(reason for _, reason in reasons) + "."
    return "APPROVE", f"Nothing to fix in {count(len(tasks), 'task')}." if tasks else "The checks found nothing to fix."


def task_result(outcome: Outcome, findings: Sequence[Finding]) -> TaskResult:
    """`findings` are those of this task."""
    task, answers = outcome.task, outcome.answers
    statuses = {c.status for contract in judge_contracts(task.contracts, answers) for c in contract.criteria}
    reason = None
    if not answers:
        errors = [f"{attempt.reviewer}: {attempt.error}" for attempt in outcome.attempts if attempt.error]
        reason = task.obstacle or " ".join(errors) or "There is no reviewer."
    elif any(attempt.prompt_file for attempt in outcome.attempts):
        reason = "The host has not answered."
    elif not outcome.is_answered:
        reason = f"The quorum is {outcome.quorum}, and {count(len(answers), 'reviewer')} finished it."
    elif None in statuses:
        reason = "No reviewer judged every `auto` criterion of the contract."
    failed = any(finding.counts for finding in findings) or bool(statuses & {"FAIL", "PARTIAL"})
    return TaskResult(
        id=task.id,
        rule=task.rule.name,
        files=task.paths,
        status="incomplete" if reason else "failed" if failed else "passed",
        cached=bool(answers) and all(attempt.cached for attempt in outcome.attempts if attempt.answer),
        reason=reason,
        agent=task.rule.agent,
        prompt_file=next((attempt.prompt_file for attempt in outcome.attempts if attempt.prompt_file), None),
    )


def criteria_passed(outcomes: Sequence[Outcome], findings: Sequence[Finding]) -> tuple[str, ...]:
    """The criteria of `general` in which nothing was found. None can be claimed unless all of it was reviewed."""
    general = [outcome for outcome in outcomes if outcome.task.rule.is_general]
    faulted = {f.criterion or "correctness" for f in findings if f.counts and f.rule == GENERAL}
    faulted |= {_criterion_of_check(f.rule) for f in findings if f.counts and not f.reports}
    complete = general and all(outcome.is_answered for outcome in general)
    return tuple(name for name in REVIEW_CRITERIA if name not in faulted) if complete else ()


def _criterion_of_check(rule: str) -> str:
    return {"entropy": "entropy", "schema": "correctness"}.get(rule.partition(":")[0], "architecture")
