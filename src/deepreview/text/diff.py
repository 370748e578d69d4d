"""Which lines differ between two versions of a file.

The diff is made from the very bytes that a task id hashes, so no git setting or attribute can hide a line.
Lines that occur once on each side anchor it, which keeps `difflib`'s quadratic search to the short gaps between.
"""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import compress, count
from operator import ne
from typing import NamedTuple

# A larger gap with no anchor is shown as removed and added whole.
_MAX_SEARCHED_PAIRS = 250_000
_MAX_DEPTH = 8


class Edit(NamedTuple):
    """Old lines [old_start, old_end) became new lines [new_start, new_end), counting from 0."""

    old_start: int
    old_end: int
    new_start: int
    new_end: int


def find_edits(old: Sequence[str], new: Sequence[str]) -> list[Edit]:
    return list(_edits(old, new, Edit(0, len(old), 0, len(new)), 0))


def _edits(old: Sequence[str], new: Sequence[str], gap: Edit, depth: int) -> Iterator[Edit]:
    a, a_end, b, b_end = gap
    before, after = old[a:a_end], new[b:b_end]
    head = _shared_start(before, after)
    tail = min(_shared_start(before[::-1], after[::-1]), len(before) - head, len(after) - head)
    a, a_end, b, b_end = a + head, a_end - tail, b + head, b_end - tail
    before, after = old[a:a_end], new[b:b_end]
    shared = set(before).intersection(after)
    if list(filter(shared.__contains__, before)) == list(filter(shared.__contains__, after)):
        # The usual case: what both sides have is in the same order, so the edits are just the other lines.
        yield from _around(shared, before, after, a, b)
    elif depth < _MAX_DEPTH and (anchors := _anchors(before, after)):
        last_i = last_j = 0
        for i, j in [*anchors, (len(before), len(after))]:
            if i - last_i != j - last_j or before[last_i:i] != after[last_j:j]:
                yield from _edits(old, new, Edit(a + last_i, a + i, b + last_j, b + j), depth + 1)
            last_i, last_j = i + 1, j + 1
    elif len(before) * len(after) <= _MAX_SEARCHED_PAIRS:
        from difflib import SequenceMatcher

        for tag, i, i_end, j, j_end in SequenceMatcher(None, before, after).get_opcodes():
            if tag != "equal":
                yield Edit(a + i, a + i_end, b + j, b + j_end)
    else:
        yield Edit(a, a_end, b, b_end)


def _shared_start(before: Sequence[str], after: Sequence[str]) -> int:
    return next(compress(count(), map(ne, before, after)), min(len(before), len(after)))


def _around(shared: set[str], before: Sequence[str], after: Sequence[str], a: int, b: int) -> Iterator[Edit]:
    # For each removed line and each added one: how many shared lines come before it.
    removed = [n - own for own, n in enumerate([n for n, line in enumerate(before) if line not in shared])]
    added = [n - own for own, n in enumerate([n for n, line in enumerate(after) if line not in shared])]
    for place in sorted({*removed, *added}):
        i, j = a + place, b + place
        yield Edit(
            i + bisect_left(removed, place),
            i + bisect_right(removed, place),
            j + bisect_left(added, place),
            j + bisect_right(added, place),
        )


def _anchors(before: Sequence[str], after: Sequence[str]) -> list[tuple[int, int]]:
    """The longest run, in order on both sides, of the lines that each side has exactly once."""
    in_before, in_after = Counter(before), Counter(after)
    place = {line: j for j, line in enumerate(after) if in_after[line] == 1}
    pairs = [(i, place[line]) for i, line in enumerate(before) if line in place and in_before[line] == 1]
    order = [j for _, j in pairs]
    if order == sorted(order):
        return pairs
    tails: list[int] = []
    ranks = []
    for j in order:
        rank = bisect_left(tails, j)
        tails[rank : rank + 1] = [j]
        ranks.append(rank)
    run: list[tuple[int, int]] = []
    for pair, rank in zip(reversed(pairs), reversed(ranks), strict=True):
        if rank == len(tails) - 1 - len(run):
            run.append(pair)
    return run[::-1]


def hunks(edits: Sequence[Edit], context: int) -> list[list[Edit]]:
    """The edits, grouped where their context lines would touch."""
    groups: list[list[Edit]] = []
    for edit in edits:
        if groups and edit.new_start - groups[-1][-1].new_end <= 2 * context:
            groups[-1].append(edit)
        else:
            groups.append([edit])
    return groups
