"""What the formats for people say in the same words."""

from collections import defaultdict
from functools import reduce

from deepreview.model.answers import Usage
from deepreview.model.change import Change
from deepreview.model.outcome import ReviewerId
from deepreview.model.results import Excerpt, Finding, Plan, PolicyEdit, Result, ReviewerResult, TaskResult
from deepreview.text.strings import count


def scope_phrase(change: Change | Plan | Result) -> str:
    scope, deleted = change.scope, len(change.deleted_files)
    what = count(len(change.changed_files) + deleted, "staged file" if scope.name == "staged" else "file")
    what += f" ({deleted:,} deleted)" if deleted else ""
    return f"{what} against {scope.base_name} ({scope.base[:8]})" if scope.base else what


def extent_phrase(result: Result) -> str:
    if result.whole_project:
        return "Checked: the whole project"
    return f"Change: {scope_phrase(result)}"


def reviewer_name(reviewer: ReviewerResult) -> str:
    return str(ReviewerId(reviewer.name, reviewer.stance))


def reviewer_status(reviewer: ReviewerResult) -> str:
    if reviewer.estimate:
        return f"{count(reviewer.estimate.calls, 'call')}, about {count(reviewer.estimate.input_tokens, 'input token')}"
    status = {"partial": "done in part", "not_performed": "not performed", "unused": "not needed"}.get(
        reviewer.status, "done"
    )
    if reviewer.error:
        return f"{status}. {reviewer.error}"
    if reviewer.usage.calls:
        return f"{status}, {count(reviewer.usage.calls, 'call')} in {reviewer.seconds:.0f} s"
    return "done, from the cache" if reviewer.status == "done" else status


def cost_phrase(usage: Usage) -> str:
    parts = [count(usage.calls, "model call")]
    if usage.tokens:
        parts.append(f"{usage.input_tokens:,} tokens in, {usage.output_tokens:,} out")
    if usage.cost_usd is not None:
        parts.append(f"${usage.cost_usd:.2f} where reported")
    return ", ".join(parts)


def provenance(finding: Finding) -> list[str]:
    """Who found it, and how far to trust it."""
    if not finding.reports:
        return ["exact check"]
    voices = ", ".join(dict.fromkeys(str(ReviewerId(report.reviewer, report.stance)) for report in finding.reports))
    facts = ["still open" if finding.status == "open" else "new"]
    facts.append(f"found by {voices}")
    if finding.confidence != "single":
        facts.append(f"{finding.confidence} confidence")
    if finding.grounded is False:
        facts.append("its quote is not in the file")
    if finding.excerpt and finding.excerpt.removed:
        facts.append("in removed lines")
    return facts


def excerpt_rows(excerpt: Excerpt) -> list[tuple[bool, str]]:
    """Each line with its number, and whether the finding cites it."""
    numbered = list(enumerate(excerpt.lines, excerpt.first_line))
    width = len(str(numbered[-1][0]))
    marks = [(excerpt.marked[0] <= number <= excerpt.marked[1], number, line) for number, line in numbered]
    return [(cited, f"{'>' if cited else ' '} {number:>{width}} | {line}".rstrip()) for cited, number, line in marks]


def policy_heading(edits: tuple[PolicyEdit, ...]) -> str:
    if edits[0].applied:
        return "This change edits its own review policy, and was judged by the edited one"
    return "This change edits the review policy; it was judged by the base branch's"


def task_phrase(task: TaskResult) -> str:
    return f"{task.rule} ({task.files[0] if len(task.files) == 1 else count(len(task.files), 'file')})"


def unfinished(result: Result) -> dict[str, list[TaskResult]]:
    """The incomplete tasks by their reason. One cause is told once, and not again if a reviewer's status tells it."""
    told = [f"{reviewer_name(reviewer)}: {reviewer.error}" for reviewer in result.reviewers if reviewer.error]
    by_reason = defaultdict(list)
    for task in result.tasks:
        if task.prompt_file:
            by_reason[f"The host must answer {task.prompt_file} and call `deepreview submit {task.id}`."].append(task)
        elif task.reason:
            untold = reduce(lambda text, known: text.replace(known, ""), told, task.reason)
            by_reason[untold.strip() or "No reviewer gave an answer."].append(task)
    return by_reason


def some_of(names: list[str], most: int) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")
