"""Keeps what was parsed out of files, by their content.

Entries are stored many to a pack, since a check of ten files needs those of the whole project. A pack never changes
and is named by its hash: so damage shows, runs may overlap, and two caches merge by plain copy.
"""

import os
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Any, Generic, TypeVar

import msgspec

from deepreview.system.disk import write_atomically

T = TypeVar("T")

_MAX_PACKS = 24
# Entries of other branches and older commits are kept until they outnumber those in use by this many.
_SPARE_ENTRIES = 500


class ParseCache(Generic[T]):
    """`name` holds a version, to be raised whenever the same file would give another entry."""

    def __init__(self, folder: Path | None, name: str, shape: type[T]) -> None:
        self._folder = folder / name if folder else None
        self._decoder = msgspec.msgpack.Decoder(dict[str, shape])  # type: ignore[valid-type]
        self._packs: list[Path] = []
        self._stored: dict[str, T] = {}
        self._added: dict[str, T] = {}
        self._used: dict[str, T] = {}
        with suppress(OSError):
            for pack in self._folder.glob("*.pack") if self._folder else ():
                self._load(pack)

    def get(self, key: str) -> T | None:
        if (entry := self._stored.get(key)) is not None:
            self._used[key] = entry
        return entry

    def put(self, key: str, entry: T) -> None:
        self._stored[key] = self._added[key] = self._used[key] = entry

    def save(self) -> None:
        if not self._folder or not self._added:
            return
        outgrown = len(self._stored) > 2 * len(self._used) + _SPARE_ENTRIES
        replaced = self._packs if outgrown or len(self._packs) >= _MAX_PACKS else []
        content = msgspec.msgpack.encode(self._used if outgrown else self._stored if replaced else self._added)
        pack = self._folder / f"{sha256(content).hexdigest()}.pack"
        with suppress(OSError):
            self._folder.mkdir(parents=True, exist_ok=True)
            write_atomically(pack, content)
            for old in set(replaced) - {pack}:
                old.unlink(missing_ok=True)

    def _load(self, pack: Path) -> None:
        with suppress(OSError, msgspec.DecodeError):
            content = pack.read_bytes()
            if sha256(content).hexdigest() != pack.stem:
                pack.unlink()
                return
            self._stored.update(self._decoder.decode(content))
            self._packs.append(pack)
            # Cache files are pruned by age.
            os.utime(pack)


class ParseCaches:
    """Each cache is loaded once, however many changes are checked. With no folder they last only for this run."""

    def __init__(self, folder: Path | None = None) -> None:
        self._folder = folder
        self._caches: dict[str, ParseCache[Any]] = {}

    def named(self, name: str, shape: type[T]) -> ParseCache[T]:
        if name not in self._caches:
            self._caches[name] = ParseCache(self._folder, name, shape)
        return self._caches[name]

    def save(self) -> None:
        for known in self._caches.values():
            known.save()
