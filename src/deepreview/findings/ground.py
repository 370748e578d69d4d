"""Looks a claim's quote up in the code. The line comes from the look-up, not from the reviewer."""

import posixpath
import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, islice

from msgspec.structs import replace

from deepreview.model.answers import Claim
from deepreview.model.change import FileChange
from deepreview.text.strings import squeeze

# First and last line, counting from 1.
Span = tuple[int, int]

_MAX_PLACES = 10_000
_MAX_ELIDED_LINES = 200
_REMOVED_HANDICAP = 30
_LINE_NUMBER = re.compile(r"^\s*(?:L?\d*\s*[|│→]|L?\d+(?::|\t| +|$))")
_ELISION = re.compile(r"\s*(?:(?:#|//)\s*)?(?:\.\.\.|…)\s*")


class _Code:
    """Lines with their white space taken out, searchable as one text."""

    def __init__(self, lines: Sequence[str]) -> None:
        squeezed = list(map(squeeze, lines))
        self._text = "".join(squeezed)
        self._ends = list(accumulate(map(len, squeezed)))

    def places(self, fragments: Sequence[str]) -> Iterator[Span]:
        """Where the fragments occur in order, with whatever was elided between them."""
        start = self._text.find(fragments[0])
        while start >= 0:
            end = start + len(fragments[0])
            for fragment in fragments[1:]:
                found = self._text.find(fragment, end)
                if found < 0:
                    return
                end = found + len(fragment)
            first, last = (bisect_right(self._ends, offset) + 1 for offset in (start, end - 1))
            if len(fragments) == 1 or last - first <= _MAX_ELIDED_LINES:
                yield first, last
            start = self._text.find(fragments[0], start + 1)


class QuoteLocator:
    """The code that claims are checked against. `look_up` gives any file of the project by its path."""

    def __init__(self, look_up: Callable[[str], FileChange | None], root: str) -> None:
        self._look_up, self._root = look_up, root
        self._files: dict[str, FileChange | None] = {}
        self._code: dict[tuple[str, bool], _Code] = {}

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
        candidates = [file] if file else [] if claim.path else shown
        for fragments in _readings(claim.quote):
            places = [
                (f, side, span) for f in candidates for side in sides for span in self._places(f, side, fragments)
            ]
            if places:
                found, removed, (first, last) = min(places, key=lambda place: _distance(claim, *place))
                return replace(claim, path=found.path, line=first, end_line=last, removed=removed, grounded=True)
        return replace(claim, grounded=False)

    def _places(self, file: FileChange, removed: bool, fragments: Sequence[str]) -> list[Span]:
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


def _readings(quote: str) -> Iterator[list[str]]:
    """What a quote may stand for, most literal first, each as fragments without white space."""
    written = quote.split("\n")
    lines = [line for line in written if not re.match(r"\s*(```|@@ .* @@)", line)]
    if len(lines) == 1:
        lines = [lines[0].strip().strip("`")]
    versions = [written, lines]
    for plain in (lines, [_LINE_NUMBER.sub("", line) for line in lines]):
        versions.append(plain)
        marks = {line.lstrip()[:1] for line in plain}
        for side, other_side in ("+-", "-+"):
            if side in marks:
                kept = [line for line in plain if not line.lstrip().startswith(other_side)]
                versions.append([re.sub(r"^\s*[-+]", "", line) for line in kept])
        versions.append([_LINE_NUMBER.sub("", re.sub(r"^\s*[-+>]", "", line)) for line in plain])
    seen = []
    for version in versions:
        marked = "".join("\0" if _ELISION.fullmatch(line) else line for line in version)
        for text in ("".join(version), re.sub(r"(\.\.\.|…)\s*$", "", marked)):
            fragments = [fragment for fragment in squeeze(text).split("\0") if fragment]
            # Stripping must not leave a scrap, such as a lone bracket, that is found in any file.
            is_substantial = version is written or any(character.isalnum() for character in "".join(fragments))
            if fragments and is_substantial and fragments not in seen:
                seen.append(fragments)
                yield fragments
