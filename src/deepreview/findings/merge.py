"""Which claims report one defect, by their place and their wording."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from deepreview.findings.similarity import by_rarity, likeness, terms, unit
from deepreview.model.answers import Claim

# The likeness at which claims merge. benchmarks/merging.py shows what other values would do.
MERGE_LIKENESS = 0.22
# A pair on its own has no rival that could match better, and a wrong yes hides a defect, so more is asked of it.
SAME_LIKENESS = 0.25
# One reviewer may quote a cause and another its effect, this many lines on. Likeness counts half at that distance.
MAX_LINES_BETWEEN = 10
_REPEATED_CODE_LIKENESS = 0.5


class _Remark(NamedTuple):
    """All that merging reads of a claim. An unknown path is "" and an unknown line is 0."""

    path: str
    line: int
    end_line: int
    removed: bool
    quote: str
    title: str
    detail: str

    @classmethod
    def of(cls, claim: Claim) -> "_Remark":
        line = max(claim.line or 0, 0)
        texts = (" ".join(text.split()) for text in (claim.quote or "", claim.title, claim.detail))
        return cls(claim.path or "", line, max(claim.end_line or 0, line), claim.removed, *texts)


def group_claims(claims: Sequence[tuple[int, Claim]], bar: float = MERGE_LIKENESS) -> list[list[int]]:
    """Partition the indexes of one task's (reviewer, claim) pairs: one group for each defect.

    The most alike pairs join first. What one reviewer listed separately stays separate, unless it is an exact repeat:
    so a claim joins its best match from each other reviewer, and not all that it resembles.
    """
    indexes = defaultdict(list)
    for index, (_, claim) in enumerate(claims):
        indexes[_Remark.of(claim)].append(index)
    # Sorted, so that ties fall the same way in whatever order the claims came.
    remarks = sorted(indexes)
    reviewers = [{claims[index][0] for index in indexes[remark]} for remark in remarks]
    comparison = _Comparison(remarks)
    pairs = (pair for pair in _pairs_in_reach(remarks) if reviewers[pair[0]].isdisjoint(reviewers[pair[1]]))
    matches = [(-score, a, b) for a, b in pairs if (score := comparison.score(a, b)) >= bar]

    groups = [[number] for number in range(len(remarks))]
    for _, a, b in sorted(matches):
        across = itertools.product(groups[a], groups[b])
        if all(reviewers[x].isdisjoint(reviewers[y]) and comparison.nearness(x, y) for x, y in across):
            joined = groups[a] + groups[b]
            for member in joined:
                groups[member] = joined
    distinct = (group for number, group in enumerate(groups) if group[0] == number)
    return sorted(sorted(index for member in group for index in indexes[remarks[member]]) for group in distinct)


def same_defect(a: Claim, b: Claim) -> bool:
    """Whether two claims report one defect. In doubt, no: it is true only of claims that would also merge."""
    comparison = _Comparison([_Remark.of(a), _Remark.of(b)])
    return min(comparison.score(0, 1), comparison.wording(0, 1).whole) >= SAME_LIKENESS


def _pairs_in_reach(remarks: Sequence[_Remark]) -> Iterator[tuple[int, int]]:
    """Each pair of the sorted remarks that does not lie in two different files."""
    for a, first in enumerate(remarks):
        for b in range(a + 1, len(remarks)):
            if first.path and remarks[b].path != first.path:
                break
            yield a, b


class _Likeness(NamedTuple):
    title: float
    whole: float


class _Comparison:
    def __init__(self, remarks: Sequence[_Remark]) -> None:
        self._remarks = remarks
        self._titles = by_rarity([terms(remark.title, remark.quote) for remark in remarks])
        self._wholes = by_rarity([terms(f"{remark.title} {remark.detail}", remark.quote) for remark in remarks])
        self._quotes = [unit(terms(remark.quote)) for remark in remarks]

    def score(self, a: int, b: int) -> float:
        nearness = self.nearness(a, b)
        if not nearness:
            return 0
        title, whole = self.wording(a, b)
        # A title names the defect, while details wander into different examples and consequences.
        return nearness * (title + 2 * whole) / 3

    def nearness(self, a: int, b: int) -> float:
        """1 for one place or an unknown one, less for neighbours, and 0 for places that are clearly different."""
        first, second = self._remarks[a], self._remarks[b]
        if first.path and second.path and first.path != second.path:
            return 0
        # Removed lines are numbered as the file was, so they cannot be compared with lines as it is.
        if not first.line or not second.line or first.removed != second.removed:
            return 1
        distance = max(first.line - second.end_line, second.line - first.end_line)
        if distance <= 0:
            return 1
        # The same mistake in two copies of some code needs two fixes.
        if distance > MAX_LINES_BETWEEN or likeness(self._quotes[a], self._quotes[b]) >= _REPEATED_CODE_LIKENESS:
            return 0
        return 1 - distance / (2 * MAX_LINES_BETWEEN)

    def wording(self, a: int, b: int) -> _Likeness:
        first, second = self._remarks[a], self._remarks[b]
        details = [detail.casefold() for detail in (first.detail, second.detail) if detail]
        if len(set(details)) < 2 and first.title.casefold() == second.title.casefold():
            return _Likeness(1, 1)
        title = likeness(self._titles[a], self._titles[b])
        if not details:
            return _Likeness(title, title)
        whole = likeness(self._wholes[a], self._wholes[b])
        return _Likeness(title, whole if len(details) == 2 else max(title, whole))
