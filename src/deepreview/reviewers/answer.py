"""Reads a review's answer. One odd finding loses no other, and is not dropped."""

import json
import re
from collections.abc import Iterable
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
from deepreview.reviewers.json_in_text import last_object_with, unreadable
from deepreview.text.strings import one_line

Choice = TypeVar("Choice", bound=str)

MAX_FINDINGS = 1000
_MAX_FIELD_LENGTH = 20_000
_CUT = f" [cut at {_MAX_FIELD_LENGTH:,} characters; --verbose keeps the whole answer]"
_MAX_MADE_TITLE_LENGTH = 100
# What a model that was not held to the schema may call a finding's text.
_DETAIL_KEYS = ("detail", "details", "description", "message", "explanation")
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
    answer = last_object_with(text, "findings")
    findings = answer.get("findings")
    if not isinstance(findings, list):
        raise unreadable("its `findings` is not a list")
    if len(findings) > MAX_FINDINGS:
        raise unreadable(f"it has more than {MAX_FINDINGS} findings")
    return Answer(
        tuple(map(_claim, findings)),
        tuple(filter(None, map(_criterion, _records(answer.get("criteria"))))),
        tuple(
            Resolution(_text(item, "id").strip().lower(), _text(item, "why"))
            for item in _records(answer.get("resolved"))
        ),
        lists_resolved="resolved" in answer,
    )


def _records(value: object) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _text(record: dict[str, Any], key: str) -> str:
    value = record.get(key)
    if isinstance(value, list):
        value = "\n".join(map(str, value))
    text = "" if value is None else str(value)
    # A quote is looked up, and its start is enough for that.
    if len(text) > _MAX_FIELD_LENGTH:
        text = text[:_MAX_FIELD_LENGTH] + ("" if key == "quote" else _CUT)
    return text.encode(errors="replace").decode()


def _named(word: str, choices: Iterable[Choice]) -> Choice | None:
    wanted = re.sub(r"[\s_]+", "-", word.strip().lower())
    return next((choice for choice in choices if wanted.startswith(choice.lower())), None)


def _claim(written: object) -> Claim:
    item = written if isinstance(written, dict) else {"detail": written}
    detail = next((_text(item, key) for key in _DETAIL_KEYS if _text(item, key).strip()), "")
    line = re.match(r"\D{0,8}(\d{1,9})", _text(item, "line"))
    quote = _text(item, "quote")
    return Claim(
        severity=_SEVERITIES.get(_text(item, "severity").strip().lower(), "warning"),
        title=_title(item, detail),
        path=_text(item, "path").strip() or None,
        line=(int(line[1]) or None) if line else None,
        quote=quote if quote.strip() else None,
        detail=detail,
        fix=_text(item, "fix"),
        replacement=_replacement(item) if quote.strip() else None,
        criterion=_named(_text(item, "criterion"), REVIEW_CRITERIA),
        category=_named(_text(item, "category"), CATEGORIES),
    )


def _title(item: dict[str, Any], detail: str) -> str:
    if _text(item, "title").strip():
        return _text(item, "title")
    words = detail or _text(item, "fix").strip() or f"A finding with no title: {json.dumps(item)}"
    first_sentence = re.split(r"(?<=[.!?])\s|\n", words.strip(), maxsplit=1)[0]
    return one_line(first_sentence, _MAX_MADE_TITLE_LENGTH)


def _replacement(item: dict[str, Any]) -> str | None:
    """Code that someone may apply, so it is taken whole or not at all. A model writes "" for none."""
    code = item.get("replacement")
    if not isinstance(code, str) or not code.strip() or len(code) > _MAX_FIELD_LENGTH:
        return None
    return _text(item, "replacement")


def _criterion(item: dict[str, Any]) -> CriterionAnswer | None:
    """One with no clear status is left out, and so counts as unanswered."""
    status = _STATUSES.get(_text(item, "status").strip().upper())
    if status is None:
        return None
    return CriterionAnswer(_text(item, "slice").strip(), _text(item, "id").strip(), status, _text(item, "evidence"))
