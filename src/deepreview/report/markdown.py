"""The Markdown report."""

import shlex
from collections.abc import Iterable, Iterator, Sequence

from deepreview.model.outcome import ReviewerId
from deepreview.model.results import Finding, Result, ReviewerResult
from deepreview.report import phrases
from deepreview.report.distinct import WORST_FEW, Distinct, Sections, by_rule, distinct_resolved, sections
from deepreview.report.markdown_text import bullets, code_block, inline, prose, table
from deepreview.report.next_step import next_steps
from deepreview.report.proofs import PROOF_LIMITS, proof_command, proof_sentence, proven, showing_lines
from deepreview.text.strings import code_span, count, without_log_commands

_LISTED = 20


def render(result: Result) -> str:
    found = sections(result.findings)
    blocks = [
        f"# Review: {result.verdict or 'no verdict'}",
        *_section("Policy edits", _policy_edits(result)),
        *(["## Verdict"] if result.policy_edits else []),
        *_verdict(result),
        *(_by_rule(found) if result.whole_project else _findings_and_contracts(result, found)),
        *_section("Not finished", _unfinished(result)),
        *_section("Problems", bullets(f"**{problem.level}**: {inline(str(problem))}" for problem in result.problems)),
        *_section("Resolved", _resolved(result)),
        *_section("Dismissed", bullets(_dismissed(entry.finding) for entry in found.dismissed)),
        *_section("Not covered", bullets(map(inline, phrases.not_covered(result)))),
        *_section("Reviewers", _reviewers(result, [*found.undismissed, *found.dismissed])),
        *_section("Passed", _passed(result)),
        *_section("Skipped", bullets(f"{code_span(entry.path)}: {inline(entry.reason)}" for entry in result.skipped)),
        *_section("Cost", _cost(result)),
    ]
    return without_log_commands("\n\n".join(blocks)) + "\n"


def _section(title: str, blocks: Iterable[str]) -> list[str]:
    content = list(blocks)
    return [f"## {title}", *content] if content else []


def _policy_edits(result: Result) -> list[str]:
    edits = bullets(f"{code_span(edit.path)}: {inline(edit.summary)}" for edit in result.policy_edits)
    return [f"**{phrases.policy_heading(result.policy_edits)}.**", *edits] if edits else []


def _verdict(result: Result) -> Iterator[str]:
    yield inline(f"{result.summary} {phrases.extent_phrase(result)}.")
    if tally := phrases.tally(result):
        yield f"**Findings:** {tally}."
    # A report is read away from the command line that made it, so it names the command without most options.
    again = "deepreview review" if result.tasks else "deepreview check" + " --all" * result.whole_project
    if result.scope.commits:
        again += f" --commits {shlex.quote(result.scope.commits)}"
    if steps := next_steps(result, again):
        yield "**Next:** " + "; ".join(f"{step.advice} {code_span(step.command)}" for step in steps) + "."


def _findings_and_contracts(result: Result, found: Sections) -> Iterator[str]:
    if found.proven:
        yield from _section("Proven", [*_findings(found.proven), PROOF_LIMITS])
    yield from _section("Blocking", _findings(found.blocking, len(found.proven)))
    yield from _section("Contracts", _contracts(result))
    yield from _section("Not blocking", _findings(found.not_blocking, len(found.proven) + len(found.blocking)))


def _by_rule(found: Sections) -> Iterator[str]:
    groups = by_rule(found.undismissed)
    if groups:
        yield table(("Rule", "Findings"), [(rule, phrases.severity_counts(group)) for rule, group in groups.items()])
    for rule, group in groups.items():
        yield from _section(f"Rule {inline(rule)}", _findings(group[:WORST_FEW]))
        if rest := group[WORST_FEW:]:
            yield f"### {len(rest):,} more"
            yield from bullets(f"{_in_brief(finding)}, id {code_span(finding.id)}" for finding, _ in rest)


