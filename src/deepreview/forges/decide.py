"""What to post: a pure function of the round and of the comments that are there. It is the same for every forge.

Once its answer has been carried out, it asks for nothing more. So a run that was cut short is finished by the next.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from deepreview.forges.diff import FileDiff, find_place
from deepreview.forges.markers import Tag, marked, size
from deepreview.forges.memory import Memory, Thread
from deepreview.forges.protocol import Comment, Features, NewThread
from deepreview.forges.records import Record, Stored
from deepreview.forges.round import Round, events_after, records_after
from deepreview.forges.summary import summary_text
from deepreview.forges.thread_text import announcement, ended_thread, open_thread
from deepreview.model.events import Event
from deepreview.report.distinct import Distinct, distinct_findings
from deepreview.text.strings import count

_SUMMARY = Tag("summary")
# Each reply notifies the team. With more changes than this in a round, the threads are only edited.
_MOST_REPLIES = 20
_LONGEST_SUMMARY_TEXT = 200_000
_ROOM_FOR_MARKERS = 200
# Up to this size the summary also repeats what the threads remember, so that deleting one loses nothing.
_LONGEST_WITH_COPIES = 65_000
_CONTINUED = "<sub>deepreview keeps the rest of its record of findings in this comment. Please leave it here.</sub>"


class Page(Struct, frozen=True):
    """The summary, or a comment that holds what it had no room for. With no `comment`, it is new."""

    number: int
    comment: Comment | None
    body: str


class ThreadUpdate(Struct, frozen=True, kw_only=True):
    """To be done in this order: the edit is what marks it as done."""

    first: Comment
    reply: str | None = None
    closed: bool | None = None
    body: str


class Posts(Struct, frozen=True, kw_only=True):
    threads: tuple[NewThread, ...]
    pages: tuple[Page, ...]
    updates: tuple[ThreadUpdate, ...]


def decide(this: Round, memory: Memory, diff: Mapping[str, FileDiff], features: Features) -> Posts:
    """With an empty `diff` no thread is started, and the summary shows each finding that has none in full."""
    records = records_after(this, memory)
    events = events_after(this, memory, records)
    entries = {entry.finding.id: entry for entry in distinct_findings(this.result.findings)}
    by_defect, by_thread = defaultdict(list), defaultdict(list)
    for record in records.values():
        by_defect[record.same_as or record.id].append(record)
        by_thread[record.thread].append(record)

    threads, in_threads = [], [thread.stored for thread in memory.threads.values()]
    for key, entry in entries.items():
        if not entry.finding.counts or records[key].thread:
            continue
        if place := find_place(entry.finding, diff, ranges=features.ranges, merged=this.merged):
            own = [replace(one, thread=key, revision=one.revision + 1) for one in by_defect[key] or [records[key]]]
            body, stored = _thread_body(key, open_thread(entry, features, place), own, events, memory, features)
            threads.append(NewThread(key, place, body))
            in_threads.append(stored + Stored(records=tuple(records[one.id] for one in stored.records)))

    updates = []
    for key, thread in memory.threads.items():
        if update := _update(key, thread, by_thread[key], entries, events, memory, features):
            updates.append(update)
    if sum(update.reply is not None for update in updates) > _MOST_REPLIES:
        updates = [replace(update, reply=None, closed=None) for update in updates]

    room = min(features.body_limit - _ROOM_FOR_MARKERS, _LONGEST_SUMMARY_TEXT)
    text = summary_text(this, memory, records, {thread.finding_id for thread in threads}, room)
    every_event = tuple(dict.fromkeys(event for key in sorted(events) for event in events[key]))
    everything = Stored(records=tuple(records.values()), events=every_event, rulings=memory.rulings)
    bodies = _summary_bodies(text, everything, sum(in_threads, Stored()), features.body_limit)
    return Posts(threads=tuple(threads), pages=tuple(_pages(bodies, memory.summaries)), updates=tuple(updates))


def review_text(threads: Sequence[NewThread], commit: str) -> str:
    return marked(Tag("review"), f"{count(len(threads), 'new finding')} on `{commit[:7]}`.")


def _thread_body(
    key: str,
    text: str,
    records: Sequence[Record],
    events: Mapping[str, Sequence[Event]],
    memory: Memory,
    features: Features,
) -> tuple[str, Stored]:
    """With what it remembers. The summary holds whatever does not fit."""
    ids = {record.id for record in records}
    rulings = [ruling for ruling in memory.rulings if any(one.id in ids for one in ruling.dismissals)]
    own_events = [event for record in records for event in events.get(record.id, ())]
    stored = Stored(records=tuple(records), events=tuple(own_events), rulings=tuple(rulings))
    if size(marked(Tag("thread", key), text, stored)) > features.body_limit:
        stored = Stored(records=(records[0],))
    return marked(Tag("thread", key), text, stored), stored


def _update(
    key: str,
    thread: Thread,
    records: Sequence[Record],
    entries: Mapping[str, Distinct],
    events: Mapping[str, Sequence[Event]],
    memory: Memory,
    features: Features,
) -> ThreadUpdate | None:
    """None while the thread shows the right state and severity. New wording and moved lines are no news."""
    if not records:
        return None
    # The thread stands for the first of its findings that has not ended.
    order = ("open", "dismissed", "resolved")
    records = sorted(records, key=lambda record: (order.index(record.state), record.id not in entries))
    now, shown = records[0], next(iter(thread.stored.records), None)
    if shown and (shown.state, shown.subject.severity) == (now.state, now.subject.severity):
        return None
    if now.state == "open" and now.id not in entries:
        return None
    text = open_thread(entries[now.id], features, None) if now.state == "open" else ended_thread(now)
    body, _ = _thread_body(key, text, records, events, memory, features)
    if not features.replies or thread.closed_by_person or not shown or shown.state == now.state:
        return ThreadUpdate(first=thread.first, body=body)
    reply = marked(Tag("reply", now.state), announcement(now)) if thread.announced != now.state else None
    should_be_closed = now.state != "open"
    closed = should_be_closed if should_be_closed != (thread.first.closed_by is not None) else None
    return ThreadUpdate(first=thread.first, reply=reply, closed=closed, body=body)


def _summary_bodies(text: str, everything: Stored, in_threads: Stored, limit: int) -> list[str]:
    with_copies = marked(_SUMMARY, text, everything)
    if size(with_copies) <= min(limit, _LONGEST_WITH_COPIES):
        return [with_copies]
    elsewhere = {*in_threads.records, *in_threads.events}
    rest = Stored(
        records=tuple(record for record in everything.records if record not in elsewhere),
        events=tuple(event for event in everything.events if event not in elsewhere),
        rulings=everything.rulings,
    )
    if size(body := marked(_SUMMARY, text, rest)) <= limit:
        return [body]
    return [marked(_SUMMARY, text, Stored()), *_continuations(rest, limit)]


def _continuations(stored: Stored, limit: int) -> list[str]:
    body = marked(_SUMMARY, _CONTINUED, stored)
    if size(body) <= limit or len(stored) == 1:
        return [body]
    return [body for half in stored.halves() for body in _continuations(half, limit)]


def _pages(bodies: Sequence[str], existing: Sequence[Comment]) -> Iterator[Page]:
    """A comment that is no longer needed is emptied, and used again when one is."""
    for number in range(max(len(bodies), len(existing))):
        comment = existing[number] if number < len(existing) else None
        body = bodies[number] if number < len(bodies) else marked(_SUMMARY, _CONTINUED, Stored())
        if not comment or comment.body != body:
            yield Page(number, comment, body)
