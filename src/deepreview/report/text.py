"""Output for a terminal."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from deepreview.model.results import Plan, Result, ReviewerResult
from deepreview.problems import Problem, Skipped
from deepreview.report import phrases
from deepreview.report.distinct import Distinct, Sections, distinct_resolved, sections
from deepreview.report.lines import Line, line, plain, prose_lines, quoted_line, spaced
from deepreview.report.next_step import next_steps
from deepreview.report.proofs import PROOF_LIMITS
from deepreview.report.text_findings import rule_blocks, section_blocks
from deepreview.text.strings import count, one_line

__all__ = ["Line", "View", "line", "plain", "plan_lines", "problem_lines", "render", "result_lines", "skipped_lines"]

_STATUS_STYLES = {"PASS": "green", "FAIL": "bold red", "PARTIAL": "yellow", "SKIP": "dim"}
_VERDICT_STYLES = {"APPROVE": "green", "CONCERN": "yellow", "REQUEST_CHANGES": "red", "INCOMPLETE": "magenta"}
_LISTED = 6


class View(NamedTuple):
    # With none, prose is not wrapped.
    width: int | None = None
    # The command that repeats the run. With none, no command is suggested and no finding is held back.
    again: str | None = None
    # Whoever named the rules wants all of their findings.
    named_rules: bool = False


def render(result: Result, width: int | None = None) -> str:
    return plain(result_lines(result, View(width)))


def result_lines(result: Result, view: View) -> Iterator[Line]:
    """What blocks comes first. The verdict and the next command come last, where a terminal leaves the eye."""
    found = sections(result.findings)
    explained = {problem.path for problem in result.problems}
    skipped = [entry for entry in result.skipped if entry.path not in explained]
    yield from spaced(
        [
            _policy_edits(result),
            *_findings_and_contracts(result, found, view),
            _resolved(result),
            _dismissed(found.dismissed),
            _tasks(result) if result.estimate else _unfinished(result),
            _prompt_sections(result),
            [*skipped_lines(skipped), *problem_lines(result.problems)],
            _about_the_run(result),
        ]
    )
    yield from _ending(result, view.again)


def plan_lines(plan: Plan) -> Iterator[Line]:
    for task in plan.tasks:
        yield line("- ", (task.rule, "bold"), f": {phrases.some_of(list(task.files), 3)}")
        yield line((f"  {task.prompt_file}", "dim"))
    yield from skipped_lines(plan.skipped)
    yield from problem_lines(plan.problems)
    scope = phrases.scope_phrase(plan)
    yield line(
        (f"{count(len(plan.tasks), 'task')} to review", "bold"), f", {plan.passed:,} passed before. Change: {scope}."
    )
    if plan.tasks:
        yield line(("Have an agent follow each prompt file, or run `deepreview review`.", "dim"))


def problem_lines(problems: Iterable[Problem]) -> Iterator[Line]:
    for problem in problems:
        yield line((problem.level, "bold red" if problem.level == "error" else "yellow"), f": {problem}")


def skipped_lines(skipped: Iterable[Skipped]) -> Iterator[Line]:
    by_reason = defaultdict(list)
    for entry in skipped:
        by_reason[entry.reason].append(entry.path)
    for reason, paths in by_reason.items():
        yield line((f"Skipped {phrases.some_of(paths, _LISTED)}: {reason}", "dim"))


def _policy_edits(result: Result) -> Iterator[Line]:
    if result.policy_edits:
        yield line((phrases.policy_heading(result.policy_edits) + ":", "bold yellow"))
    for edit in result.policy_edits:
        yield line(f"  - {edit.path}: {edit.summary}")


def _findings_and_contracts(result: Result, found: Sections, view: View) -> Iterator[Iterable[Line]]:
    if result.whole_project:
        yield from rule_blocks(found.undismissed, view.width, None if view.named_rules else view.again)
        return
    yield from section_blocks("Proven", "red", found.proven, view.width)
    if found.proven:
        yield [line((PROOF_LIMITS, "dim"))]
    yield from section_blocks("Blocking", "red", found.blocking, view.width)
    yield _contracts(result, view.width)
    yield from section_blocks("Not blocking", "yellow", found.not_blocking, view.width)


def _contracts(result: Result, width: int | None) -> Iterator[Line]:
    for contract in result.contracts:
        yield line((f"Contract {contract.slice}", "bold underline"), f"  {contract.title}")
        for criterion in contract.criteria:
            status = (f"{criterion.status or 'OPEN':<7}", _STATUS_STYLES.get(criterion.status or "", "magenta"))
            blocks = (" (blocking)" if criterion.status == "FAIL" else "", "bold red")
            yield line("  ", status, f" {criterion.id}  {one_line(criterion.description, 100)}", blocks)
            yield from prose_lines(one_line(criterion.evidence, 300), width)


def _resolved(result: Result) -> Iterator[Line]:
    resolved = distinct_resolved(result.resolved)
    if resolved:
        yield line((f"Resolved ({len(resolved):,})", "bold underline green"))
    for gone in resolved:
        yield line(("✓ ", "green"), (gone.path or gone.rule, "cyan"), f"  {one_line(gone.title)}")
        if gone.why:
            yield quoted_line(one_line(gone.why, 200), "dim")


def _dismissed(entries: Sequence[Distinct]) -> Iterator[Line]:
    if entries:
        yield line((f"Dismissed ({len(entries):,})", "dim underline"))
    for finding, _ in entries:
        yield line((f"- {finding.place or finding.rule}  {one_line(finding.title)}", "dim"))


def _tasks(result: Result) -> Iterator[Line]:
    for task in result.tasks:
        answered = "" if task.status == "incomplete" else ", answered before"
        yield line(f"- {phrases.task_phrase(task)}", (answered, "dim"))


def _prompt_sections(result: Result) -> Iterator[Line]:
    rows = phrases.section_rows(result)
    if not rows:
        return
    yield line(("Characters in the prompts, by section", "bold"))
    name_width, number_width = (max(len(row[column]) for row in rows) for column in (0, 1))
    for name, characters, share in rows:
        yield line(f"  {name:<{name_width}}  {characters:>{number_width}}  ", (f"{share:>4}", "dim"))


def _unfinished(result: Result) -> Iterator[Line]:
    for reason, tasks in phrases.unfinished(result).items():
        yield line(("Not finished", "bold magenta"), f": {phrases.tasks_phrase(tasks, _LISTED)}")
        yield quoted_line(reason)


def _about_the_run(result: Result) -> Iterator[Line]:
    for reviewer in result.reviewers if result.tasks else ():
        yield from _reviewer(reviewer)
    cost = f"; {phrases.run_cost_phrase(result)}" if result.tasks and not result.estimate else ""
    yield line((phrases.extent_phrase(result) + cost, "dim"))
    if result.report:
        yield line((f"Report: {result.report}", "dim"))


def _reviewer(reviewer: ReviewerResult) -> Iterator[Line]:
    mark = ("✓ ", "green") if reviewer.status == "done" else ("- ", "dim")
    destination = f" → {reviewer.destination}" if reviewer.destination else ""
    yield line(
        ("✗ ", "red") if reviewer.error else mark,
        phrases.reviewer_name(reviewer),
        (destination, "dim"),
        (f": {phrases.reviewer_status(reviewer)}", "" if reviewer.error else "dim"),
    )
    if reviewer.shown:
        yield line((f"  {reviewer.shown}", "dim"))


def _ending(result: Result, again: str | None) -> Iterator[Line]:
    for gap in phrases.not_covered(result):
        yield line(("Not covered", "yellow"), f": {gap}")
    if tally := phrases.tally(result):
        yield line(f"Findings: {tally}")
    if result.verdict:
        yield line((result.verdict, f"bold {_VERDICT_STYLES[result.verdict]}"), f": {result.summary}")
    else:
        yield line(result.summary)
    for number, step in enumerate(next_steps(result, again) if again else []):
        yield line(("      " if number else "Next: ", "bold"), f"{step.advice} `", (step.command, "cyan"), "`")
