"""Cuts a sequence into runs that fit, at boundaries that stay put when an item changes size."""

from collections.abc import Sequence
from itertools import accumulate, pairwise

# A run this much smaller than the room is not worth a call of its own.
_SMALL_SHARE = 8


def stable_runs(sizes: Sequence[int], ranks: Sequence[int], room: int) -> list[range]:
    """Runs of at most `room` in total, or of one item. `ranks[i]` says how good a cut before item i is: lowest is best.

    A run that is too large is cut at its best rank, whatever the sizes are, so an edit moves no boundary outside its
    own run. Filling runs from the left would move every later one.
    """
    ends = [0, *accumulate(sizes)]

    def size(start: int, end: int) -> int:
        return ends[end] - ends[start]

    cuts = []
    pending = [(0, len(sizes))]
    while pending:
        start, end = pending.pop()
        if size(start, end) > room and end - start > 1:
            cut = min(range(start + 1, end), key=ranks.__getitem__)
            cuts.append((start, cut, end))
            pending += [(start, cut), (cut, end)]

    # Undo, from the innermost out, each cut that only shaved off a sliver which its neighbour has room for.
    edges = sorted([0, len(sizes), *(cut for _, cut, _ in cuts)])
    after = dict(pairwise(edges))
    before = {end: start for start, end in after.items()}
    for start, cut, end in reversed(cuts):
        is_sliver = min(size(start, cut), size(cut, end)) < room // _SMALL_SHARE
        if is_sliver and size(before[cut], after[cut]) <= room:
            left, right = before.pop(cut), after.pop(cut)
            after[left], before[right] = right, left
    return [range(start, end) for start, end in sorted(after.items()) if start < end]
