"""Which bytes of which files a reviewer has judged under `general`, so that its next round shows only the rest."""

from pathlib import Path

from msgspec import Struct

from deepreview.model.answers import Claim
from deepreview.model.events import FileSides
from deepreview.store.records import read_record, remove_record, write_record

# Enough for a few branches and scopes that are in use together.
_KEPT = 8


class JudgedFiles(Struct, frozen=True, kw_only=True):
    # A digest of the policy, the focus and the prompts' wording.
    basis: str
    time: float
    files: tuple[FileSides, ...]
    # A digest for each file, which also covers its mode and its name at the base.
    fingerprints: tuple[str, ...]
    # What the reviewer had to say of them then: its notes, and its open findings with their ids.
    claims: tuple[Claim, ...] = ()


class JudgedStore:
    def __init__(self, cache_folder: Path) -> None:
        self._folder = cache_folder / "judged"

    def recall(self, topic: str) -> list[JudgedFiles]:
        """Newest first."""
        records = (read_record(path, JudgedFiles) for path in self._folder.glob(f"{topic}-*"))
        return sorted(filter(None, records), key=lambda judged: -judged.time)

    def keep(self, topic: str, work: str, judged: JudgedFiles, *, alone: bool) -> None:
        """With `alone`, what was judged before is forgotten. Raises OSError."""
        for path in sorted(self._folder.glob(f"{topic}-*"), key=_age)[0 if alone else _KEPT - 1 :]:
            remove_record(path)
        write_record(self._folder / f"{topic}-{work}", judged)


def _age(path: Path) -> float:
    judged = read_record(path, JudgedFiles)
    return -judged.time if judged else 0
