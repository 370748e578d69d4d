"""The words of the summary comment: the verdict and what to do next, then what is open, and the rest folded."""

import textwrap
from collections.abc import Iterator, Mapping, Sequence

from deepreview.forges.layout import Item, Section, fitted
from deepreview.forges.markers import size
from deepreview.forges.memory import Memory
from deepreview.forges.records import Record
from deepreview.forges.round import Round
from deepreview.forges.thread_text import (
    dismissal_text,
    explanation,
    facts,
    folded,
    remark_text,
    severity_text,
    title_text,
)
from deepreview.model.results import Result, Verdict
from deepreview.report import phrases
from deepreview.report.distinct import Distinct, sections
from deepreview.report.markdown_text import bullets, code_block, inline
from deepreview.report.proofs import proven
from deepreview.text.strings import code_span, count, one_line, path_and_line

_HEADINGS: dict[Verdict | None, str] = {
    "APPROVE": "✅ deepreview: APPROVE",
    "CONCERN": "⚠️ deepreview: CONCERN",
    "REQUEST_CHANGES": "❌ deepreview: REQUEST_CHANGES",
    "INCOMPLETE": "⏸️ deepreview: INCOMPLETE",
    None: "deepreview: no verdict",
}
_NEXT: dict[Verdict | None, str] = {
    "CONCERN": "fix what you agree with, and push.",
    "REQUEST_CHANGES": "fix what blocks, and push.",
    "INCOMPLETE": "this change is not approved yet. Deal with what is not finished, and run the job again.",
}
_HOW_TO_DISMISS = (
    "If a finding is wrong, someone who may push can comment `/deepreview dismiss ID REASON` and run the job again."
)
_CLOSED = "its thread was closed, which does not dismiss it"
# A longer list of what does not block is folded.
_UNFOLDED = 10
_LONGEST_PLACE = 200
_TASKS_NAMED = 5


def summary_text(
    this: Round, memory: Memory, records: Mapping[str, Record], getting_threads: set[str], room: int
) -> str:
    """`getting_threads` are the findings whose threads are about to be posted."""
    result, found = this.result, sections(this.result.findings)
    blocking: list[Item] = []
    others: list[Item] = []
    notes: list[Item] = []
    for entry in found.undismissed:
        item = _finding(entry, records.get(entry.finding.id), memory, entry.finding.id in getting_threads)
        if not entry.finding.counts:
            notes.append(item)
        else:
            (blocking if entry.finding.blocking else others).append(item)
    unreported = _unreported(result, records)
    fixed = [_fixed(record, memory) for record in unreported if record.state == "resolved"]
    elsewhere = [_linked(record, memory) for record in unreported if record.state == "open"]
    dismissed = [_dismissed(record, memory) for record in _dismissed_records(found.dismissed, records, unreported)]
    numbers = {"open": len(blocking) + len(others) + len(elsewhere), "fixed": len(fixed), "dismissed": len(dismissed)}
    opening, closing = list(_opening(this, numbers)), _closing(result)
    lists = [
        Section(_policy_heading(result), _policy_edits(result), rank=2),
        Section("Blocking", [*_criteria(result, "FAIL"), *blocking], rank=0),
        Section("Not finished", _unfinished(result), rank=1),
        Section("Not blocking", [*_criteria(result, "PARTIAL"), *others], len(others) > _UNFOLDED, rank=3),
        Section("Open, and not covered by this run's reviewers or rules", elsewhere, rank=4),
        Section("Dismissals that were not accepted", _refusals(memory) if numbers["open"] else [], rank=6),
        Section("Fixed", fixed, is_folded=True),
        Section("Dismissed", dismissed, is_folded=True, rank=5),
        Section("Notes", notes, is_folded=True),
        Section("Warnings about this run", _problems(result, "warning"), is_folded=True, rank=7),
        Section("Skipped", _skipped(result), is_folded=True),
    ]
    room -= size("\n\n".join([*opening, closing]))
    return "\n\n".join([*opening, *fitted(lists, room), closing])


def _opening(this: Round, numbers: Mapping[str, int]) -> Iterator[str]:
    result = this.result
    yield f"### {_HEADINGS[result.verdict]}"
    line = remark_text(result.summary)
    if this.narrowed_by:
        line += f" This is only part of a review: {code_span(one_line(this.narrowed_by, _LONGEST_PLACE))}."
    if result.verdict in _NEXT:
        line += f" **Next:** {_NEXT[result.verdict]}"
    yield line
    tally = [f"{number:,} {word}" for word, number in numbers.items() if number]
    yield " · ".join([f"Commit `{this.commit[:7]}`", *tally])


def _closing(result: Result) -> str:
    lines = []
    for reviewer in result.reviewers if result.tasks else ():
        lines.append(f"{phrases.reviewer_name(reviewer)}: {phrases.reviewer_status(reviewer)}")
    lines.append(f"{phrases.extent_phrase(result)}.")
    about = folded(f"Reviewers and cost: {phrases.cost_phrase(result.usage)}", bullets(map(remark_text, lines)))
    return f"{about}\n\n<sub>{_HOW_TO_DISMISS}</sub>" if any(finding.counts for finding in result.findings) else about


