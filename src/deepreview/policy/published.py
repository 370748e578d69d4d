"""JSON Schemas of the files that users write, made from the shapes that load them.

They are as forgiving as `shapes.decode`, so that an editor does not mark what the loader accepts.
"""

import inspect
import types
import typing
from collections.abc import Iterable
from typing import Annotated, Any, Literal, get_args, get_origin

import msgspec

from deepreview.policy.architecture import ArchitectureFile
from deepreview.policy.config import ConfigFile
from deepreview.policy.contracts import ContractFile
from deepreview.policy.deepreview_file import RuleDefinition
from deepreview.policy.dismissals import DismissalsFile
from deepreview.policy.fitness import FitnessFile
from deepreview.policy.jobs_file import JobFile
from deepreview.policy.schemas_file import SchemaFile

JsonObject = dict[str, Any]

# For each name: the file that it describes, its shape, and whether the file may be empty.
FILES: dict[str, tuple[str, Any, bool]] = {
    "deepreview": (".deepreview", dict[str, RuleDefinition], True),
    "deepschema": ("deepschema.yml and .deepschema.<file>.yml", SchemaFile, True),
    "job": ("job.yml", JobFile, False),
    "config": (".deep-review/config.yaml", ConfigFile, True),
    "contract": (".deep-review/contracts/*.yaml", ContractFile, False),
    "dismissed": (".deep-review/dismissed.yaml", DismissalsFile, True),
    "rules": (".deep-review/rules.yaml", ArchitectureFile, True),
    "fitness": (".deep-review/fitness.json", FitnessFile, False),
}

_NULL = {"type": "null"}
_SCALARS: dict[type, JsonObject] = {
    # YAML reads `1.0` and `no` as a number and a switch. Where text is wanted, we take them as typed.
    str: {"type": ["string", "number", "boolean"]},
    int: {"type": ["integer", "string"], "pattern": r"^\s*[-+]?[0-9_]+\s*$"},
    float: {"type": ["number", "string"], "pattern": r"^\s*[-+]?[0-9_.]+([eE][-+]?[0-9]+)?\s*$"},
}
_KEYWORDS = {
    "description": "description",
    "examples": "examples",
    "ge": "minimum",
    "gt": "exclusiveMinimum",
    "le": "maximum",
    "min_length": "minLength",
}


def published_schema(name: str) -> JsonObject:
    title, shape, may_be_empty = FILES[name]
    body = _schema(shape) | ({} if may_be_empty else {"type": "object"})
    # Draft 7 is the newest that every editor supports in full.
    return {"$schema": "http://json-schema.org/draft-07/schema#", "title": title, **body}


def _schema(shape: Any) -> JsonObject:
    origin, arguments = get_origin(shape), get_args(shape)
    if shape is Any:
        return {}
    if origin is Annotated:
        stated = {keyword: getattr(arguments[1], name) for name, keyword in _KEYWORDS.items()}
        return _schema(arguments[0]) | {keyword: value for keyword, value in stated.items() if value is not None}
    if origin in (typing.Union, types.UnionType):
        return _any_of(*(_NULL if member is type(None) else _schema(member) for member in arguments))
    if origin in (list, tuple):
        return _any_of({"type": "array", "items": _schema(arguments[0])}, _schema(arguments[0]), _NULL)
    if origin is dict:
        return {"type": ["object", "null"], "additionalProperties": _schema(arguments[1])}
    if origin is Literal:
        return _any_of({"enum": list(arguments)}, _spellings(map(str, arguments)))
    if shape is bool:
        return _any_of({"type": "boolean"}, _spellings(("true", "false", "yes", "no", "on", "off")))
    return _SCALARS.get(shape) or _struct(shape)


def _any_of(*members: JsonObject) -> JsonObject:
    flat = [inner for member in members for inner in (member["anyOf"] if list(member) == ["anyOf"] else [member])]
    return {"anyOf": [member for position, member in enumerate(flat) if member not in flat[:position]]}


def _spellings(words: Iterable[str]) -> JsonObject:
    """The words in any letter case. JSON Schema's patterns have no flag for that."""
    spelled = ("".join(f"[{c.lower()}{c.upper()}]" if c.isalpha() else c for c in word) for word in words)
    return {"type": "string", "pattern": f"^({'|'.join(spelled)})$"}


def _struct(shape: type[msgspec.Struct]) -> JsonObject:
    fields = msgspec.structs.fields(shape)
    required = [field.encode_name for field in fields if field.required]
    schema: JsonObject = {"description": inspect.cleandoc(shape.__doc__)} if shape.__doc__ else {}
    schema["type"] = "object" if required else ["object", "null"]
    schema["properties"] = {field.encode_name: _field(field) for field in fields}
    if required:
        schema["required"] = required
    if shape.__struct_config__.forbid_unknown_fields:
        schema["additionalProperties"] = False
    return schema


def _field(field: msgspec.structs.FieldInfo) -> JsonObject:
    schema = _schema(field.type)
    if field.required or not schema:
        return schema
    if "anyOf" in schema:
        schema = schema | _any_of(*schema["anyOf"], _NULL)
    elif "null" not in schema["type"]:
        kinds = schema["type"]
        schema = schema | {"type": [*([kinds] if isinstance(kinds, str) else kinds), "null"]}
    if field.default and isinstance(field.default, str | int | float):
        schema = schema | {"default": field.default}
    return schema
