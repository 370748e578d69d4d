"""Reads the answer out of whatever a reviewer wrote. When in doubt there is no answer: nothing is repaired."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any, TypeVar, get_args

from deepreview.model.answers import (
    CATEGORIES,
    REVIEW_CRITERIA,
    Answer,
    Claim,
    CriterionAnswer,
    CriterionStatus,
    Resolution,
    Severity,
)
from deepreview.reviewers.protocol import ReviewerError
from deepreview.text.strings import one_line

Choice = TypeVar("Choice", bound=str)

MAX_FINDINGS = 1000
_MAX_FIELD_LENGTH = 20_000
_MAX_FALSE_STARTS = 200
# An object's start, which may be cut off itself; or the edge of a model's thinking.
_LANDMARK = re.compile(r'\{\s*(?:"[\w -]*"\s*:|"?\w*"?\s*\Z)|</?think>', re.IGNORECASE)
_THINKING_ENDS = re.compile("</think>", re.IGNORECASE)
_FINDINGS_KEY = re.compile(r"""["']findings["']\s*:\s*(\[|\Z)""", re.IGNORECASE)
# Rules written for other tools often ask for their own scale.
_SEVERITIES: dict[str, Severity] = {
    **dict.fromkeys(("critical", "blocker", "high", "error"), "critical"),
    **dict.fromkeys(("warning", "major", "medium"), "warning"),
    **dict.fromkeys(("note", "info", "minor", "low", "nit"), "note"),
}
_STATUSES: dict[str, CriterionStatus] = {
    **{status: status for status in get_args(CriterionStatus)},
    **{"PASSED": "PASS", "FAILED": "FAIL", "SKIPPED": "SKIP"},
}


def parse_answer(text: str) -> Answer:
    """Raises ReviewerError: "unreadable" if there is no whole answer, "failed" if it says that it did not review."""
    answer = _last_answer(text)
    if answer.get("reviewed") is not None and str(answer["reviewed"]).lower() != "true":
        reason = one_line(_text(answer, "reason"), 300) or "it gave no reason"
        raise ReviewerError("failed", f"The reviewer said that it did not review: {reason}")
    findings = answer.get("findings")
    if not isinstance(findings, list):
        raise _unreadable("its `findings` is not a list")
    if len(findings) > MAX_FINDINGS:
        raise _unreadable(f"it has more than {MAX_FINDINGS} findings")
    return Answer(
        tuple(map(_claim, findings)),
        tuple(filter(None, map(_criterion, _records(answer.get("criteria"))))),
        tuple(
            Resolution(_text(item, "id").strip().lower(), _text(item, "why"))
            for item in _records(answer.get("resolved"))
        ),
        lists_resolved="resolved" in answer,
    )


def _unreadable(cause: str) -> ReviewerError:
    return ReviewerError("unreadable", f"The answer could not be read: {cause}.")


def _objects(text: str) -> Iterator[tuple[dict[str, Any] | None, int]]:
    """Each whole JSON object outside a model's thinking, and where it ends. None says that all so far was thinking."""
    decoder = json.JSONDecoder(strict=False, object_pairs_hook=_object)
    position = false_starts = 0
    while mark := _LANDMARK.search(text, position):
        if mark[0].startswith("<"):
            if not (end := _THINKING_ENDS.search(text, mark.start())):
                raise _unreadable("it was cut off while the model was still thinking")
            position = end.end()
            yield None, position
            continue
        try:
            found, position = decoder.raw_decode(text, mark.start())
        except json.JSONDecodeError as error:
            if error.msg.startswith("Unterminated") or re.fullmatch(r"[\w.+-]*", text[error.pos :].strip()):
                raise _unreadable("its JSON is cut off") from None
            position, false_starts = max(error.pos, mark.start() + 1), false_starts + 1
            if false_starts > _MAX_FALSE_STARTS:
                raise _unreadable("it is mostly broken JSON") from None
        except (ValueError, RecursionError):
            raise _unreadable("its JSON is too deep, or holds a number that is too long") from None
        else:
            yield found, position


def _last_answer(text: str) -> dict[str, Any]:
    answer, answer_end = None, 0
    for found, end in _objects(text):
        if found is None or "findings" in found or found.get("reviewed") is False:
            answer, answer_end = found, end
    # An earlier, whole object must not stand in for a later one that is broken.
    if _FINDINGS_KEY.search(text, answer_end):
        raise _unreadable("its last object with `findings` is not valid JSON, or is nested in another")
    if answer is None:
        raise _unreadable("it holds no JSON object with `findings`" if text.strip() else "it is empty")
    return answer


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = {key.lower(): value for key, value in pairs}
    if sum(key.lower() == "findings" for key, _ in pairs) > 1:
        raise _unreadable("it gives `findings` twice in one object")
    return found


def _records(value: object) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _text(record: dict[str, Any], key: str) -> str:
    value = record.get(key)
    if isinstance(value, list):
        value = "\n".join(map(str, value))
    return "" if value is None else str(value)[:_MAX_FIELD_LENGTH].encode(errors="replace").decode()


def _named(word: str, choices: Iterable[Choice]) -> Choice | None:
    wanted = re.sub(r"[\s_]+", "-", word.strip().lower())
    return next((choice for choice in choices if wanted.startswith(choice.lower())), None)


def _claim(item: object) -> Claim:
    if not isinstance(item, dict):
        raise _unreadable("a finding is not an object")
    severity = _SEVERITIES.get(_text(item, "severity").strip().lower())
    if severity is None or not _text(item, "title").strip():
        raise _unreadable("a finding needs a `title`, and a `severity` of critical, warning or note")
    line = re.match(r"\D{0,8}(\d{1,9})", _text(item, "line"))
    quote = _text(item, "quote")
    return Claim(
        severity=severity,
        title=_text(item, "title"),
        path=_text(item, "path").strip() or None,
        line=(int(line[1]) or None) if line else None,
        quote=quote if quote.strip() else None,
        detail=_text(item, "detail"),
        fix=_text(item, "fix"),
        criterion=_named(_text(item, "criterion"), REVIEW_CRITERIA),
        category=_named(_text(item, "category"), CATEGORIES),
    )


def _criterion(item: dict[str, Any]) -> CriterionAnswer | None:
    """One with no clear status is left out, and so counts as unanswered."""
    status = _STATUSES.get(_text(item, "status").strip().upper())
    if status is None:
        return None
    return CriterionAnswer(_text(item, "slice").strip(), _text(item, "id").strip(), status, _text(item, "evidence"))
