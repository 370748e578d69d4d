"""JSON Schemas, and the YAML or JSON documents that they judge. Nothing is fetched, and no `$ref` leaves its tree."""

import json
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from msgspec import Struct

from deepreview.policy.definition_folders import DefinitionFolder
from deepreview.policy.files import read_policy_file
from deepreview.policy.yaml_file import PolicyError, Value, parse_yaml
from deepreview.system.tree import OutsideProjectError
from deepreview.text.strings import one_line

if TYPE_CHECKING:
    from jsonschema_rs import Validator

# Files are addressed under a made-up root, so that a relative `$ref` resolves and nothing else does.
_ROOT = "local:///project/"


class Document(Struct, frozen=True):
    """`top` gives lines, and is None for JSON."""

    data: Any
    top: Value | None = None
    lines_before: int = 0

    def line(self, keys: Sequence[str | int]) -> int | None:
        return self.lines_before + self.top.at(*keys).line if self.top else None


def read_documents(content: bytes, path: str) -> list[Document]:
    """A file's data: one item for each YAML document in it. Raises PolicyError."""
    try:
        return [Document(json.loads(content, parse_constant=_refuse_constant))]
    except (ValueError, RecursionError) as error:
        if path.lower().endswith(".json"):
            cause = "it is nested too deep" if isinstance(error, RecursionError) else getattr(error, "msg", error)
            raise PolicyError(path, getattr(error, "lineno", 1), f"Not valid JSON: {cause}.") from None
    try:
        top = parse_yaml(content, path)
    except PolicyError as error:
        # The loader says this only once the stream as a whole has kept to its limits.
        if "expected a single document" not in error.message:
            raise
        return list(_stream(content, path)) or [Document(None)]
    return [Document(top.plain(), top)]


def _refuse_constant(word: str) -> None:
    raise ValueError(f"{word} is not a JSON value")


def _stream(content: bytes, path: str) -> Iterator[Document]:
    lines_before = 0
    for part in re.split(rb"(?m)^(?=---(?:\s|\Z))", content):
        try:
            if not (top := parse_yaml(part, path)).empty:
                yield Document(top.plain(), top, lines_before)
        except PolicyError as error:
            raise PolicyError(path, lines_before + (error.line or 1), error.message) from None
        lines_before += part.count(b"\n")


class JsonSchema(Struct, frozen=True, dict=True, eq=False):
    """`path` is the file that holds it, and `where` the place to blame if it cannot be used."""

    contents: Any
    path: str
    home: DefinitionFolder
    where: Value

    @property
    def label(self) -> str:
        return self.home.portable(self.path)

    @cached_property
    def validator(self) -> "Validator":
        """Raises PolicyError."""
        from urllib.parse import quote

        import jsonschema_rs

        try:
            base = _ROOT + quote(self.path, errors="replace")
            return jsonschema_rs.validator_for(self.contents, retriever=self._retrieve, base_uri=base)
        except (ValueError, jsonschema_rs.ReferencingError) as error:
            cause = one_line(getattr(error, "message", str(error)).replace(_ROOT, ""), 400)
            raise self.where.error(f"The JSON Schema in {self.label} cannot be used: {cause}") from None

    def _retrieve(self, address: str) -> Any:
        from urllib.parse import unquote

        if not address.startswith(_ROOT):
            raise ValueError("it is outside the project, and nothing is fetched. Copy the schema into the project.")
        try:
            path = self.home.tree.resolve(unquote(address.removeprefix(_ROOT)))
        except OutsideProjectError:
            raise ValueError("it leads out of the project.") from None
        return load_json_schema(self.home, path, self.where).contents


def load_json_schema(home: DefinitionFolder, path: str, where: Value) -> JsonSchema:
    """Raises PolicyError."""
    content = read_policy_file(home.tree, path)
    if content is None:
        raise where.error(f"The JSON Schema {home.portable(path)} does not exist.")
    first, *others = read_documents(content, path)
    if others or not isinstance(first.data, dict | bool):
        raise where.error(f"{home.portable(path)} is not a JSON Schema: it must hold one object.")
    return JsonSchema(first.data, path, home, where)
