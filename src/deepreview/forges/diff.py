"""The diff as a forge shows it, and a finding's place in it. A forge takes a thread only on those lines."""

import re
from collections.abc import Mapping, Sequence
from typing import Literal

from msgspec import Struct

from deepreview.findings.excerpts import EXCERPT_WIDTH
from deepreview.model.results import Excerpt, Finding
from deepreview.text.notebook import is_notebook
from deepreview.text.strings import squeeze

_HUNK_HEADER = re.compile(r"@@ -(\d+)(?:,\d+)? \+(\d+)(?:,\d+)? @@")
_KINDS: dict[str, Literal["added", "removed", "context"]] = {"+": "added", "-": "removed", " ": "context"}


class DiffLine(Struct, frozen=True):
    """On the side that lacks the line, its number is that of the next line there."""

    kind: Literal["added", "removed", "context"]
    old: int
    new: int
    text: str


class FileDiff(Struct, frozen=True):
    old_path: str
    patch: str


class Place(Struct, frozen=True, kw_only=True):
    """Where a thread goes. With `exact`, these are all the lines that the finding cites, and it has them unaltered."""

    path: str
    old_path: str
    first: DiffLine
    last: DiffLine
    exact: bool


def lines_of_patch(patch: str) -> list[DiffLine]:
    lines = []
    old = new = 0
    in_hunk = False
    for row in patch.split("\n"):
        if header := _HUNK_HEADER.match(row):
            old, new, in_hunk = int(header[1]), int(header[2]), True
        elif in_hunk and row[:1] in _KINDS:
            line = DiffLine(_KINDS[row[0]], old, new, row[1:])
            lines.append(line)
            old += line.kind != "added"
            new += line.kind != "removed"
    return lines


def find_place(finding: Finding, diff: Mapping[str, FileDiff], *, ranges: bool, merged: bool) -> Place | None:
    """None unless the diff shows the code that the finding cites.

    With `merged`, the review read the forge's merge, whose lines may be numbered otherwise than the diff's.
    """
    excerpt = finding.excerpt
    # A notebook's lines are counted in its cells, and a forge counts them in its JSON.
    if not excerpt or not finding.path or finding.path not in diff or is_notebook(finding.path):
        return None
    file = diff[finding.path]
    shown = _one_side(lines_of_patch(file.patch), removed=excerpt.removed)
    start, end = excerpt.marked
    if merged:
        fitting = [number for number in shown if _fits(excerpt, shown, shift=number - start)]
        if not fitting:
            return None
        shift = min(fitting, key=lambda number: abs(number - start)) - start
        start, end = start + shift, end + shift
    elif start not in shown or not _same(shown[start].text, excerpt.lines[start - excerpt.first_line]):
        return None
    all_shown = all(number in shown for number in range(start, end + 1))
    last = end if ranges and all_shown and not excerpt.removed else start
    cited = excerpt.lines[excerpt.marked[0] - excerpt.first_line :][: end - start + 1]
    exact = cited == tuple(shown[number].text.removesuffix("\r") for number in range(start, last + 1))
    return Place(path=finding.path, old_path=file.old_path, first=shown[start], last=shown[last], exact=exact)


def _one_side(lines: Sequence[DiffLine], *, removed: bool) -> dict[int, DiffLine]:
    if removed:
        return {line.old: line for line in lines if line.kind != "added"}
    return {line.new: line for line in lines if line.kind != "removed"}


def _fits(excerpt: Excerpt, shown: Mapping[int, DiffLine], shift: int) -> bool:
    """Whether all of the excerpt that the diff shows there is the same."""
    numbered = enumerate(excerpt.lines, excerpt.first_line + shift)
    return all(_same(shown[number].text, text) for number, text in numbered if number in shown)


def _same(in_diff: str, in_excerpt: str) -> bool:
    # Bytes that are not text are written differently on each side.
    ours, theirs = (re.sub(r"\\x[0-9a-f]{2}|[^!-~]", "", text) for text in (in_excerpt, squeeze(in_diff)))
    return ours == theirs or (len(in_excerpt) >= EXCERPT_WIDTH and theirs.startswith(ours))
