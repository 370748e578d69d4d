"""Reviewers' answers. An entry's name starts with its topic, so that those which are overturned can go together."""

import fcntl
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Generic, TypeVar

import msgspec
from msgspec import Struct

from deepreview.model.events import Asked
from deepreview.store.records import read_record, remove_record, write_record
from deepreview.text.encoding import digest

T = TypeVar("T")

_POLL_SECONDS = 0.05


class Answered(Struct, Generic[T], frozen=True):
    value: T
    asked: Asked
    cached: bool = False


def topic_of(reviewer: str, rule: object) -> str:
    return digest(reviewer, rule)[:12]


class AnswerStore:
    def __init__(self, cache_folder: Path) -> None:
        self._cache = cache_folder

    def recall(self, name: str, shape: type[T]) -> Answered[T] | None:
        stored = read_record(self._cache / "answers" / name, Answered[Any])
        try:
            return stored and Answered(msgspec.convert(stored.value, shape), stored.asked, cached=True)
        except msgspec.ValidationError:
            return None

    def keep(self, name: str, answered: Answered[Any]) -> None:
        """Raises OSError, having first removed the older answer that this one overturns."""
        path = self._cache / "answers" / name
        stored = read_record(path, Answered[Any])
        if stored and stored.asked.time > answered.asked.time:
            return
        remove_record(path)
        write_record(path, answered)

    def forget(self, topic: str = "") -> None:
        """With no topic, every answer."""
        for folder in ("answers", "judged"):
            for path in self._cache.glob(f"{folder}/{topic}*"):
                remove_record(path)

    @contextmanager
    def sole_asker(self, name: str, patience: float, is_cancelled: Callable[[], bool]) -> Iterator[None]:
        """Waits while another run asks the same question. The system frees the lock of a run that is killed."""
        path, descriptor = self._cache / "locks" / name, None
        # Where there can be no lock, asking twice is better than not asking.
        with suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            descriptor = os.open(path, os.O_CREAT | os.O_RDWR, 0o666)
            deadline = time.monotonic() + patience
            while not _locked(descriptor) and not is_cancelled() and time.monotonic() < deadline:
                time.sleep(_POLL_SECONDS)
        try:
            yield
        finally:
            if descriptor is not None:
                os.close(descriptor)


def _locked(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
