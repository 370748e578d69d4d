"""The fixed text of prompts, one Markdown file for each piece."""

from functools import cache
from pathlib import Path

from deepreview.text.encoding import digest

# Raise this when the code that lays prompts out changes what a reviewer is asked.
_LAYOUT_VERSION = 1
_FOLDER = Path(__file__).parent


@cache
def wording(name: str) -> str:
    return (_FOLDER / f"{name}.md").read_text(encoding="utf-8").strip()


@cache
def prompt_version() -> str:
    """Changes with any of the wording, so that no cached answer outlives the question."""
    return digest(_LAYOUT_VERSION, [wording(file.stem) for file in sorted(_FOLDER.glob("*.md"))])[:12]
