"""Finds the groups of blocks that copy each other, in time about linear in the code."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, compress
from typing import NamedTuple

from deepreview.checks.duplicates.likeness import copied_length, is_listing
from deepreview.code.tokens import MIN_TOKENS, Tokens

# A file's number, and a token's position in it.
Place = tuple[int, int]

# Where a shape recurs more often than this, only so many of its places are tried, besides the verbatim ones.
_NEIGHBOURS = 6
_MAX_COPIES = 500


class Block(NamedTuple):
    tokens: Tokens
    start: int
    end: int

    @property
    def lines(self) -> range:
        return range(self.tokens.line(self.start), self.tokens.line(self.end - 1) + 1)

    @property
    def windows(self) -> Sequence[int]:
        """Those that lie wholly within the block."""
        statements = self.tokens.statements
        first, last = bisect_left(statements, self.start), bisect_left(statements, self.end - MIN_TOKENS + 1)
        return self.tokens.windows[first:last]


class Duplicate(NamedTuple):
    block: Block
    others: list[Block]


class Finder:
    """With `wanted`, only blocks that start with one of those windows are looked for."""

    def __init__(self, files: Sequence[Tokens], wanted: set[int] | None = None) -> None:
        self._files = files
        self._numbers = {file: number for number, file in enumerate(files)}
        if wanted is None:
            counts = Counter(chain.from_iterable(file.windows for file in files))
            wanted = {window for window, count in counts.items() if count > 1}
        self._places: dict[int, list[Place]] = {}
        for number, file in enumerate(files):
            recurring = map(wanted.__contains__, file.windows)
            for window, start in compress(zip(file.windows, file.statements, strict=False), recurring):
                self._places.setdefault(window, []).append((number, start))
        self._listings: dict[int, bool] = {}
        self._verbatim: dict[int, dict[str, list[Place]]] = {}
        self._reported = [bytearray(len(file.shape)) for file in files]

    def duplicates(self, subjects: Iterable[Tokens], accept: Callable[[Block], bool]) -> Iterator[Duplicate]:
        """Each group once, from the first of its blocks that lies in `subjects` and is accepted."""
        for file in subjects:
            number = self._numbers[file]
            # For each other file and offset, how far a match that was no copy reached.
            refuted: dict[Place, int] = {}
            scope_ends: dict[int, int] = {}
            for statement, window in enumerate(file.windows):
                start = file.statements[statement]
                if len(self._places.get(window, ())) < 2 or self._reported[number][start]:
                    continue
                if scope_ends.get(indent := file.indents[statement], 0) <= start:
                    scope_ends[indent] = file.scope_end(statement)
                span = range(start, scope_ends[indent])
                if len(span) < MIN_TOKENS:
                    continue
                if window not in self._listings:
                    opening = file.shape[start : start + MIN_TOKENS]
                    self._listings[window] = not file.starts_definition(start) and is_listing(opening)
                if not self._listings[window] and (others := self._copies(number, span, window, refuted)):
                    block = Block(file, start, start + max(other.end - other.start for other in others))
                    if accept(block):
                        for tokens, first, end in (block, *others):
                            self._reported[self._numbers[tokens]][first:end] = b"\1" * (end - first)
                        yield Duplicate(block, others)

    def _copies(self, number: int, span: range, window: int, refuted: dict[Place, int]) -> list[Block]:
        file, place, places = self._files[number], (number, span.start), self._places[window]
        likely = self._likely(place, window) if len(places) > 2 * _NEIGHBOURS else places
        found = self._matching(file, span, likely, refuted)
        if found and likely is not places:
            found += self._matching(file, span, sorted(set(places[:_MAX_COPIES]).difference(likely)), refuted)
        longest = max((block.end - block.start for block in found), default=0)
        apart: list[Block] = []
        for block in sorted(found, key=lambda block: (block.tokens.path, block.start)):
            overlaps = apart and apart[-1].tokens is block.tokens and block.start < apart[-1].end
            overlaps = overlaps or (block.tokens is file and span.start < block.start < span.start + longest)
            # A much shorter match is a duplicate of its own, found when its turn comes.
            if not overlaps and (block.end - block.start) * 3 >= longest * 2:
                apart.append(block)
        return apart

    def _likely(self, place: Place, window: int) -> list[Place]:
        places = self._places[window]
        if window not in self._verbatim:
            self._verbatim[window] = {}
            for other in places:
                self._verbatim[window].setdefault(self._first_words(other), []).append(other)
        verbatim = self._verbatim[window][self._first_words(place)]
        return sorted({*_around(place, places), *_around(place, verbatim)})

    def _first_words(self, place: Place) -> str:
        number, start = place
        return self._files[number].words[start : start + MIN_TOKENS]

    def _matching(self, file: Tokens, span: range, candidates: list[Place], refuted: dict[Place, int]) -> list[Block]:
        start, found = span.start, []
        for number, other_start in candidates:
            if refuted.get((number, other_start - start), 0) < start + MIN_TOKENS or file.starts_definition(start):
                length, is_copy = copied_length(file, span, self._files[number], other_start)
                if is_copy:
                    found.append(Block(self._files[number], other_start, other_start + length))
                else:
                    refuted[number, other_start - start] = start + length
        return found


def _around(place: Place, places: list[Place]) -> list[Place]:
    index = bisect_left(places, place)
    return places[max(index - _NEIGHBOURS, 0) : index + _NEIGHBOURS + 1]
