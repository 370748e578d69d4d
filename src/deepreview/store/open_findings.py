"""The critical and warning findings that each reviewer has left open on a branch."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from msgspec import Struct

from deepreview.model.answers import Claim
from deepreview.model.rules import Rule
from deepreview.store.records import read_record, remove_record, write_record
from deepreview.text.encoding import digest


class OpenClaim(Struct, frozen=True):
    """`anchor` is the reviewed file that it goes back with: its own, or else the first of its task."""

    anchor: str
    claim: Claim


class _Record(Struct, frozen=True):
    owner: str
    anchor: str
    claims: tuple[Claim, ...]


class OpenFindings:
    """One record for each rule, reviewer and file, so that runs on different files do not overwrite each other."""

    def __init__(self, cache_folder: Path, branch: str | None) -> None:
        self._folder = cache_folder / "open" / digest(branch)[:16]
        self._claims: dict[str, list[OpenClaim]] = defaultdict(list)
        for file in sorted(self._folder.glob("[!.]*")):
            if record := read_record(file, _Record):
                self._claims[record.owner] += [OpenClaim(record.anchor, claim) for claim in record.claims]

    def of(self, rule: Rule, reviewer: str) -> list[OpenClaim]:
        return self._claims.get(_owner(rule, reviewer), [])

    def update(self, rule: Rule, reviewer: str, answered: Iterable[OpenClaim], still_open: Iterable[OpenClaim]) -> None:
        """Replace the claims that went back to the reviewer with those that are open now."""
        owner, before, gone = _owner(rule, reviewer), self.of(rule, reviewer), set(answered)
        now = list(dict.fromkeys([*(entry for entry in before if entry not in gone), *still_open]))
        self._claims[owner] = now
        for anchor in {entry.anchor for entry in set(before) ^ set(now)}:
            path = self._folder / digest(owner, anchor)[:32]
            if claims := tuple(entry.claim for entry in now if entry.anchor == anchor):
                write_record(path, _Record(owner, anchor, claims))
            else:
                remove_record(path)


def _owner(rule: Rule, reviewer: str) -> str:
    return f"{rule.source}\0{rule.name}\0{reviewer}"
