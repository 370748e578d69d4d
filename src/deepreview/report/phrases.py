"""What the formats for people say in the same words."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from deepreview.model.answers import SEVERITIES, Usage
from deepreview.model.change import Change
from deepreview.model.outcome import HOST, ReviewerId
from deepreview.model.results import Excerpt, Finding, Plan, PolicyEdit, Result, ReviewerResult, TaskResult
from deepreview.report.distinct import Distinct, distinct_resolved, sections
from deepreview.text.strings import count

_STATUSES = {"done": "done", "partial": "done in part", "not_performed": "not performed", "unused": "not needed"}


def scope_phrase(change: Change | Plan | Result) -> str:
    scope, deleted = change.scope, len(change.deleted_files)
    what = count(len(change.changed_files) + deleted, "staged file" if scope.name == "staged" else "file")
    what += f" ({deleted:,} deleted)" if deleted else ""
    if scope.commits:
        return f"{what} in {scope.commits}"
    return f"{what} against {scope.base_name} ({scope.base[:8]})" if scope.base else what


def extent_phrase(result: Result) -> str:
    if result.whole_project:
        return "Checked: the whole project"
    return f"Change: {scope_phrase(result)}"


def reviewer_name(reviewer: ReviewerResult) -> str:
    return str(ReviewerId(reviewer.name, reviewer.stance))


def reviewer_status(reviewer: ReviewerResult) -> str:
    if reviewer.estimate and not reviewer.estimate.calls and not reviewer.error:
        return "no call needed"
    if reviewer.estimate:
        return f"{count(reviewer.estimate.calls, 'call')}, about {count(reviewer.estimate.input_tokens, 'input token')}"
    status = _STATUSES[reviewer.status]
    if reviewer.error:
        return f"{status}. {reviewer.error}"
    if reviewer.usage.calls:
        return f"{status}, {count(reviewer.usage.calls, 'call')} in {reviewer.seconds:.0f} s"
    # The host's answers always come through the cache, however new they are.
    return "done, from the cache" if reviewer.status == "done" and reviewer.name != HOST else status


def cost_phrase(usage: Usage) -> str:
    parts = [count(usage.calls, "model call")]
    if usage.tokens:
        parts.append(f"{usage.input_tokens:,} tokens in, {usage.output_tokens:,} out")
    if usage.cost_usd is not None:
        parts.append(f"${usage.cost_usd:.2f} where reported")
    return ", ".join(parts)


def run_cost_phrase(result: Result) -> str:
    by_host = any(reviewer.name == HOST and reviewer.status == "done" for reviewer in result.reviewers)
    return cost_phrase(result.usage) + (", without those of the host" if by_host else "")


def age(finding: Finding) -> str:
    """Empty for a check's finding, which is worked out afresh in each run."""
    if not finding.reports:
        return ""
    return "still open" if finding.status == "open" else "new"


def tally(result: Result) -> str:
    """Empty where no reviewer's finding is new, open or resolved: the verdict's own line has counted the checks'."""
    found = sections(result.findings)
    ages = Counter(age(entry.finding) for entry in found.undismissed)
    numbers = {
        "new": ages["new"],
        "still open": ages["still open"],
        "resolved": len(distinct_resolved(result.resolved)),
    }
    if not any(numbers.values()):
        return ""
    numbers |= {"from the checks": ages[""], "dismissed": len(found.dismissed)}
    return ", ".join(f"{number:,} {words}" for words, number in numbers.items() if number)


def severity_counts(entries: Sequence[Distinct]) -> str:
    severities = Counter(entry.finding.severity for entry in entries)
    parts = []
    for severity in filter(severities.get, SEVERITIES):
        number = severities[severity]
        parts.append(f"{number:,} critical" if severity == "critical" else count(number, severity))
    blocking = sum(entry.finding.blocking for entry in entries)
    return f"{', '.join(parts)} ({f'{blocking:,}' if blocking else 'none'} blocking)"


def not_covered(result: Result) -> list[str]:
    """What this run did not cover, so that its verdict is not taken for that of the whole branch."""
    gaps = []
    if result.open_elsewhere:
        findings = count(result.open_elsewhere, "open finding")
        gaps.append(f"{findings} on this work, outside this run's reviewers, rules or scope.")
    if result.commits_not_covered:
        gaps.append(f"{count(result.commits_not_covered, 'commit')} of this branch, outside this run's scope.")
    return gaps


def section_rows(result: Result) -> list[tuple[str, str, str]]:
    """In a dry run, each section of the prompts with its characters and their share, the largest first."""
    characters = Counter(result.estimate.sections if result.estimate else {})
    total = characters.total()
    return [(name, f"{number:,}", f"{number / total:.0%}") for name, number in characters.most_common() if number]


def provenance(finding: Finding) -> list[str]:
    """Who found it, and how far to trust it."""
    if not finding.reports:
        return ["exact check"]
    reviewers = dict.fromkeys(str(ReviewerId(report.reviewer, report.stance)) for report in finding.reports)
    facts = [f"found by {', '.join(reviewers)}"]
    if finding.confidence != "single":
        facts.append(f"{finding.confidence} confidence")
    if finding.grounded is False:
        facts.append("its quote is not in the file")
    if finding.excerpt and finding.excerpt.removed:
        facts.append("in removed lines")
    return facts


def excerpt_rows(excerpt: Excerpt) -> list[tuple[bool, str]]:
    """Each line with its number, and whether the finding cites it."""
    width = len(str(excerpt.first_line + len(excerpt.lines) - 1))
    rows = []
    for number, line in enumerate(excerpt.lines, excerpt.first_line):
        cited = excerpt.marked[0] <= number <= excerpt.marked[1]
        rows.append((cited, f"{'>' if cited else ' '} {number:>{width}} | {line}".rstrip()))
    return rows


def policy_heading(edits: tuple[PolicyEdit, ...]) -> str:
    if edits[0].applied:
        return "This change edits its own review policy, and was judged by the edited one"
    return "This change edits the review policy; it was judged by the base branch's"


def task_phrase(task: TaskResult) -> str:
    return f"{task.rule} ({task.files[0] if len(task.files) == 1 else count(len(task.files), 'file')})"


def tasks_phrase(tasks: Sequence[TaskResult], most: int) -> str:
    return some_of([task_phrase(task) for task in tasks], most)


def unfinished(result: Result) -> dict[str, list[TaskResult]]:
    """The incomplete tasks by their reason. One cause is told once, and not again if a reviewer's status tells it."""
    told = [f"{reviewer_name(reviewer)}: {reviewer.error}" for reviewer in result.reviewers if reviewer.error]
    by_reason = defaultdict(list)
    for task in result.tasks:
        if task.prompt_file:
            by_reason[f"The host must answer {task.prompt_file} and call `deepreview submit {task.id}`."].append(task)
        elif task.reason:
            untold = task.reason
            for known in told:
                untold = untold.replace(known, "")
            by_reason[untold.strip() or "No reviewer gave an answer."].append(task)
    return by_reason


def some_of(names: list[str], most: int) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")
