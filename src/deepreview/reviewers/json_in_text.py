"""Finds the JSON object in whatever a reviewer wrote. When in doubt there is none: nothing is repaired."""

import json
import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from deepreview.reviewers.protocol import ReviewerError
from deepreview.text.strings import one_line

_MAX_FALSE_STARTS = 200
# An object's start, which may be cut off itself; or the edge of a model's thinking.
_LANDMARK = re.compile(r'\{\s*(?:"[\w -]*"\s*:|"?\w*"?\s*\Z)|</?think>', re.IGNORECASE)
_THINKING_ENDS = re.compile("</think>", re.IGNORECASE)


def last_object_with(text: str, key: str) -> dict[str, Any]:
    """The last whole object that has `key`, in a code fence, in prose or after a `<think>` block.

    The keys of every object in it are in lower case. Raises ReviewerError: "unreadable" if there is no such object,
    "failed" if the reviewer says that it did not review.
    """
    answer, answer_end = None, 0
    for found, end in _objects(text, key):
        if found is None or key in found or found.get("reviewed") is False:
            answer, answer_end = found, end
    # An earlier, whole object must not be taken for a later one that is broken.
    if re.search(rf"""["']{re.escape(key)}["']\s*:\s*(\[|\{{|\Z)""", text[answer_end:], re.IGNORECASE):
        raise unreadable(f"its last object with `{key}` is not valid JSON, or is nested in another")
    if answer is None:
        raise unreadable(f"it holds no JSON object with `{key}`" if text.strip() else "it is empty")
    if answer.get("reviewed") is not None and str(answer["reviewed"]).lower() != "true":
        reason = one_line(str(answer.get("reason") or ""), 300) or "it gave no reason"
        raise ReviewerError("failed", f"The reviewer said that it did not review: {reason}")
    return answer


def unreadable(cause: str) -> ReviewerError:
    return ReviewerError("unreadable", f"The answer could not be read: {cause}.")


def _objects(text: str, key: str) -> Iterator[tuple[dict[str, Any] | None, int]]:
    """Each whole JSON object outside a model's thinking, and where it ends. None says that all so far was thinking."""
    decoder = json.JSONDecoder(strict=False, object_pairs_hook=partial(_object, key))
    position = false_starts = 0
    while mark := _LANDMARK.search(text, position):
        if mark[0].startswith("<"):
            if not (end := _THINKING_ENDS.search(text, mark.start())):
                raise unreadable("it was cut off while the model was still thinking")
            position = end.end()
            yield None, position
            continue
        try:
            found, position = decoder.raw_decode(text, mark.start())
        except json.JSONDecodeError as error:
            if error.msg.startswith("Unterminated") or re.fullmatch(r"[\w.+-]*", text[error.pos :].strip()):
                raise unreadable("its JSON is cut off") from None
            position, false_starts = max(error.pos, mark.start() + 1), false_starts + 1
            if false_starts > _MAX_FALSE_STARTS:
                raise unreadable("it is mostly broken JSON") from None
        except (ValueError, RecursionError):
            raise unreadable("its JSON is too deep, or holds a number that is too long") from None
        else:
            yield found, position


def _object(key: str, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if sum(name.lower() == key for name, _ in pairs) > 1:
        raise unreadable(f"it gives `{key}` twice in one object")
    return {name.lower(): value for name, value in pairs}
