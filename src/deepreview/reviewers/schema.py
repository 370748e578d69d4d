"""JSON Schemas in the strict form that every back end accepts: all properties required, and no others."""

from typing import Any, get_args

from deepreview.model.answers import CATEGORIES, REVIEW_CRITERIA, SEVERITIES, CriterionStatus

TEXT = {"type": "string"}


def record(**properties: object) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def list_of(items: dict[str, Any]) -> dict[str, Any]:
    return {"type": "array", "items": items}


def one_of(choices: tuple[str, ...]) -> dict[str, Any]:
    return {"type": "string", "enum": list(choices)}


def or_null(schema: dict[str, Any]) -> dict[str, Any]:
    # LM Studio's MLX engine refuses a list of types.
    return {"anyOf": [schema, {"type": "null"}]}


# Each item of a list ends with a short field: after a long text, Anthropic's models may close the list early.
_FINDING = record(
    path=or_null(TEXT),
    line=or_null({"type": "integer"}),
    quote=or_null(TEXT),
    title=TEXT,
    detail=TEXT,
    fix=TEXT,
    replacement=or_null(TEXT),
    criterion=one_of(REVIEW_CRITERIA),
    category=or_null(one_of(CATEGORIES)),
    severity=one_of(SEVERITIES),
)
ANSWER_SCHEMA = record(
    reviewed={"type": "boolean"},
    reason=or_null(TEXT),
    findings=list_of(_FINDING),
    criteria=list_of(record(slice=TEXT, id=TEXT, evidence=TEXT, status=one_of(get_args(CriterionStatus)))),
    resolved=list_of(record(why=TEXT, id=TEXT)),
)
