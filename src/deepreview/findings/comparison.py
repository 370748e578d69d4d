"""How strongly two claims point to one defect: the likeness of their wording, weighed by their places."""

import math
import posixpath
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from deepreview.findings.similarity import Vector, by_rarity, code_names, likeness, names, terms, unit, whole_words
from deepreview.model.answers import Claim

MAX_LINES_BETWEEN = 10
# One reviewer may cite a cause and another its effect. From that many lines apart, likeness counts for this much.
ELSEWHERE = 0.65
_REPEATED_CODE_LIKENESS = 0.5


class Remark(NamedTuple):
    """All that merging reads of a claim. An unknown path is "" and an unknown line is 0."""

    path: str
    line: int
    end_line: int
    removed: bool
    quote: str
    title: str
    detail: str

    @classmethod
    def of(cls, claim: Claim) -> "Remark":
        line = max(claim.line or 0, 0)
        texts = (" ".join(text.split()) for text in (claim.quote or "", claim.title, claim.detail))
        return cls(claim.path or "", line, max(claim.end_line or 0, line), claim.removed, *texts)

    @property
    def text(self) -> str:
        return f"{self.title} {self.detail}"

    def words(self) -> list[str]:
        return whole_words(terms(self.text, self.quote))


class Likeness(NamedTuple):
    title: float
    whole: float


class Comparison:
    """Remarks are named by their positions. A word counts for more the fewer of these remarks use it."""

    def __init__(self, remarks: Sequence[Remark]) -> None:
        self._remarks = remarks

    def score(self, a: int, b: int) -> float:
        nearness = self.nearness(a, b)
        if not nearness:
            return 0
        title, whole = self.wording(a, b)
        # A title names the defect, while details wander into different examples and consequences.
        return nearness * (title + 2 * whole) / 3

    def distance(self, a: int, b: int) -> float:
        """In lines: 0 where a place is unknown, and infinite between two files."""
        first, second = self._remarks[a], self._remarks[b]
        if first.path and second.path and first.path != second.path:
            return math.inf
        # Removed lines are numbered as the file was, so they cannot be compared with lines as it is.
        if not first.line or not second.line or first.removed != second.removed:
            return 0
        return max(first.line - second.end_line, second.line - first.end_line, 0)

    def nearness(self, a: int, b: int) -> float:
        """1 for one place, less for two that can show one defect, and 0 for two that each need their own fix."""
        distance = self.distance(a, b)
        if not distance:
            return 1
        if distance > MAX_LINES_BETWEEN and not _are_connected(self._remarks[a], self._remarks[b]):
            return 0
        if likeness(self._quotes[a], self._quotes[b]) >= _REPEATED_CODE_LIKENESS:
            return 0
        return 1 - (1 - ELSEWHERE) * min(distance / MAX_LINES_BETWEEN, 1)

    def wording(self, a: int, b: int) -> Likeness:
        first, second = self._remarks[a], self._remarks[b]
        details = [detail.casefold() for detail in (first.detail, second.detail) if detail]
        if len(set(details)) < 2 and first.title.casefold() == second.title.casefold():
            return Likeness(1, 1)
        title = likeness(self._titles[a], self._titles[b])
        if not details:
            return Likeness(title, title)
        whole = likeness(self._wholes[a], self._wholes[b])
        return Likeness(title, whole if len(details) == 2 else max(title, whole))

    @cached_property
    def _titles(self) -> list[Vector]:
        return by_rarity([terms(remark.title, remark.quote) for remark in self._remarks])

    @cached_property
    def _wholes(self) -> list[Vector]:
        return by_rarity([terms(remark.text, remark.quote) for remark in self._remarks])

    @cached_property
    def _quotes(self) -> list[Vector]:
        return [unit(terms(remark.quote)) for remark in self._remarks]


def _are_connected(a: Remark, b: Remark) -> bool:
    """Whether two distant places belong to one explanation. The same kind of mistake, made twice, does not."""
    # The same detail at two places is a form letter, such as a linter's.
    if not a.detail or not b.detail or a.detail.casefold() == b.detail.casefold():
        return False
    if _speaks_of_the_place(a, b) or _speaks_of_the_place(b, a):
        return True
    return not (a.quote and b.quote) and not code_names(a.text).isdisjoint(code_names(b.text))


def _speaks_of_the_place(speaker: Remark, other: Remark) -> bool:
    """Whether it names the other's file, or something in the other's quote that its own lacks."""
    file = posixpath.basename(other.path)
    if "." in file and file != posixpath.basename(speaker.path) and file in speaker.text:
        return True
    return bool((code_names(speaker.text) & names(other.quote)) - names(speaker.quote))
