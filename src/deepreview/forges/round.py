"""One review of a pull request, and the records that it leaves."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from msgspec import Struct
from msgspec.structs import replace

from deepreview.findings.dismiss import dismissal_of
from deepreview.findings.merge import same_defect
from deepreview.forges.memory import Memory
from deepreview.forges.records import Record
from deepreview.forges.scrub import clipped
from deepreview.model.answers import Claim
from deepreview.model.events import Event
from deepreview.model.results import Result
from deepreview.text.strings import squeeze

_CHECK_IS_SILENT = "The check no longer reports it."
_WORK_HAS_LEFT = "The code that it was about is no longer part of this pull request."


class Round(Struct, frozen=True, kw_only=True):
    result: Result
    # The pull request's head, and whether the review read the forge's merge of it.
    commit: str
    merged: bool = False
    # What the comments held when the review began. Whatever else they hold now is from a run beside this one.
    before: Memory = Memory()
    # By finding: what a run with an empty cache needs.
    events: Mapping[str, tuple[Event, ...]] = {}
    # With those that this run's reviewers or rules did not cover.
    still_open: frozenset[str] = frozenset()
    # The options that left part of the review out, as typed.
    narrowed_by: str = ""


def records_after(this: Round, memory: Memory) -> dict[str, Record]:
    """Those of the result first, in its order. A record that did not change is equal to the stored one."""
    records = {}
    for finding in this.result.findings:
        known = memory.records.get(finding.id)
        if known and known.state != "open" and known != this.before.records.get(finding.id):
            # A run that began later has ended it.
            records[finding.id] = known
        elif finding.severity != "note" or known:
            records[finding.id] = Record(
                subject=clipped(dismissal_of(finding, "")),
                state="dismissed" if finding.dismissed else "open",
                same_as=finding.same_as,
                from_check=not finding.reports,
                thread=known.thread if known else None,
                remark=clipped(finding.remark or ""),
            )
    reported = list(records.values())
    reasons = {gone.id: gone.why for gone in this.result.resolved}
    for known in sorted(memory.records.values(), key=lambda record: record.id):
        if known.id not in records:
            records[known.id] = _unreported(known, this, reasons)
    records |= _with_threads(reported, records.values(), memory)
    return {key: _revised(record, memory.records.get(key)) for key, record in records.items()}


def events_after(this: Round, memory: Memory, records: Mapping[str, Record]) -> dict[str, list[Event]]:
    """By finding. Only those of posted findings, since the ledger may also know work that was never pushed."""
    events: dict[str, list[Event]] = defaultdict(list)
    for key in records:
        events[key] += map(clipped, this.events.get(key, ()))
    accounted_for = {event.history for carried in events.values() for event in carried}
    seen = set(this.before.events)
    for event in memory.events:
        if event not in seen or event.history not in accounted_for:
            events[event.finding].append(event)
    return events


def _unreported(known: Record, this: Round, reasons: Mapping[str, str]) -> Record:
    """Being absent from the result ends nothing by itself."""
    if known.state == "resolved" or known != this.before.records.get(known.id) or known.id in this.still_open:
        return known
    if known.from_check:
        all_checks_ran = not this.narrowed_by and all(problem.level != "error" for problem in this.result.problems)
        if not all_checks_ran:
            return known
        why = _CHECK_IS_SILENT
    elif known.id in reasons:
        why = reasons[known.id]
    else:
        last = max(this.events.get(known.id, ()), key=lambda event: event.time, default=None)
        why = last.why if last and last.kind == "resolved" else _WORK_HAS_LEFT
    return replace(known, state="resolved", remark=clipped(why), resolved_in=this.commit)


def _with_threads(reported: list[Record], everything: Iterable[Record], memory: Memory) -> dict[str, Record]:
    """The reported findings, each with the thread that is already about its defect, whichever id that had then."""
    threads: dict[str, str] = {}
    for record in reported:
        if key := record.thread or (record.id if record.id in memory.threads else None):
            threads.setdefault(record.same_as or record.id, key)
    taken = set(threads.values())
    vacant = [record for record in everything if record.thread and record.thread not in taken]
    for record in reported:
        if (defect := record.same_as or record.id) in threads:
            continue
        earlier = next((old for old in vacant if _is_repeat(old, record)), None)
        if earlier and earlier.thread:
            threads[defect] = earlier.thread
            vacant = [old for old in vacant if old.thread != earlier.thread]
    return {record.id: replace(record, thread=threads.get(record.same_as or record.id)) for record in reported}


def _is_repeat(old: Record, new: Record) -> bool:
    then, now = old.subject, new.subject
    same_code = squeeze(then.code or "") == squeeze(now.code or "")
    if old.from_check or new.from_check:
        # A check's id changes with the line that it quotes, and with the file's name.
        return (then.rule, then.title) == (now.rule, now.title) and (then.path == now.path or same_code)
    claims = (Claim(severity="note", title=one.title, detail=one.detail, quote=one.code) for one in (then, now))
    return then.path == now.path and same_code and same_defect(*claims)


def _revised(record: Record, known: Record | None) -> Record:
    if known is None:
        return record
    unchanged = replace(record, revision=known.revision) == known
    return known if unchanged else replace(record, revision=known.revision + 1)
