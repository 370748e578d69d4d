"""Blanks the parts of a large source file that nobody asks about, so that the parser has a fraction to read."""

import re
from bisect import bisect_left
from collections.abc import Collection, Sequence

# A shorter text is parsed as it is.
_WORTH_PRUNING = 4_000
# The top level of the file, and the members of a large class.
_LEVELS = 2
_IMPORT = re.compile(r"^[ \t]*(?:import|from|use|pub use|mod|package|export [*{]|# *include)|require\(", re.MULTILINE)
_PAIRS = (("{", "}"), ("(", ")"), ("[", "]"), ("/*", "*/"), ("#if", "#endif"), ("<script", "</script"))
_QUOTES = ('"""', "'''", "`")


def pruned(text: str, words: Collection[str], lines: Sequence[int]) -> str:
    """Keeps the imports, and each block with one of the words or of the lines, which are in order. No line moves."""
    # What is imported under another name is used under that name.
    if any(f"{word} as " in text for word in words):
        return text
    return _pruned(text, 1, "", _LEVELS, words, lines)


def _pruned(text: str, first: int, indent: str, levels: int, words: Collection[str], lines: Sequence[int]) -> str:
    """A block starts after a blank line, at the given indent."""
    if len(text) < _WORTH_PRUNING or not levels:
        return text
    blocks = re.split(rf"(?<=\n\n)(?={indent}[^\s)\]}}])", text)
    kept = []
    for position, block in enumerate(blocks):
        length = block.count("\n")
        # The first and the last block say where the definition around them starts and ends.
        is_edge = position in (0, len(blocks) - 1)
        has_line = bisect_left(lines, first - 1) < bisect_left(lines, first + length + 1)
        if is_edge or has_line or any(word in block for word in words) or not _can_go(block):
            inner = re.search(rf"\n({indent}[ \t]+)[^\s*]", block)
            kept.append(_pruned(block, first, inner[1], levels - 1, words, lines) if inner else block)
        else:
            kept.append("\n" * length)
        first += length
    return "".join(kept)


def _can_go(block: str) -> bool:
    """Whether it is no import, and closes all that it opens, so that the code after it reads the same without it."""
    is_closed = all(block.count(opening) == block.count(closing) for opening, closing in _PAIRS)
    return is_closed and all(block.count(quote) % 2 == 0 for quote in _QUOTES) and not _IMPORT.search(block)
