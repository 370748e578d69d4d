"""Output for a terminal. It is built as styled pieces, and never as markup, so no text can style or move anything."""

import re
import textwrap
from collections import defaultdict
from collections.abc import Iterable, Iterator

from deepreview.model.results import Finding, Plan, Result
from deepreview.problems import Problem, Skipped
from deepreview.report import phrases
from deepreview.text.strings import count, one_line, printable, without_log_commands

# A line is its pieces, each with a style's name.
Line = list[tuple[str, str]]

_SEVERITY_STYLES = {"critical": "bold red", "warning": "bold yellow", "note": "bold cyan"}
_STATUS_STYLES = {"PASS": "green", "FAIL": "bold red", "PARTIAL": "yellow", "SKIP": "dim"}
_VERDICT_STYLES = {"APPROVE": "green", "CONCERN": "yellow", "REQUEST_CHANGES": "red", "INCOMPLETE": "magenta"}
_LISTED = 6
_BLANK: Line = []


def render(result: Result) -> str:
    return plain(result_lines(result, None))


def plain(lines: Iterable[Line]) -> str:
    return without_log_commands("".join("".join(text for text, _ in line) + "\n" for line in lines))


def line(*pieces: str | tuple[str, str]) -> Line:
    styled = [(piece, "") if isinstance(piece, str) else piece for piece in pieces]
    return [(printable(text).replace("\n", " "), style) for text, style in styled]


def result_lines(result: Result, width: int | None) -> Iterator[Line]:
    """The verdict comes last, where a terminal leaves the eye. With no `width`, prose is not wrapped."""
    explained = {problem.path for problem in result.problems}
    blocks = [
        _policy_edits(result),
        *(_finding(finding, width) for finding in result.findings if not finding.dismissed),
        _settled(result),
        _contracts(result, width),
        _tasks(result) if result.estimate else _unfinished(result),
        [
            *skipped_lines(entry for entry in result.skipped if entry.path not in explained),
            *problem_lines(result.problems),
        ],
        _reviewers(result),
    ]
    for block in map(list, blocks):
        yield from [*block, _BLANK] if block else []
    if result.verdict:
        yield line((result.verdict, f"bold {_VERDICT_STYLES[result.verdict]}"), f": {result.summary}")
    else:
        yield line(result.summary)
    cost = f"; {phrases.cost_phrase(result.usage)}" if result.tasks and not result.estimate else ""
    yield line((phrases.extent_phrase(result) + cost, "dim"))
    if result.report:
        yield line((f"Report: {result.report}", "dim"))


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


def _finding(finding: Finding, width: int | None) -> Iterator[Line]:
    place = f"{finding.place}  " if finding.place else ""
    yield line(
        (finding.severity.upper(), _SEVERITY_STYLES[finding.severity]),
        "  ",
        (place, "cyan"),
        (one_line(finding.title), "bold"),
    )
    for cited, row in phrases.excerpt_rows(finding.excerpt) if finding.excerpt else []:
        yield line((f"  {_fitted(row, width)}", "" if cited else "dim"))
    if finding.grounded is False:
        yield from _prose(f"Quoted: {finding.quote}", width)
    for text in (finding.detail, finding.fix and f"Fix: {finding.fix}", finding.remark):
        yield from _prose(text or "", width)
    yield line(("  " + " · ".join([f"id {finding.id}", finding.rule, *phrases.provenance(finding)]), "dim"))


def _fitted(row: str, width: int | None) -> str:
    row = row.expandtabs(4)
    return row if width is None or len(row) <= width - 2 else row[: width - 3] + "…"


def _prose(text: str, width: int | None) -> Iterator[Line]:
    """Behind a bar, so that no line of a model's text starts a line of ours."""
    without_fences = re.sub(r"(?m) *```[\w+-]*$", "", printable(text))
    for paragraph in without_fences.strip().splitlines():
        for row in (width and textwrap.wrap(paragraph, width - 4, break_on_hyphens=False)) or [paragraph]:
            yield line(("  │ ", "dim"), row)


def _settled(result: Result) -> Iterator[Line]:
    for gone in result.resolved:
        yield line(
            ("Resolved", "green"),
            f"  {gone.path or gone.rule}  {one_line(gone.title)}  ",
            (one_line(gone.why, 200), "dim"),
        )
    for finding in result.findings:
        if finding.dismissed:
            yield line((f"Dismissed  {finding.place}  {one_line(finding.title)}", "dim"))


def _contracts(result: Result, width: int | None) -> Iterator[Line]:
    for contract in result.contracts:
        yield line((f"Contract {contract.slice}", "bold"), f"  {contract.title}")
        for criterion in contract.criteria:
            status = (f"{criterion.status or 'OPEN':<7}", _STATUS_STYLES.get(criterion.status or "", "magenta"))
            yield line("  ", status, f" {criterion.id}  {one_line(criterion.description, 100)}")
            yield from _prose(one_line(criterion.evidence, 300), width)


def _tasks(result: Result) -> Iterator[Line]:
    for task in result.tasks:
        yield line(
            f"- {phrases.task_phrase(task)}", (", answered before" if task.status != "incomplete" else "", "dim")
        )


def _unfinished(result: Result) -> Iterator[Line]:
    for reason, tasks in phrases.unfinished(result).items():
        yield line(
            ("Not finished", "bold magenta"), f": {phrases.some_of([*map(phrases.task_phrase, tasks)], _LISTED)}"
        )
        yield line(("  │ ", "dim"), reason)


def _reviewers(result: Result) -> Iterator[Line]:
    for reviewer in result.reviewers if result.tasks else ():
        mark = ("✗ ", "red") if reviewer.error else ("✓ ", "green") if reviewer.status == "done" else ("- ", "dim")
        yield line(
            mark,
            phrases.reviewer_name(reviewer),
            (f": {phrases.reviewer_status(reviewer)}", "" if reviewer.error else "dim"),
        )
