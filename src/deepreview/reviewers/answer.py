"""Reads the answer out of whatever a reviewer wrote. When in doubt there is no answer: nothing is repaired."""

import json
import re
from collections.abc import Iterable
from typing import Any, TypeVar, get_args

from deepreview.base.answers import (
    CATEGORIES,
    REVIEW_CRITERIA,
    Answer,
    Claim,
    CriterionAnswer,
    CriterionStatus,
    Resolution,
    Severity,
)
from deepreview.base.text import one_line
from deepreview.reviewers.protocol import ReviewerError

Choice = TypeVar("Choice", bound=str)

MAX_FINDINGS = 1000
_MAX_FIELD_LENGTH = 20_000
_MAX_FALSE_STARTS = 200
_OBJECT_START = re.compile(r'\{\s*(?:"|\Z)')
_FINDINGS_KEY = re.compile(r"""["']findings["']\s*:""", re.IGNORECASE)
# Rules written for other tools often ask for their own scale.
_SEVERITIES: dict[str, Severity] = {
    **dict.fromkeys(("critical", "blocker", "high", "error"), "critical"),
    **dict.fromkeys(("warning", "major", "medium"), "warning"),
    **dict.fromkeys(("note", "info", "minor", "low", "nit"), "note"),
}


def parse_answer(text: str) -> Answer:
    """Raises ReviewerError: "unreadable" if there is no whole answer, "failed" if it says that it did not review."""
    answer = _last_answer(_without_thinking(text))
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
        tuple(map(_criterion, _records(answer.get("criteria")))),
        tuple(Resolution(_text(item, "id").strip(), _text(item, "why")) for item in _records(answer.get("resolved"))),
    )


def _unreadable(cause: str) -> ReviewerError:
    return ReviewerError("unreadable", f"The answer could not be read: {cause}.")


def _without_thinking(text: str) -> str:
    """A draft inside a leading `<think>` block is no answer, even when nothing follows it."""
    if not text.lstrip().lower().startswith("<think>"):
        return text
    end = re.search("</think>", text, re.IGNORECASE)
    if not end:
        raise _unreadable("it was cut off while the model was still thinking")
    return text[end.end() :]


def _last_answer(text: str) -> dict[str, Any]:
    decoder = json.JSONDecoder(strict=False, object_pairs_hook=_object)
    answer, answer_end, position, false_starts = None, 0, 0, 0
    while start := _OBJECT_START.search(text, position):
        try:
            found, position = decoder.raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            if error.msg.startswith("Unterminated") or not text[error.pos :].strip():
                raise _unreadable("its JSON is cut off") from None
            position, false_starts = max(error.pos, start.start() + 1), false_starts + 1
            if false_starts > _MAX_FALSE_STARTS:
                raise _unreadable("it is mostly broken JSON") from None
        except (ValueError, RecursionError):
            raise _unreadable("its JSON is too deep, or holds a number that is too long") from None
        else:
            if "findings" in found or found.get("reviewed") is False:
                answer, answer_end = found, position
    # An earlier, whole object must not stand in for a later one that is broken.
    if _FINDINGS_KEY.search(text, answer_end):
        raise _unreadable("its last object with `findings` is not valid JSON, or is nested in another")
    if answer is None:
        raise _unreadable("it holds no JSON object with `findings`" if text.strip() else "it is empty")
    return dict(answer)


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


def _criterion(item: dict[str, Any]) -> CriterionAnswer:
    status = _named(_text(item, "status"), get_args(CriterionStatus))
    if status is None:
        raise _unreadable("a criterion's `status` is not PASS, FAIL, PARTIAL or SKIP")
    return CriterionAnswer(_text(item, "slice").strip(), _text(item, "id").strip(), status, _text(item, "evidence"))
