"""Versions of one file: carrying an edit from one to another, and telling how far apart two are."""

from io import BytesIO
from typing import NamedTuple

from deepreview.system.blob import Blob, read_blob
from deepreview.text.diff import Edit, find_edits

# None stands for a file that does not exist.
Version = Blob | None


class Patch(NamedTuple):
    before: Version
    after: Version

    def reversed(self) -> "Patch":
        return Patch(self.after, self.before)


class _Splice(NamedTuple):
    """The lines from `start` up to `end` become `lines`."""

    start: int
    end: int
    lines: list[str]


def same(one: Version, other: Version) -> bool:
    if one is None or other is None:
        return one is other
    return (one.digest, one.executable) == (other.digest, other.executable)


def distance(one: Version, other: Version) -> int:
    """0 for the same file, and otherwise one more than the lines that differ."""
    if same(one, other):
        return 0
    edits = find_edits(_lines(one), _lines(other))
    return 1 + sum(edit.old_end - edit.old_start + edit.new_end - edit.new_start for edit in edits)


def apply(patch: Patch, version: Version) -> Version:
    """Make the patch's edit in another version. Where both edited the same lines, the patch wins."""
    if same(version, patch.before):
        return patch.after
    if not (_is_text(version) and _is_text(patch.before) and patch.after and patch.after.kind == "text"):
        return patch.after
    before = _lines(patch.before)
    wanted = _splices(before, _lines(patch.after))
    kept = [own for own in _splices(before, _lines(version)) if not any(_clash(own, other) for other in wanted)]
    lines: list[str] = []
    position = 0
    for splice in sorted([*kept, *wanted], key=lambda splice: (splice.start, splice.end)):
        lines += before[position : splice.start] + splice.lines
        position = splice.end
    data = "\n".join(lines + before[position:]).encode("latin-1")
    return read_blob(BytesIO(data), len(data), patch.after.executable)


def _is_text(version: Version) -> bool:
    return version is not None and version.kind == "text"


def _lines(version: Version) -> list[str]:
    # Latin-1 maps each byte to one character, so joining the lines gives the same bytes back.
    return version.data.decode("latin-1").split("\n") if version else []


def _splices(old: list[str], new: list[str]) -> list[_Splice]:
    edits: list[Edit] = find_edits(old, new)
    return [_Splice(edit.old_start, edit.old_end, new[edit.new_start : edit.new_end]) for edit in edits]


def _clash(one: _Splice, other: _Splice) -> bool:
    return one == other or (one.start < other.end and other.start < one.end)
