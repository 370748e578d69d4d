"""Turns an answer into events of the ledger. Only `resolved` ends a finding: silence upholds it."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from deepreview.findings.history import History
from deepreview.findings.idle_fix import fix_changes_nothing
from deepreview.findings.ids import own_id, unused_id
from deepreview.findings.repeats import match_repeats
from deepreview.findings.standing import RuleKey, Standing, code_is_there, rule_key
from deepreview.findings.today import Today
from deepreview.findings.whereabouts import describe_work, with_base_of
from deepreview.model.answers import Answer, Claim, worst
from deepreview.model.change import FileChange
from deepreview.model.events import Asked, Event, EventKind, Sighting
from deepreview.model.task import Task
from deepreview.text.encoding import digest


class Statement(Struct, frozen=True, kw_only=True):
    """An answer with its claims grounded. `task` is None for a follow-up."""

    reviewer: str
    answer: Answer
    asked: Asked
    task: Task | None
    # True for a `command:` reviewer whose answer has no `resolved` key, such as a wrapped linter.
    ends_by_silence: bool = False


class Reconciled(NamedTuple):
    events: list[Event]
    # The claims that are only notes, and so do not go into the ledger.
    notes: list[Claim]


def reconcile(statement: Statement, own: Sequence[Standing], today: Today, now: float) -> Reconciled:
    """`own` are this reviewer's findings that the answer may be about. A second reconciling gives no events."""
    writer = EventWriter(statement, today, now)
    claims, task = statement.answer.findings, statement.task
    reasons = {resolution.id: resolution.why for resolution in statement.answer.resolved}
    is_current = statement.asked.state == today.fingerprint
    listed = set(statement.asked.findings) if is_current else set()

    carried = {claim.earlier_id for claim in claims}
    own = [standing for standing in own if standing.status != "left" or standing.history.id in carried]
    by_rule = defaultdict(list)
    for standing in own:
        if task is None or standing.rule == rule_key(task.rule):
            by_rule[standing.rule].append(standing)
    repeats: dict[Standing, int] = {}
    for earlier in by_rule.values():
        repeats |= match_repeats(claims, earlier, reasons, is_current=is_current)

    shown = [standing for standing in own if standing.history.key in listed]
    events = []
    for standing in dict.fromkeys([*shown, *repeats]):
        repeat = claims[repeats[standing]] if standing in repeats else None
        is_shown = standing.history.key in listed
        events += writer.about_earlier(standing, repeat, reasons if is_shown else {}, is_shown=is_shown)

    repeated = set(repeats.values())
    known = {standing.history.id for standing in own}
    taken = set(known)
    notes = []
    for position in sorted(set(range(len(claims))) - repeated, key=lambda n: (claims[n].line or 0, n)):
        claim = claims[position]
        if claim.earlier_id in known:
            continue
        if claim.severity == "note" or (not claim.earlier_id and fix_changes_nothing(claim, today.run.locator)):
            notes.append(claim)
        elif rule := rule_key(task.rule) if task else _rule_of_stray(claim, shown):
            identifier = unused_id(claim.earlier_id or own_id(rule[1], claim), taken)
            taken.add(identifier)
            events.append(writer.raised(rule, identifier, claim))
    return Reconciled(events, notes)


def _rule_of_stray(claim: Claim, shown: Sequence[Standing]) -> RuleKey | None:
    """A follow-up asks for no new finding, but one that comes is not lost."""
    nearest = [standing for standing in shown if standing.claim.path == claim.path] or shown
    return nearest[0].rule if nearest else None


def resolution(history: History, today: Today, time: float, why: str, basis: str = "") -> Event:
    """A finding that is resolved while its code stays was fixed elsewhere: in the files edited since it was raised."""
    edited = None
    if code_is_there(history, today.run, today) or _file_is_as_last_upheld(history, today):
        paths = today.edited_since(history.sightings[0].state)
        edited = tuple((path, today.run.digest_at(path)) for path in paths)
    return replace(
        event_of(history, "resolved", time), state=today.fingerprint, why=why, while_unchanged=edited, basis=basis
    )


def _file_is_as_last_upheld(history: History, today: Today) -> bool:
    """A finding can be upheld after its quote was reworded. The loss of the quote is then not what fixed it."""
    path = history.sighting.claim.path
    return path in today.state and path not in today.edited_since(history.sightings[-1].state)


def event_of(history: History, kind: EventKind, time: float) -> Event:
    return Event(kind=kind, history=history.key, finding=history.id, reviewer=history.reviewer, time=time)


def sighting_today(sighting: Sighting, located: Claim, files: Sequence[FileChange], today: Today) -> Sighting:
    """The sighting, with today's branch and with the work that is around the located claim."""
    change = today.run.change
    described = describe_work(sighting, located, files, today)
    if change.commits:
        return replace(described, branch=None, branch_origin=None, head=change.head)
    is_committed = bool(described.about and change.tree.blob_id(described.about[0].path))
    head = change.head if is_committed and change.head in today.work.commits else None
    return replace(described, branch=today.work.branch, branch_origin=today.work.origin, head=head)


