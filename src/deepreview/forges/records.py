"""What our comments remember. It is stored in pull requests: add fields with defaults, and never rename one."""

from typing import Literal

from msgspec import Struct

from deepreview.model.dismissal import Dismissal
from deepreview.model.events import Event

State = Literal["open", "resolved", "dismissed"]


class Record(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One finding, as it was last posted. Of two records of it, the higher `revision` is the later."""

    # The finding in the form that dismisses it, with no reason yet.
    subject: Dismissal
    revision: int = 0
    state: State = "open"
    same_as: str | None = None
    from_check: bool = False
    # The id of the finding that its thread was started for. It stays if someone deletes the thread.
    thread: str | None = None
    # Why it is resolved, dismissed or lowered to a note, and the commit on which it was first seen resolved.
    remark: str = ""
    resolved_in: str = ""

    @property
    def id(self) -> str:
        return self.subject.id


class Ruling(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What one `/deepreview dismiss` meant when it was first read. Later code and later threads do not change that."""

    # A digest of the comment and the command.
    command: str
    dismissals: tuple[Dismissal, ...] = ()
    # Why it dismisses nothing.
    refusal: str = ""


class Stored(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """The hidden part of one comment. The memory is the union of all of them."""

    records: tuple[Record, ...] = ()
    events: tuple[Event, ...] = ()
    rulings: tuple[Ruling, ...] = ()

    def __add__(self, other: "Stored") -> "Stored":
        return Stored(
            records=self.records + other.records,
            events=self.events + other.events,
            rulings=self.rulings + other.rulings,
        )

    def __len__(self) -> int:
        return len(self.records) + len(self.events) + len(self.rulings)

    def halves(self) -> tuple["Stored", "Stored"]:
        """Neither is empty, if there are two entries."""
        records = len(self) // 2
        events = max(records - len(self.records), 0)
        rulings = max(events - len(self.events), 0)
        return (
            Stored(records=self.records[:records], events=self.events[:events], rulings=self.rulings[:rulings]),
            Stored(records=self.records[records:], events=self.events[events:], rulings=self.rulings[rulings:]),
        )
