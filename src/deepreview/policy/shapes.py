"""Turns YAML values into our typed shapes, forgiving what is unambiguous and naming the line of what is not.

The type says how a scalar is read, so `no` is a name where text is wanted and false where a switch is.
"""

import types
import typing
from functools import cache
from typing import Annotated, Any, Literal, TypeVar, cast, get_args, get_origin

import msgspec
from yaml import MappingNode, ScalarNode, SequenceNode

from deepreview.policy.yaml_file import Value
from deepreview.problems import suggestion
from deepreview.text.globs import GlobError, check_glob

T = TypeVar("T")

Glob = Annotated[str, msgspec.Meta(title="glob")]

_SWITCHES = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


def decode(value: Value, shape: type[T]) -> T:
    """Raises PolicyError. A struct refuses unknown keys if it has `forbid_unknown_fields`."""
    return cast(T, _decode(value, shape))


def _decode(value: Value, shape: Any) -> Any:
    if shape is Any:
        return value.plain()
    if shape in (str, bool, int, float):
        return _scalar(value, shape)
    origin, arguments = get_origin(shape), get_args(shape)
    if origin is Annotated:
        return _constrained(value, shape)
    if origin in (typing.Union, types.UnionType):
        return None if value.empty and type(None) in arguments else _decode(value, _fitting(value, arguments))
    if origin in (list, tuple):
        return origin(_decode(item, arguments[0]) for item in value.items())
    if origin is dict:
        return {name: _decode(item, arguments[1]) for name, item in value.mapping().items()}
    if origin is Literal:
        return _choice(value, {str(choice).lower(): choice for choice in arguments})
    return _struct(value, shape)


def _fitting(value: Value, alternatives: tuple[Any, ...]) -> Any:
    """The member of a union that is written the way this value is."""

    def node_type(shape: Any) -> type:
        base = get_origin(shape) or shape
        if base is Annotated:
            return node_type(get_args(shape)[0])
        if base is dict or (isinstance(base, type) and issubclass(base, msgspec.Struct)):
            return MappingNode
        return SequenceNode if base in (list, tuple) else ScalarNode

    real = [shape for shape in alternatives if shape is not type(None)]
    return next((shape for shape in real if isinstance(value.node, node_type(shape))), real[0])


def _constrained(value: Value, shape: Any) -> Any:
    decoded = _decode(value, get_args(shape)[0])
    try:
        if shape == Glob:
            check_glob(decoded)
        elif isinstance(decoded, int | float | str):
            msgspec.convert(decoded, shape)
    except GlobError as error:
        raise value.error(str(error)) from None
    except msgspec.ValidationError as error:
        raise value.error(f"{value.label} cannot be {decoded!r}. {error}.") from None
    return decoded


def _text(value: Value, wanted: str) -> str:
    if value.empty:
        raise value.error(f"{value.label} has no value; it must be {wanted}.")
    if not isinstance(value.node, ScalarNode):
        found = "a mapping" if isinstance(value.node, MappingNode) else "a list"
        raise value.error(f"{value.label} must be {wanted}, not {found}. Put quotes around text with ': ' or brackets.")
    if value.node.tag.startswith("!"):
        raise value.error(f"YAML reads '{value.node.tag}' as a tag. Put quotes around text that starts with '!'.")
    return str(value.node.value)


def _choice(value: Value, choices: dict[str, Any]) -> Any:
    word = _text(value, f"one of {', '.join(choices)}")
    if word.strip().lower() not in choices:
        raise value.error(f"{value.label} cannot be '{word}'. {suggestion(word, choices)}")
    return choices[word.strip().lower()]


def _scalar(value: Value, shape: type) -> Any:
    if shape is bool:
        return _choice(value, _SWITCHES)
    wanted = {str: "text", int: "a whole number", float: "a number"}[shape]
    text = _text(value, wanted)
    try:
        return shape(text)
    except ValueError:
        raise value.error(f"{value.label} must be {wanted}, not '{text}'.") from None


@cache
def _fields(shape: type[msgspec.Struct]) -> dict[str, msgspec.structs.FieldInfo]:
    return {field.encode_name: field for field in msgspec.structs.fields(shape)}


def _struct(value: Value, shape: type[msgspec.Struct]) -> msgspec.Struct:
    fields, given = _fields(shape), value.mapping()
    decoded = {}
    for name, item in given.items():
        if field := fields.get(name):
            if field.required or not item.empty:
                decoded[field.name] = _decode(item, field.type)
        elif shape.__struct_config__.forbid_unknown_fields:
            raise item.error(f"Unknown key '{name}'. {suggestion(name, fields)}")
    for name, field in fields.items():
        if field.required and name not in given:
            raise value.error(f"{value.label} needs the key '{name}'.")
    return shape(**decoded)
