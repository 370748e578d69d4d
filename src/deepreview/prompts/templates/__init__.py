"""All of our own words in a prompt: a Markdown file for each long piece, and `phrases.md` for the short ones."""

import re
from functools import cache
from pathlib import Path

from deepreview.text.encoding import digest

# Raise this when the code that lays prompts out changes what a reviewer is asked.
_LAYOUT_VERSION = 2
_FOLDER = Path(__file__).parent


def wording(name: str, /, **values: object) -> str:
    """A template, with `values` in place of its `{fields}`. A value is never searched for fields itself."""
    text = _phrases().get(name) or _read(name)
    return text.format_map(values) if values else text


@cache
def prompt_version() -> str:
    """Changes with any of the wording, so that no cached answer outlives the question."""
    return digest(_LAYOUT_VERSION, [_read(file.stem) for file in sorted(_FOLDER.glob("*.md"))])[:12]


@cache
def _read(name: str) -> str:
    return (_FOLDER / f"{name}.md").read_text(encoding="utf-8").strip()


@cache
def _phrases() -> dict[str, str]:
    _, *pieces = re.split(r"\s*^<!-- (\w+) -->\n", _read("phrases"), flags=re.MULTILINE)
    return dict(zip(pieces[::2], pieces[1::2], strict=True))
