"""The events of one reviewer's finding, in order. Which of them still hold depends on the code: see `standing.py`."""

from collections import defaultdict
from collections.abc import Iterable

from deepreview.model.events import Event, EventKind, Sighting

_KEPT_OF_A_KIND = 4
_KEPT_QUOTES = 12


class History:
    def __init__(self, events: Iterable[Event]) -> None:
        self.events = sorted(set(events), key=_order)
        self.sightings = [event for event in self.events if event.sighting]

    def of_kind(self, *kinds: EventKind) -> list[Event]:
        return [event for event in self.events if event.kind in kinds]

    @property
    def key(self) -> str:
        return self.events[0].history

    @property
    def reviewer(self) -> str:
        return self.events[0].reviewer

    @property
    def id(self) -> str:
        return (self.of_kind("merged") or self.events)[-1].finding

    @property
    def sighting(self) -> Sighting:
        sighting = self.sightings[-1].sighting
        assert sighting
        return sighting

    @property
    def every_sighting(self) -> list[Sighting]:
        return [event.sighting for event in self.sightings if event.sighting]

    @property
    def agreed(self) -> bool:
        """Until its reports are merged, a finding has one reviewer, who agrees with itself."""
        merges = self.of_kind("merged")
        return merges[-1].agreed if merges else True

    @property
    def last_judged(self) -> Event:
        """What its reviewer last said of it."""
        return self.of_kind("raised", "upheld", "resolved")[-1]

    def ended_by(self, kind: EventKind) -> bool:
        """Whether such an event came after the finding was last written down."""
        recorded = max(sighting.recorded for sighting in self.every_sighting)
        return any(event.time > recorded for event in self.of_kind(kind))

    def needed(self) -> list[Event]:
        """The events that can still decide anything. Their number is bounded, however long the finding lives."""
        by_quote = {}
        for event in self.sightings:
            assert event.sighting
            by_quote[event.sighting.claim.path, event.sighting.claim.quote, event.sighting.alias] = event
        kept = {
            self.sightings[0],
            *sorted(by_quote.values(), key=_order)[-_KEPT_QUOTES:],
            *self.sightings[-_KEPT_OF_A_KIND:],
            *self.of_kind("resolved")[-_KEPT_OF_A_KIND:],
        }
        for kind in ("reopened", "merged", "left", "dropped"):
            kept.update(self.of_kind(kind)[-1:])
        return sorted(kept, key=_order)


def _order(event: Event) -> tuple[float, bool, float, str, str]:
    recorded = event.sighting.recorded if event.sighting else 0
    return event.time, event.kind != "raised", recorded, event.kind, event.finding


def histories_of(events: Iterable[Event]) -> dict[str, History]:
    """By key. Events whose finding is not described by any of them are left out."""
    by_key = defaultdict(list)
    for event in events:
        by_key[event.history].append(event)
    return {key: History(own) for key, own in by_key.items() if any(event.sighting for event in own)}
