"""The Markdown report. Text from a project or a model is escaped, so it makes no link, image, heading or HTML."""

from collections.abc import Iterable, Iterator, Sequence

from deepreview.model.outcome import ReviewerId
from deepreview.model.results import Finding, Result
from deepreview.report import phrases
from deepreview.report.markdown_text import bullets, code_block, inline, prose, table
from deepreview.text.strings import code_span, count, without_log_commands

_LISTED = 20


def render(result: Result) -> str:
    blocks = [
        f"# Review: {result.verdict or 'no verdict'}",
        *_section("Policy edits", _policy_edits(result)),
        *(["## Verdict"] if result.policy_edits else []),
        inline(f"{result.summary} {phrases.extent_phrase(result)}."),
        *_section("Reviewers", _reviewers(result)),
        *_section("Problems", bullets(f"**{problem.level}**: {inline(str(problem))}" for problem in result.problems)),
        *_section("Not finished", _unfinished(result)),
        *_section("Contracts", _contracts(result)),
        *_section("Findings", _findings([finding for finding in result.findings if not finding.dismissed])),
        *_section(
            "Resolved", bullets(f"{inline(r.title)} ({code_span(r.id)}): {inline(r.why)}" for r in result.resolved)
        ),
        *_section("Dismissed", bullets(map(_dismissed, (finding for finding in result.findings if finding.dismissed)))),
        *_section("Passed", _passed(result)),
        *_section("Skipped", bullets(f"{code_span(entry.path)}: {inline(entry.reason)}" for entry in result.skipped)),
        *_section("Cost", [phrases.cost_phrase(result.usage) + "."] if result.tasks and not result.estimate else []),
    ]
    return without_log_commands("\n\n".join(blocks)) + "\n"


def _section(title: str, blocks: Iterable[str]) -> list[str]:
    content = list(blocks)
    return [f"## {title}", *content] if content else []


def _policy_edits(result: Result) -> list[str]:
    edits = bullets(f"{code_span(edit.path)}: {inline(edit.summary)}" for edit in result.policy_edits)
    return [f"**{phrases.policy_heading(result.policy_edits)}.**", *edits] if edits else []


def _reviewers(result: Result) -> list[str]:
    rows = [
        (
            phrases.reviewer_name(reviewer),
            phrases.reviewer_status(reviewer),
            str(
                sum(
                    any((r.reviewer, r.stance) == (reviewer.name, reviewer.stance) for r in f.reports)
                    for f in result.findings
                )
            ),
        )
        for reviewer in result.reviewers
    ]
    return [table(("Reviewer", "Status", "Findings"), rows)] if rows and result.tasks else []


def _unfinished(result: Result) -> list[str]:
    return bullets(
        inline(f"{phrases.some_of([*map(phrases.task_phrase, tasks)], _LISTED)}: {reason}")
        for reason, tasks in phrases.unfinished(result).items()
    )


def _contracts(result: Result) -> Iterator[str]:
    for contract in result.contracts:
        yield f"### {inline(f'{contract.slice} {contract.title}')}"
        rows = [(c.id, c.description, c.status or "not judged", c.evidence) for c in contract.criteria]
        yield table(("Criterion", "Description", "Status", "Evidence"), rows)


def _findings(findings: Sequence[Finding]) -> Iterator[str]:
    for number, finding in enumerate(findings, 1):
        yield f"### {number}. {finding.severity.capitalize()}: {inline(finding.title)}"
        about = [f"rule {finding.rule}", finding.criterion, *phrases.provenance(finding)]
        place = [code_span(finding.place)] if finding.place else []
        yield " · ".join([*place, *(inline(fact) for fact in about if fact), f"id {code_span(finding.id)}"])
        if finding.excerpt:
            yield code_block("\n".join(row for _, row in phrases.excerpt_rows(finding.excerpt)))
        elif finding.grounded is False:
            yield code_block(finding.quote or "")
        yield from (*prose(finding.detail), *prose(finding.fix, "Fix"), *prose(finding.remark or ""))
        others = [
            report for report in finding.reports if (report.title, report.severity) != (finding.title, finding.severity)
        ]
        yield from bullets(
            inline(f"As {ReviewerId(report.reviewer, report.stance)} put it ({report.severity}): {report.title}")
            for report in others
        )


def _dismissed(finding: Finding) -> str:
    return f"{inline(finding.title)} ({code_span(finding.place or finding.rule)}). {inline(finding.remark or '')}"


def _passed(result: Result) -> list[str]:
    passed = [phrases.task_phrase(task) for task in result.tasks if task.status == "passed"]
    criteria = [f"Criteria with no finding: {', '.join(result.criteria_passed)}."] if result.criteria_passed else []
    tasks = [inline(f"{count(len(passed), 'task')}: {phrases.some_of(passed, _LISTED)}.")] if passed else []
    return bullets([*criteria, *tasks])