def _findings(entries: Sequence[Distinct], numbered_before: int = 0) -> Iterator[str]:
    for number, (finding, rules) in enumerate(entries, numbered_before + 1):
        yield f"### {number}. {finding.severity.capitalize()}: {inline(finding.title)}"
        yield _facts(finding, rules)
        if finding.excerpt:
            yield code_block("\n".join(row for _, row in phrases.excerpt_rows(finding.excerpt)))
        elif finding.grounded is False:
            yield code_block(finding.quote or "")
        yield from prose(finding.detail)
        yield from _proof(finding)
        yield from prose(finding.fix, "Fix")
        if finding.replacement and finding.replacement.strip():
            yield from ("**In place of the quoted code:**", code_block(finding.replacement))
        yield from prose(finding.remark or "")
        yield from bullets(_other_wordings(finding))


def _facts(finding: Finding, rules: Sequence[str]) -> str:
    marks = ["**Blocking**" if finding.blocking else "Not blocking", phrases.age(finding)]
    if finding.place:
        marks.append(code_span(finding.place))
    named = f"{'rule' if len(rules) == 1 else 'rules'} {', '.join(rules)}"
    marks += map(inline, [named, finding.criterion or "", *phrases.provenance(finding)])
    return " · ".join([*filter(None, marks), f"id {code_span(finding.id)}"])


def _proof(finding: Finding) -> Iterator[str]:
    if proof := proven(finding):
        yield f"**{proof_sentence(proof)}**"
        yield code_block("\n".join(showing_lines(proof)))
        yield f"To see the script and run it again: {code_span(proof_command(finding))}"
    elif finding.proof:
        yield inline(proof_sentence(finding.proof))


def _other_wordings(finding: Finding) -> Iterator[str]:
    for report in finding.reports:
        if report.title != finding.title:
            yield inline(f"As {ReviewerId(report.reviewer, report.stance)} put it ({report.severity}): {report.title}")
        elif report.severity != finding.severity:
            yield inline(f"{ReviewerId(report.reviewer, report.stance)} rated it {report.severity}")


def _contracts(result: Result) -> Iterator[str]:
    for contract in result.contracts:
        yield f"### {inline(f'{contract.slice} {contract.title}')}"
        rows = [(c.id, c.description, c.status or "not judged", c.evidence) for c in contract.criteria]
        yield table(("Criterion", "Description", "Status", "Evidence"), rows)


def _unfinished(result: Result) -> list[str]:
    unfinished = phrases.unfinished(result).items()
    return bullets(inline(f"{phrases.tasks_phrase(tasks, _LISTED)}: {reason}") for reason, tasks in unfinished)


def _resolved(result: Result) -> list[str]:
    resolved = distinct_resolved(result.resolved)
    return bullets(f"{inline(gone.title)} ({code_span(gone.id)}): {inline(gone.why)}" for gone in resolved)


def _dismissed(finding: Finding) -> str:
    return f"{_in_brief(finding)}. {inline(finding.remark or '')}"


def _in_brief(finding: Finding) -> str:
    return f"{inline(finding.title)} ({code_span(finding.place or finding.rule)})"


def _reviewers(result: Result, entries: Sequence[Distinct]) -> list[str]:
    if not result.reviewers or not result.tasks:
        return []
    rows, shown = [], []
    for reviewer in result.reviewers:
        name = phrases.reviewer_name(reviewer)
        found = sum(_reported(reviewer, entry.finding) for entry in entries)
        rows.append((name, reviewer.destination or "", phrases.reviewer_status(reviewer), str(found)))
        if reviewer.shown:
            shown.append(inline(f"{name}: {reviewer.shown}"))
    return [table(("Reviewer", "Destination", "Status", "Findings"), rows), *bullets(shown)]


def _reported(reviewer: ReviewerResult, finding: Finding) -> bool:
    return any((report.reviewer, report.stance) == (reviewer.name, reviewer.stance) for report in finding.reports)


def _passed(result: Result) -> list[str]:
    passed = [task for task in result.tasks if task.status == "passed"]
    criteria = [f"Criteria with no finding: {', '.join(result.criteria_passed)}."] if result.criteria_passed else []
    tasks = [inline(f"{count(len(passed), 'task')}: {phrases.tasks_phrase(passed, _LISTED)}.")] if passed else []
    return bullets([*criteria, *tasks])


def _cost(result: Result) -> list[str]:
    if rows := phrases.section_rows(result):
        return [table(("Section of the prompts", "Characters", "Share"), rows)]
    return [phrases.run_cost_phrase(result) + "."] if result.tasks and not result.estimate else []
