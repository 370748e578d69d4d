"""Fits the summary's lists into one comment."""

from collections.abc import Sequence
from typing import NamedTuple

from deepreview.forges.markers import size
from deepreview.forges.thread_text import folded

# Nobody reads more, so only short lines are added past it.
_COMFORTABLE = 40_000
# For a section's heading, its fold, and the line that counts what was cut.
_SECTION_FRAME = 300


class Item(NamedTuple):
    short: str
    # The same with its link or details, which are added where there is room.
    long: str = ""


class Section(NamedTuple):
    heading: str
    items: Sequence[Item]
    is_folded: bool = False
    # The lowest gets its room first.
    rank: int = 9


def fitted(sections: Sequence[Section], room: int) -> list[str]:
    """The blocks, in the order given. Every short line that fits is in before any long form is."""
    sections = [section for section in sections if section.items]
    by_rank = sorted(range(len(sections)), key=lambda n: sections[n].rank)
    used = _SECTION_FRAME * len(sections)
    lines: list[list[str]] = [[] for _ in sections]
    for n in by_rank:
        for item in sections[n].items:
            if used + size(item.short) + len("- \n") > room:
                break
            lines[n].append(item.short)
            used += size(item.short) + len("- \n")
    for n in by_rank:
        for position, item in enumerate(sections[n].items[: len(lines[n])]):
            more = size(item.long) - size(item.short)
            if item.long and used + more <= min(room, _COMFORTABLE):
                lines[n][position] = item.long
                used += more
    return [_block(section, shown) for section, shown in zip(sections, lines, strict=True)]


def _block(section: Section, lines: Sequence[str]) -> str:
    if cut := len(section.items) - len(lines):
        lines = [*lines, f"*{cut:,} more did not fit here. The job's report has them all.*"]
    listed = "\n".join(f"- {line}" for line in lines)
    if section.is_folded:
        return folded(f"{section.heading} ({len(section.items):,})", [listed])
    return f"**{section.heading}**\n\n{listed}"
