"""The ledger's files. Each holds some events and is never rewritten, so runs may overlap and folders merge by copy."""

import os
import time
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from deepreview.findings.history import histories_of
from deepreview.model.events import Event
from deepreview.store.prune import CACHE_DAYS, DAY
from deepreview.store.records import read_record, remove_record, write_record
from deepreview.text.encoding import digest

# Past this many files they are folded into one, so that reading does not grow with history.
_MAX_FILES = 24
_OPEN_DAYS = 90


class Loaded(NamedTuple):
    events: set[Event]
    files: list[Path]
    damaged: list[Path]


class EventFiles:
    def __init__(self, cache_folder: Path) -> None:
        self._folder = cache_folder / "ledger"

    def load(self) -> Loaded:
        loaded, tried = Loaded(set(), [], []), set[str]()
        # Another run may fold the files meanwhile. It writes the new one first, so listing again finds that.
        while untried := set(self._names()) - tried:
            tried |= untried
            for path in (self._folder / name for name in untried):
                if (events := read_record(path, list[Event])) is not None:
                    loaded.events.update(events)
                    loaded.files.append(path)
                elif path.exists():
                    loaded.damaged.append(path)
        return loaded

    def append(self, events: Sequence[Event]) -> Path:
        """Raises OSError."""
        path = self._folder / digest(events)[:32]
        write_record(path, events)
        return path

    def fold(self, loaded: Loaded, in_use: Collection[str]) -> None:
        """Keeps what can still decide anything. `in_use` are the keys of the histories that are of the present work."""
        if len(loaded.files) <= _MAX_FILES:
            return
        kept = []
        for key, history in histories_of(loaded.events).items():
            last = history.events[-1]
            days = CACHE_DAYS if last.kind in ("resolved", "left", "dropped") else _OPEN_DAYS
            if key in in_use or time.time() - max(last.time, history.sighting.recorded) < days * DAY:
                kept += history.needed()
        with suppress(OSError):
            folded = self.append(kept)
            for path in set(loaded.files) - {folded}:
                remove_record(path)

    def _names(self) -> list[str]:
        try:
            return [name for name in os.listdir(self._folder) if not name.startswith(".")]
        except (FileNotFoundError, NotADirectoryError):
            return []
