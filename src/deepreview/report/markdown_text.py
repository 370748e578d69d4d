"""Text from a project or a model, as Markdown that means nothing but itself.

It makes no link, image, heading or HTML. Posted on a forge, it notifies nobody, refers to no issue and runs no command.
"""

import re
import textwrap
from collections.abc import Iterable, Sequence

from deepreview.text.strings import fenced, one_line, printable

_CODE_SPAN = re.compile(r"(?<!`)(`[^`|<]+`)(?!`)")
_CODE_BLOCK = re.compile(r"(?ms)^ *```[\w+-]*\n(.*?)^ *``` *$")
# An underscore inside a word is no emphasis, and is left readable.
_SPECIAL = re.compile(r"[\\`*\[\]|~$]|(?<!\w)_|_(?!\w)|^[#+=:/-]|(?<=^\d)[.)]")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
# Forges look for these after they have read the Markdown, so a backslash does not stop them: @name, #1, GitLab's !1,
# &1, %1 and $1, GH-1, and a bare address, which also leaves a mark on the issue that it leads to. Gitea makes images
# of [[a.png]] and :name: in the same way.
_REFERENCE_START = re.compile(
    r"@(?=\S)|[#!&%$](?=\d)|\bGH-(?=\d)|:(?=//)|\bwww(?=\.)|\[(?=\[)|(?<![\w:]):(?=[\w+-]+:)", re.IGNORECASE
)


def inline(text: str) -> str:
    """One line of text. Its own `code` stays code, and nothing else in it has a meaning."""
    pieces = _CODE_SPAN.split(one_line(text))
    pieces[::2] = map(_escaped, pieces[::2])
    return "".join(pieces)


def prose(text: str, label: str = "") -> list[str]:
    """Paragraphs and code blocks, to be joined by blank lines. `label` is our own word, set in bold before them."""
    blocks = []
    for position, piece in enumerate(_CODE_BLOCK.split(printable(text))):
        blocks += [code_block(piece)] if position % 2 else _paragraphs(piece)
    if not label or not blocks:
        return blocks
    if blocks[0].lstrip().startswith("```"):
        return [f"**{label}:**", *blocks]
    return [f"**{label}:** {blocks[0]}", *blocks[1:]]


def code_block(text: str, language: str = "") -> str:
    block = fenced(printable(text), language)
    # Some bots obey "/close" at the start of a line even here. A fence's own indentation is not shown.
    return textwrap.indent(block, " ", lambda _: True) if "\n/" in block else block


def bullets(items: Iterable[str]) -> list[str]:
    """One block, or none for no items. The items are Markdown already."""
    listed = "\n".join(f"- {item}" for item in items)
    return [listed] if listed else []


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """The cells of `rows` are text."""
    lines = [header, ["---"] * len(header)]
    for row in rows:
        lines.append([inline(cell) for cell in row])
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def _escaped(text: str) -> str:
    without_references = _REFERENCE_START.sub("\\g<0>\u200b", text)
    return _SPECIAL.sub(r"\\\g<0>", without_references).translate(_ENTITIES)


def _paragraphs(text: str) -> list[str]:
    paragraphs = re.split(r"\n\s*\n", text.strip())
    return ["  \n".join(map(inline, paragraph.split("\n"))) for paragraph in paragraphs if paragraph]