def _finding(entry: Distinct, record: Record | None, memory: Memory, getting_thread: bool) -> Item:
    finding = entry.finding
    thread = memory.threads.get(record.thread or "") if record else None
    marks = [_place(finding.path, finding.line), f"id {code_span(finding.id)}"]
    if proven(finding):
        marks.append("**proven**")
    if thread and thread.closed_by_person and finding.counts:
        marks.append(f"*{_CLOSED}*")
    sign, title, rest = severity_text(finding.severity), title_text(finding.title), " · ".join(filter(None, marks))
    short = f"{sign} {title} · {rest}"
    if thread:
        return Item(short, f"{sign} [{title}]({thread.first.url}) · {rest}")
    if getting_thread:
        return Item(short)
    code = [code_block("\n".join(row for _, row in phrases.excerpt_rows(finding.excerpt)))] if finding.excerpt else []
    details = folded("Details", [*code, *explanation(finding), f"<sub>{facts(entry)}</sub>"])
    return Item(short, f"{short}\n{textwrap.indent(details, '  ', lambda _: True)}")


def _unreported(result: Result, records: Mapping[str, Record]) -> list[Record]:
    """One for each defect. One whose thread a reported finding has taken over is that finding."""
    reported = {finding.id for finding in result.findings}
    shown = reported | {record.thread for record in records.values() if record.thread and record.id in reported}
    distinct = []
    for record in sorted(records.values(), key=lambda record: (record.state != "open", record.same_as is not None)):
        if shown.isdisjoint((record.id, record.same_as, record.thread)) and record.subject.severity != "note":
            distinct.append(record)
            shown.update(filter(None, (record.id, record.thread)))
    return distinct


def _dismissed_records(
    entries: Sequence[Distinct], records: Mapping[str, Record], unreported: Sequence[Record]
) -> list[Record]:
    reported = [records[entry.finding.id] for entry in entries if entry.finding.id in records]
    return reported + [record for record in unreported if record.state == "dismissed"]


def _linked(record: Record, memory: Memory, remark: str = "") -> Item:
    subject, thread = record.subject, memory.threads.get(record.thread or "")
    title = title_text(subject.title)
    rest = " · ".join(filter(None, ["", _place(subject.path, None), f"id {code_span(record.id)}", remark]))
    return Item(f"{title} · {rest}", f"[{title}]({thread.first.url}) · {rest}" if thread else "")


def _fixed(record: Record, memory: Memory) -> Item:
    return _linked(record, memory, f"as of `{record.resolved_in[:7]}`. {remark_text(record.remark)}")


def _dismissed(record: Record, memory: Memory) -> Item:
    return _linked(record, memory, dismissal_text(record))


def _place(path: str | None, line: int | None) -> str:
    return code_span(one_line(path_and_line(path, line), _LONGEST_PLACE)) if path else ""


def _policy_heading(result: Result) -> str:
    return phrases.policy_heading(result.policy_edits) if result.policy_edits else ""


def _policy_edits(result: Result) -> list[Item]:
    return [Item(f"{_place(edit.path, None)}: {remark_text(edit.summary)}") for edit in result.policy_edits]


def _criteria(result: Result, status: str) -> list[Item]:
    items = []
    for contract in result.contracts:
        for criterion in contract.criteria:
            if criterion.status == status:
                short = title_text(f"Contract {contract.slice} {criterion.id} is {status}: {criterion.description}")
                items.append(Item(short, f"{short} · {remark_text(criterion.evidence)}"))
    return items


def _unfinished(result: Result) -> list[Item]:
    lines = []
    for reviewer in result.reviewers if result.tasks else ():
        if reviewer.error:
            lines.append(f"{phrases.reviewer_name(reviewer)}: {phrases.reviewer_status(reviewer)}")
    for reason, tasks in phrases.unfinished(result).items():
        lines.append(f"{phrases.tasks_phrase(tasks, _TASKS_NAMED)}: {reason}")
    for contract in result.contracts:
        if unjudged := sum(criterion.status is None for criterion in contract.criteria):
            lines.append(f"Contract {contract.slice}: {count(unjudged, 'item')} not judged.")
    return [*(Item(remark_text(line)) for line in lines), *_problems(result, "error")]


def _problems(result: Result, level: str) -> list[Item]:
    return [Item(remark_text(str(problem))) for problem in result.problems if problem.level == level]


def _skipped(result: Result) -> list[Item]:
    return [Item(f"{_place(entry.path, None)}: {remark_text(entry.reason)}") for entry in result.skipped]


def _refusals(memory: Memory) -> list[Item]:
    """The latest few, since anyone can make more."""
    latest = sorted(memory.refusals, key=lambda refusal: refusal.comment.id)[-_UNFOLDED:]
    return [Item(f"[From {inline(one.comment.author)}]({one.comment.url}): {one.why}.") for one in latest]
