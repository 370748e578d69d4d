"""Which unchanged lines `general` is shown around an edit: its definition, or a window where that is long."""

import re
import sys
from collections.abc import Iterator, Sequence
from itertools import pairwise

from deepreview.code.languages import language_of
from deepreview.code.outline import Definition, Outline
from deepreview.model.change import FileChange
from deepreview.model.task import Row
from deepreview.prompts.material import clipped, rows_with
from deepreview.text.diff import Edit

LONGEST_DEFINITION = 80
# Lines on each side of an edit: in a longer definition or code with no outline, in other text, and at the least.
CODE_WINDOW = 12
TEXT_WINDOW = 5
LEAST_WINDOW = 3
_LONGEST_SIGNATURE = 8
_SMALLEST_GAP = 3
_FARTHEST_OPENER = 500
# No comment, no preprocessor line, no label, and no line that only ends what an earlier one began.
_STATEMENT = re.compile(r"\s+(?:\} *)?[\w$]")
_LATER_BRANCH = re.compile(r"\s*(?:\} *)?(?:else|elif|except|catch|finally)\b")


def rows_around_edits(file: FileChange, outline: Outline | None) -> list[Row]:
    """`outline` is of the new version."""
    wanted: set[int] = set()
    for edit in file.edits:
        if outline is None:
            wanted.update(_window(edit, CODE_WINDOW if language_of(file.path) else TEXT_WINDOW))
            continue
        wanted.update(_window(edit, LEAST_WINDOW))
        for line in edges(file, edit):
            around = outline.around(line)
            wanted.update(_within_definition(edit, around))
            wanted.update(_block_openers(file.new_lines, line, around))
    for before, after in pairwise(sorted(wanted)):
        if after - before <= _SMALLEST_GAP:
            wanted.update(range(before, after))
    return [clipped(row) for row in rows_with(file, wanted)]


def edges(file: FileChange, edit: Edit) -> set[int]:
    """The lines of the new version at which an edit starts and ends."""
    if edit.new_end > edit.new_start:
        return {edit.new_start + 1, edit.new_end}
    # Lines that were only removed belong with the line above them, unless they stood at the margin.
    removed = next((line for line in file.old_lines[edit.old_start : edit.old_end] if line.strip()), "")
    return {edit.new_start} if removed[:1].isspace() else set()


def signature(definition: Definition) -> range:
    return range(definition.line, min(definition.signature_end + 1, definition.line + _LONGEST_SIGNATURE))


def _within_definition(edit: Edit, around: list[Definition]) -> Iterator[int]:
    # A method is shown without the rest of its class.
    functions = [definition for definition in around if definition.kind == "function"]
    whole = next((one for one in functions or around if one.length <= LONGEST_DEFINITION), None)
    if whole:
        yield from range(whole.start, whole.end + 1)
    outermost = next(iter(functions or around), None)
    if outermost and outermost is not whole:
        yield from (line for line in _window(edit, CODE_WINDOW) if outermost.start <= line <= outermost.end)
    for definition in around:
        yield from signature(definition) if definition.kind == "function" else [definition.line]


def _block_openers(lines: Sequence[str], line: int, around: list[Definition]) -> Iterator[int]:
    """The loops, conditions and `try`s that a line stands in, told by their indent. A window alone would hide them."""
    if not around:
        return
    indent = _indent(lines[line - 1]) if lines[line - 1].strip() else sys.maxsize
    for number in range(line - 1, max(around[0].line, line - _FARTHEST_OPENER), -1):
        text = lines[number - 1]
        if _indent(text) < indent and _STATEMENT.match(text):
            yield number
            # An `else` means nothing without the `if` at the same indent.
            indent = _indent(text) + bool(_LATER_BRANCH.match(text))


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _window(edit: Edit, lines: int) -> range:
    return range(edit.new_start + 1 - lines, edit.new_end + 1 + lines)
