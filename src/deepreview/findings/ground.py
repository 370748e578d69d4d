"""Looks a claim's quote up in the code. The line comes from the look-up, not from the reviewer."""

import json
import posixpath
import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import accumulate, islice, product
from operator import itemgetter

from msgspec.structs import replace

from deepreview.model.answers import Claim
from deepreview.model.change import FileChange
from deepreview.text.notebook import is_notebook
from deepreview.text.strings import squeeze

# First and last line, counting from 1.
Span = tuple[int, int]

_first_line = itemgetter(0)

_MAX_PLACES = 10_000
_MAX_ELIDED_LINES = 200
_REMOVED_HANDICAP = 30
_LINE_NUMBER = re.compile(r"^\s*(?:L?\d*\s*[|│→]|L?\d+(?::|\t| +|$))")
_GAP = "\0"
_DOTS = r"(?:\.\.\.|…)"
# A line that stands for code left out: dots, alone or in a comment or brackets, perhaps with a few words.
_GAP_LINE = re.compile(
    rf"{_DOTS}(?: [\w ()]*{_DOTS}?)?|(?:#|//|--|\{{?/\*|<!--|[\[(<]) *{_DOTS}.*|(?:#|//)[\w ]*{_DOTS}"
)
_GAP_IN_LINE = re.compile(rf"/\*\s*{_DOTS}\s*\*/|\[{_DOTS}\]|(?:(?:#|//)\s*)?{_DOTS}")
_JSON_STRING = re.compile(r'\s*("(?:[^"\\]|\\.)*"),?\s*')


class _Code:
    """Lines with their white space taken out, searchable as one text."""

    def __init__(self, lines: Sequence[str]) -> None:
        squeezed = list(map(squeeze, lines))
        self._text = "".join(squeezed)
        self._ends = list(accumulate(map(len, squeezed)))

    def places(self, fragments: Sequence[str]) -> Iterator[Span]:
        """Where the fragments occur in order, with whatever was left out between them."""
        # Where each was last found. That holds for later starts too, so no stretch is searched twice.
        found = [-1] * len(fragments)
        while True:
            end = found[0] + 1
            for position, fragment in enumerate(fragments):
                if found[position] < end:
                    found[position] = self._text.find(fragment, end)
                if found[position] < 0:
                    return
                end = found[position] + len(fragment)
            first, last = (bisect_right(self._ends, offset) + 1 for offset in (found[0], end - 1))
            if len(fragments) == 1 or last - first <= _MAX_ELIDED_LINES:
                yield first, last


class _Places:
    """Where one quote occurs on one side of a file, in order."""

    def __init__(self, spans: list[Span], file: FileChange) -> None:
        self._spans = spans
        self._file = file

    def near(self, line: int | None) -> list[Span]:
        """The only ones that can be the nearest to a line."""
        if not line:
            return self._first_written
        after = bisect_right(self._spans, line, key=_first_line)
        before = bisect_left(self._spans, self._spans[after - 1][0], key=_first_line) if after else 0
        return [self._spans[at] for at in (before, after - 1, after) if 0 <= at < len(self._spans)]

    @cached_property
    def _first_written(self) -> list[Span]:
        written = [span for span in self._spans if span[0] in self._file.added_lines]
        return (written or self._spans)[:1]


class QuoteLocator:
    """The code that claims are checked against. `look_up` gives any file of the project by its path."""

    def __init__(self, look_up: Callable[[str], FileChange | None], root: str) -> None:
        self._look_up, self._root = look_up, root
        self._files: dict[str, FileChange | None] = {}
        self._code: dict[tuple[str, bool], _Code] = {}
        self._found: dict[tuple[str, bool, tuple[str, ...]], _Places] = {}

    def file(self, path: str | None) -> FileChange | None:
        if path and path not in self._files:
            self._files[path] = self._look_up(path)
        return self._files[path] if path else None

    def ground(self, claim: Claim, shown: Sequence[FileChange]) -> Claim:
        """`shown` are the files of the claim's task."""
        file = self._cited(claim.path, shown) if claim.path else None
        # Once grounded, a claim is about present lines or about removed ones for good.
        sides = (claim.removed,) if claim.grounded else (False, True)
        claim = replace(claim, path=file.path if file else claim.path, grounded=None, end_line=None, removed=False)
        if claim.quote is None:
            in_range = file and claim.line and claim.line <= len(file.new_lines or file.old_lines)
            return replace(claim, line=claim.line if in_range else None)
        if claim.path and file is None:
            return replace(claim, grounded=False)
        candidates = [file] if file else shown
        for fragments in _readings(claim.quote, of_notebook=any(is_notebook(each.path) for each in candidates)):
            places = []
            for candidate, side in product(candidates, sides):
                places += [
                    (candidate, side, span) for span in self._places(candidate, side, fragments).near(claim.line)
                ]
            if places:
                found, removed, (first, last) = min(places, key=lambda place: _distance(claim, *place))
                return replace(claim, path=found.path, line=first, end_line=last, removed=removed, grounded=True)
        return replace(claim, grounded=False)

    def _places(self, file: FileChange, removed: bool, fragments: tuple[str, ...]) -> _Places:
        key = (file.path, removed, fragments)
        if key not in self._found:
            self._found[key] = _Places(self._search(file, removed, fragments), file)
        return self._found[key]

    def _search(self, file: FileChange, removed: bool, fragments: Sequence[str]) -> list[Span]:
        if not removed and file.new and file.new.kind == "symlink":
            return [(1, 1)] if fragments[0] in squeeze(file.new.text) else []
        spans = islice(self._side(file, removed=removed).places(fragments), _MAX_PLACES)
        return [span for span in spans if not removed or _touches_an_edit(file, span)]

    def _side(self, file: FileChange, *, removed: bool) -> _Code:
        if (file.path, removed) not in self._code:
            self._code[file.path, removed] = _Code(file.old_lines if removed else file.new_lines)
        return self._code[file.path, removed]

    def _cited(self, written: str, shown: Sequence[FileChange]) -> FileChange | None:
        """The file that a reviewer means, however it wrote the path."""
        tidy = posixpath.normpath(re.sub(r"(:\d+(-\d+)?)+$", "", written.strip("`'\" ").replace("\\", "/")))
        tidy = tidy.removeprefix(self._root + "/")
        for path in (written, tidy, re.sub("^[ab]/|^/", "", tidy)):
            if file := self.file(path) or next((f for f in shown if f.renamed_from == path), None):
                return file
        ending_so = [file for file in shown if file.path.endswith("/" + tidy)]
        return ending_so[0] if len(ending_so) == 1 else None


