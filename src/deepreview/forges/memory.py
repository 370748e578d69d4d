"""Reads a pull request's comments: what we posted before, and what the team has dismissed since."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence

from msgspec import Struct

from deepreview.forges.dismiss_command import commands_in, rule_on
from deepreview.forges.markers import stored_in, tag_of
from deepreview.forges.protocol import Comment
from deepreview.forges.records import Record, Ruling, Stored
from deepreview.model.dismissal import Dismissal
from deepreview.model.events import Event

_MAY_NOT_PUSH = "only someone who may push to this repository can dismiss a finding"
_RIGHTS_UNKNOWN = "deepreview's token is not allowed to see whether they may push. Give its account more rights"


class Thread(Struct, frozen=True, kw_only=True):
    first: Comment
    stored: Stored
    # The state that our last reply announced.
    announced: str = "open"
    closed_by_person: bool = False


class Refusal(Struct, frozen=True):
    """A `/deepreview dismiss` that dismisses nothing."""

    comment: Comment
    why: str


class Memory(Struct, frozen=True, kw_only=True):
    # The summary, and then the comments that hold what it had no room for.
    summaries: tuple[Comment, ...] = ()
    # By the id of the finding that each was started for.
    threads: dict[str, Thread] = {}
    records: dict[str, Record] = {}
    events: tuple[Event, ...] = ()
    rulings: tuple[Ruling, ...] = ()
    refusals: tuple[Refusal, ...] = ()
    # Our comments whose hidden part someone has spoiled.
    damaged: tuple[Comment, ...] = ()

    @property
    def dismissals(self) -> tuple[Dismissal, ...]:
        return tuple(dismissal for ruling in self.rulings for dismissal in ruling.dismissals)


def read_memory(comments: Sequence[Comment], account: str, may_push: Callable[[Comment], bool | None]) -> Memory:
    """Only the marked comments of `account` are ours. Its others are a person's, since a token can be."""
    summaries, announced, damaged, theirs = [], {}, [], []
    firsts: dict[str, tuple[Comment, Stored]] = {}
    parts: list[Stored] = []
    for comment in comments:
        tag = tag_of(comment.body)
        if not tag:
            theirs.append(comment)
        elif comment.author != account or tag.kind == "review":
            continue
        elif tag.kind == "reply":
            announced[comment.thread] = tag.detail
        else:
            stored = stored_in(comment.body)
            if stored is None:
                damaged.append(comment)
            parts.append(stored or Stored())
            if tag.kind == "summary":
                summaries.append(comment)
            else:
                firsts.setdefault(tag.detail, (comment, parts[-1]))
    threads = {
        key: Thread(
            first=first,
            stored=stored,
            announced=announced.get(first.thread, "open"),
            closed_by_person=_closed_by_person(first, account, announced.get(first.thread, "open")),
        )
        for key, (first, stored) in firsts.items()
    }
    known = sum(parts, Stored())
    records = {record.id: record for record in sorted(known.records, key=lambda record: record.revision)}
    earlier = {ruling.command: ruling for ruling in known.rulings}
    rulings, refusals = _read_commands(theirs, threads, records, earlier, may_push)
    return Memory(
        summaries=tuple(summaries),
        threads=threads,
        records=records,
        events=tuple(dict.fromkeys(known.events)),
        rulings=tuple(rulings),
        refusals=tuple(refusals),
        damaged=tuple(damaged),
    )


def _closed_by_person(first: Comment, account: str, announced: str) -> bool:
    if first.closed_by is None:
        return False
    # We close a thread only after a reply that says why. GitHub does not name an app that closed one.
    return announced == "open" or first.closed_by not in (account, "")


def _read_commands(
    comments: Sequence[Comment],
    threads: Mapping[str, Thread],
    records: Mapping[str, Record],
    earlier: Mapping[str, Ruling],
    may_push: Callable[[Comment], bool | None],
) -> tuple[list[Ruling], list[Refusal]]:
    """A ruling lasts as long as its comment, so deleting the comment takes the dismissal back."""
    rights: dict[str, bool | None] = {}
    subjects = _subjects_by_thread(threads, records)
    rulings, refusals = [], []
    for comment in comments:
        for key, words in commands_in(comment).items():
            ruling = earlier.get(key)
            if not ruling:
                if comment.author not in rights:
                    rights[comment.author] = bool(comment.author) and may_push(comment)
                if not rights[comment.author]:
                    refusals.append(
                        Refusal(comment, _RIGHTS_UNKNOWN if rights[comment.author] is None else _MAY_NOT_PUSH)
                    )
                    continue
                here = [record for first, record in subjects[comment.thread] if first.id < comment.id]
                ruling = rule_on(key, words, comment.author, records, here)
            rulings.append(ruling)
            if ruling.refusal:
                refusals.append(Refusal(comment, ruling.refusal))
    return rulings, refusals


def _subjects_by_thread(
    threads: Mapping[str, Thread], records: Mapping[str, Record]
) -> defaultdict[str | None, list[tuple[Comment, Record]]]:
    """Where a forge takes all comments on a line for one thread, that may hold several of ours."""
    by_key = {}
    for record in sorted(records.values(), key=lambda record: record.state != "resolved"):
        by_key[record.thread] = record
    subjects = defaultdict(list)
    for key, thread in threads.items():
        if key in by_key:
            subjects[thread.first.thread].append((thread.first, by_key[key]))
    return subjects
