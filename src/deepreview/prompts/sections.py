"""A prompt is a list of named sections, which share one budget."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from deepreview.prompts.templates import wording
from deepreview.text.strings import fenced

# The characters of one prompt: about 80,000 tokens, which every default reviewer takes whole with room to spare.
DEFAULT_WINDOW = 250_000
MAX_PROMPT_LENGTH = 599_999
MAX_LISTED_NAMES = 500
_BREAK = "\n\n"


class Prompt(NamedTuple):
    text: str
    shared_prefix: int
    # The length of each section, for `--dry-run`. They add up to the length of the text.
    sections: Mapping[str, int] = {}


class PromptSection(NamedTuple):
    name: str
    text: str


class OptionalSection(NamedTuple):
    """Context that can be shortened. `render` is given the characters that it may use, `cap` at most."""

    name: str
    cap: int
    render: Callable[[int], str]


AnySection = PromptSection | OptionalSection


def assemble(shared: Sequence[AnySection], own: Sequence[AnySection], window: int | None) -> Prompt:
    """Required sections are never cut. Optional ones take, in order, from what those leave of the window.

    `shared` is what other tasks have too. It comes first, so that providers' prompt caches apply.
    """
    sections = [*shared, *own]
    required = sum(len(section.text) + len(_BREAK) for section in sections if isinstance(section, PromptSection))
    room = (window or MAX_PROMPT_LENGTH) - required
    texts = []
    lengths: Counter[str] = Counter()
    for section in sections:
        if isinstance(section, PromptSection):
            text = section.text and section.text + _BREAK
        else:
            text = _fitted(section, room, window)
            room -= len(text)
        texts.append(text)
        lengths[section.name] += len(text)
    return Prompt("".join(texts), sum(map(len, texts[: len(shared)])), dict(+lengths))


def _fitted(section: OptionalSection, room: int, window: int | None) -> str:
    cap = section.cap * min(window or DEFAULT_WINDOW, DEFAULT_WINDOW) // DEFAULT_WINDOW
    text = section.render(min(cap, room - len(_BREAK))) if room > 0 else ""
    return text + _BREAK if 0 < len(text) <= room - len(_BREAK) else ""


def listing(lead: str, entries: Sequence[str], room: int | None = None) -> str:
    """A lead, and one entry a line: all of them, or as many as fit in `room` and the number of the rest."""
    lines = [entry if entry.isprintable() else repr(entry) for entry in entries[: room and MAX_LISTED_NAMES]]
    if room is not None:
        left = room - len(paragraphs(lead, fenced(wording("more", number=len(entries))))) - 1
        for position, line in enumerate(lines):
            left -= len(line) + 1
            if left < 0:
                del lines[position:]
                break
    if len(lines) < len(entries):
        lines.append(wording("more", number=len(entries) - len(lines)))
    return paragraphs(lead, fenced("\n".join(lines))) if entries else ""


def paragraphs(*parts: str) -> str:
    """The parts that are not empty, with a blank line between them."""
    return _BREAK.join(filter(None, parts))