def _touches_an_edit(file: FileChange, old_span: Span) -> bool:
    position = bisect_left(file.edits, old_span[0], key=lambda edit: edit.old_end)
    return position < len(file.edits) and file.edits[position].old_start < old_span[1]


def _distance(claim: Claim, file: FileChange, removed: bool, span: Span) -> tuple[int, int, bool]:
    """Orders places: the nearest to the reviewer's line, and of equals, one that the change wrote."""
    line = claim.line or span[0]
    away = max(span[0] - line, line - span[1], 0)
    # Reviewers mostly mean present lines, and count them badly, so a removed one must be marked or much nearer.
    meant_removed = (claim.quote or "").lstrip().startswith("-")
    handicap = 0 if removed == meant_removed else _REMOVED_HANDICAP
    return away + handicap, abs(span[0] - line), span[0] not in file.added_lines


def _readings(quote: str, *, of_notebook: bool) -> Iterator[tuple[str, ...]]:
    """What a quote may stand for, most literal first, each as fragments without white space."""
    written = quote.split("\n")
    versions = [written, *_without_decoration(written)]
    if of_notebook:
        versions += [list(map(_unquoted, version)) for version in versions]
    seen = set()
    # Dots within a line are often code, so they are taken for a gap only when all else has failed.
    for joinings in ((_joined, _with_gap_lines), (_with_any_gaps,)):
        for version, join in product(versions, joinings):
            fragments = tuple(filter(None, squeeze(join(version)).split(_GAP)))
            # Stripping must not leave a scrap, such as a lone bracket, that is found in any file.
            is_literal = version is written and join is _joined
            is_substantial = is_literal or any(character.isalnum() for character in "".join(fragments))
            if fragments and is_substantial and fragments not in seen:
                seen.add(fragments)
                yield fragments


def _without_decoration(written: list[str]) -> Iterator[list[str]]:
    """The lines without a code fence, and then without line numbers and the marks of a diff."""
    lines = [line for line in written if not re.match(r"\s*(```|@@ .* @@)", line)]
    if len(lines) == 1:
        lines = [lines[0].strip().strip("`")]
    for plain in (lines, [_LINE_NUMBER.sub("", line) for line in lines]):
        yield plain
        marks = {line.lstrip()[:1] for line in plain}
        for side, other_side in ("+-", "-+"):
            if side in marks:
                kept = [line for line in plain if not line.lstrip().startswith(other_side)]
                yield [re.sub(r"^\s*[-+]", "", line) for line in kept]
        yield [_LINE_NUMBER.sub("", re.sub(r"^\s*[-+>]", "", line)) for line in plain]


def _unquoted(line: str) -> str:
    """A reviewer that opened a notebook itself quotes each line of a cell as a JSON string."""
    string = _JSON_STRING.fullmatch(line)
    with suppress(ValueError):
        return str(json.loads(string[1] if string else f'"{line}"'))
    return line


def _joined(lines: list[str]) -> str:
    return "".join(lines).replace(_GAP, "\\x00")


def _with_gap_lines(lines: list[str]) -> str:
    text = "".join(_GAP if _GAP_LINE.fullmatch(line.strip()) else line for line in lines)
    return text.rstrip().removesuffix("...").removesuffix("…")


def _with_any_gaps(lines: list[str]) -> str:
    return _GAP_IN_LINE.sub(_GAP, _with_gap_lines(lines))
