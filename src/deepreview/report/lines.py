"""Terminal output is built as styled pieces, and never as markup, so no text can style or move anything."""

import re
import textwrap
from collections.abc import Iterable, Iterator

from deepreview.text.strings import printable, without_log_commands

# A line is its pieces, each with a style's name.
Line = list[tuple[str, str]]

_BAR = ("  │ ", "dim")


def line(*pieces: str | tuple[str, str]) -> Line:
    styled = [(piece, "") if isinstance(piece, str) else piece for piece in pieces]
    return [(printable(text).replace("\n", " "), style) for text, style in styled]


def plain(lines: Iterable[Line]) -> str:
    return without_log_commands("".join(unstyled(pieces) + "\n" for pieces in lines))


def unstyled(pieces: Line) -> str:
    return "".join(text for text, _ in pieces)


def prose_lines(text: str, width: int | None) -> Iterator[Line]:
    """Behind a bar, so that no line of a model's text starts a line of ours. With no `width`, it is not wrapped."""
    without_fences = re.sub(r"(?m) *```[\w+-]*$", "", printable(text))
    for paragraph in without_fences.strip().splitlines():
        rows = textwrap.wrap(paragraph, width - 4, break_on_hyphens=False) if width else []
        for row in rows or [paragraph]:
            yield line(_BAR, row)


def quoted_line(text: str, style: str = "") -> Line:
    return line(_BAR, (text.expandtabs(4), style))


def spaced(blocks: Iterable[Iterable[Line]]) -> Iterator[Line]:
    """Each block that has lines, and a blank line after it."""
    for block in map(list, blocks):
        if block:
            yield from block
            yield []
