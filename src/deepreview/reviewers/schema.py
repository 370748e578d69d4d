"""The JSON Schema of an answer, in the strict form that every back end accepts: all properties required, no others."""

from typing import Any, get_args

from deepreview.model.answers import CATEGORIES, REVIEW_CRITERIA, SEVERITIES, CriterionStatus

_TEXT = {"type": "string"}
_TEXT_OR_NULL = {"type": ["string", "null"]}


def _record(**properties: object) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def _list_of(**properties: object) -> dict[str, Any]:
    return {"type": "array", "items": _record(**properties)}


def _one_of(choices: tuple[str, ...]) -> dict[str, Any]:
    return {"type": "string", "enum": list(choices)}


ANSWER_SCHEMA = _record(
    reviewed={"type": "boolean"},
    reason=_TEXT_OR_NULL,
    findings=_list_of(
        path=_TEXT_OR_NULL,
        line={"type": ["integer", "null"]},
        quote=_TEXT_OR_NULL,
        severity=_one_of(SEVERITIES),
        criterion=_one_of(REVIEW_CRITERIA),
        category={"anyOf": [_one_of(CATEGORIES), {"type": "null"}]},
        title=_TEXT,
        detail=_TEXT,
        fix=_TEXT,
    ),
    criteria=_list_of(slice=_TEXT, id=_TEXT, status=_one_of(get_args(CriterionStatus)), evidence=_TEXT),
    resolved=_list_of(id=_TEXT, why=_TEXT),
)
