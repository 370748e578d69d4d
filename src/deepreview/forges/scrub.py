"""Edits every text in a value before it is posted."""

import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

from msgspec import Struct
from msgspec.structs import asdict, replace

from deepreview.model.results import Result

T = TypeVar("T")

HIDDEN = "[hidden]"
# More than any excerpt's marked lines, which a dismissal needs whole.
_LONGEST_STORED_TEXT = 5000


def private_texts(result: Result, secrets: Sequence[str]) -> dict[str, str]:
    """Each text that must not be posted, with what stands in its place. A command line may hold a key."""
    names = dict.fromkeys(reviewer.name for reviewer in result.reviewers if reviewer.name.startswith("command:"))
    texts = {}
    for number, name in enumerate(names, 1):
        program = os.path.basename(name.removeprefix("command:").strip().partition(" ")[0]).strip("'\"")
        texts[name] = f"command:{program}" if len(names) == 1 else f"command:{program} ({number})"
    return dict(sorted(texts.items(), key=lambda entry: -len(entry[0]))) | dict.fromkeys(secrets, HIDDEN)


def without(value: T, private: Mapping[str, str]) -> T:
    def hide(text: str) -> str:
        for secret, shown in private.items():
            text = text.replace(secret, shown)
        return text

    edited: T = _each_text(value, hide)
    return edited


def clipped(value: T) -> T:
    edited: T = _each_text(value, lambda text: text[:_LONGEST_STORED_TEXT])
    return edited


def _each_text(value: Any, edit: Callable[[str], str]) -> Any:
    if isinstance(value, str):
        return edit(value)
    if isinstance(value, tuple):
        return tuple(_each_text(item, edit) for item in value)
    if isinstance(value, dict):
        return {key: _each_text(item, edit) for key, item in value.items()}
    if isinstance(value, Struct):
        return replace(value, **_each_text(asdict(value), edit))
    return value