class EventWriter:
    def __init__(self, statement: Statement, today: Today, now: float) -> None:
        self._statement, self._asked, self._today, self._now = statement, statement.asked, today, now

    def raised(self, rule: RuleKey, identifier: str, claim: Claim) -> Event:
        statement = self._statement
        sighting = Sighting(source=rule[0], rule=rule[1], claim=claim, alias=own_id(rule[1], claim))
        sighting = self._refreshed(sighting, claim, statement.task.files if statement.task else ())
        return Event(
            kind="raised",
            history=digest(identifier, rule, statement.reviewer, self._asked.time, sighting.branch)[:16],
            finding=identifier,
            reviewer=statement.reviewer,
            time=self._asked.time,
            state=self._asked.state,
            sighting=sighting,
        )

    def about_earlier(
        self, standing: Standing, repeat: Claim | None, reasons: dict[str, str], *, is_shown: bool
    ) -> list[Event]:
        history, task = standing.history, self._statement.task
        if repeat and self._is_overturned_policy(standing):
            return [event_of(history, "reopened", self._now)]
        still_counts = repeat is not None and repeat.severity != "note"
        if not self._is_news(standing, repeat):
            return self._brought_into_scope(history) if still_counts and standing.status == "unseen" else []
        if history.id in reasons and not still_counts:
            return [resolution(history, self._today, self._asked.time, reasons[history.id], task.basis if task else "")]
        if is_shown and repeat is None and self._silence_ends(standing):
            why = "The quoted code is gone." if standing.claim.quote else "It was not reported again."
            return [resolution(history, self._today, self._asked.time, why)]
        if standing.status != "open" and not still_counts:
            return []
        return [self._upheld(standing, repeat, may_be_milder=history.id in reasons or standing.status == "resolved")]

    def _is_news(self, standing: Standing, repeat: Claim | None) -> bool:
        """A cached answer is reconciled in every run that uses it."""
        if repeat and repeat.grounded and standing.history.sighting.claim.grounded is False:
            return True
        if repeat and repeat.earlier_id:
            return False
        return standing.history.last_judged.time < self._asked.time

    def _brought_into_scope(self, history: History) -> list[Event]:
        """This run's cached answer reports it, though the ledger may not list the base that the answer was for."""
        sighting = with_base_of(self._today.run, history.sighting)
        return [replace(history.sightings[-1], sighting=replace(sighting, recorded=self._now))] if sighting else []

    def _is_overturned_policy(self, standing: Standing) -> bool:
        """It was resolved with no edit, under other instructions, and now those that raised it are back."""
        last, task = standing.history.last_judged, self._statement.task
        if standing.status != "resolved" or task is None or last.time <= self._asked.time:
            return False
        return last.while_unchanged == () and last.basis not in ("", task.basis)

    def _silence_ends(self, standing: Standing) -> bool:
        if not self._statement.ends_by_silence or standing.claim.grounded:
            return False
        return set(files_of(standing, self._today)) <= set(self._asked.paths)

    def _upheld(self, standing: Standing, repeat: Claim | None, *, may_be_milder: bool) -> Event:
        sighting, located = standing.history.sighting, standing.claim
        if repeat and repeat.severity != "note" and (repeat.grounded or not sighting.claim.grounded):
            severity = repeat.severity if may_be_milder else worst(repeat.severity, located.severity)
            located = claim = replace(repeat, severity=severity)
            sighting = replace(sighting, alias=own_id(sighting.rule, repeat))
        elif standing.quote_is_gone:
            claim = replace(located, grounded=True, removed=sighting.claim.removed)
        else:
            claim = located
        changed = (self._today.run.changed(sides.path) for sides in sighting.about)
        task = self._statement.task
        files = [file for file in changed if file] or (task.files if task else ())
        sighting = self._refreshed(replace(sighting, claim=claim), located, files)
        return replace(
            event_of(standing.history, "upheld", self._asked.time), state=self._asked.state, sighting=sighting
        )

    def _refreshed(self, sighting: Sighting, located: Claim, files: Sequence[FileChange]) -> Sighting:
        refreshed = sighting_today(sighting, located, files, self._today)
        if not refreshed.about:
            refreshed = replace(refreshed, about=sighting.about, marks=sighting.marks)
        return replace(
            refreshed,
            claim=replace(sighting.claim, earlier_id=None),
            lists_resolved=not self._statement.ends_by_silence,
            recorded=self._now,
        )


def files_of(standing: Standing, today: Today) -> list[str]:
    """The files that a reviewer must be shown before its silence can mean that a finding is gone."""
    if standing.claim.path and today.run.locator.file(standing.claim.path):
        return [standing.claim.path]
    return [file.path for sides in standing.history.sighting.about if (file := today.run.changed(sides.path))]
