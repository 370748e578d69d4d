"""Reads the open findings of the first release, which kept them by branch name, as events of the ledger."""

from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from deepreview.findings.follow_up import sighting_today
from deepreview.findings.ids import own_id, reviewer_digest
from deepreview.findings.today import Today
from deepreview.findings.whereabouts import is_in_changed_lines, look_up
from deepreview.model.answers import Claim
from deepreview.model.events import Event, FileSides, Sighting
from deepreview.store.records import read_record
from deepreview.text.encoding import digest

# Before any event that a later release wrote.
_LONG_AGO = 1.0


class _Record(Struct, frozen=True):
    # The rule's source and name, and the reviewer's identity and stance, with a NUL between each two.
    owner: str
    # The reviewed file that the claims went back with.
    anchor: str
    claims: tuple[Claim, ...]


def open_findings_of_version_1(cache_folder: Path, today: Today, now: float) -> dict[Path, list[Event]]:
    """Those of the present work, by the file that holds them."""
    if not (cache_folder / "open").is_dir():
        return {}
    found = {}
    # A paused rebase was a detached HEAD to that release.
    for branch in {today.work.branch, today.run.change.branch, *today.work.former_names}:
        for path in (cache_folder / "open" / digest(branch)[:16]).glob("[!.]*"):
            record = read_record(path, _Record)
            # Every detached HEAD shared one folder, so there the name says nothing.
            if record and (branch or any(_is_in_the_change(record, claim, today) for claim in record.claims)):
                found[path] = list(_events(record, today, now))
    return found


def _is_in_the_change(record: _Record, claim: Claim, today: Today) -> bool:
    located = look_up(claim, today.branch)
    return is_in_changed_lines(located, today.branch) or bool(
        today.branch.changed(record.anchor) or today.run.changed(record.anchor)
    )


def _events(record: _Record, today: Today, now: float) -> Iterator[Event]:
    source, rule, reviewer = record.owner.split("\0", 2)
    anchor = today.run.changed(record.anchor) or today.branch.changed(record.anchor)
    for claim in record.claims:
        identifier = claim.earlier_id or own_id(rule, claim)
        sighting = Sighting(source=source, rule=rule, claim=replace(claim, earlier_id=None), alias=own_id(rule, claim))
        located = look_up(claim, today.run)
        # A file that is not in the change was only cited: any of the changed files may be the cause.
        files = [anchor] if anchor else [] if claim.path == record.anchor else today.branch.change.files
        sighting = sighting_today(sighting, located, files, today)
        if not sighting.about and record.anchor:
            sighting = replace(sighting, about=(FileSides(record.anchor, "", ""),))
        yield Event(
            kind="raised",
            history=digest(record.owner, identifier, sighting.branch)[:16],
            finding=identifier,
            reviewer=reviewer_digest(reviewer),
            time=_LONG_AGO,
            sighting=replace(sighting, recorded=now),
        )
