"""One DeepSchema file, before anything is inherited."""

import posixpath
import re
from functools import cached_property
from typing import Annotated

from msgspec import Meta, Struct, field
from msgspec.structs import replace

from deepreview.model.rules import Reference
from deepreview.policy.definition_folders import DefinitionFolder
from deepreview.policy.files import load_references, named_file
from deepreview.policy.schemas_json import JsonSchema, load_json_schema
from deepreview.policy.shapes import Glob, decode
from deepreview.policy.yaml_file import Value
from deepreview.system.tree import OutsideProjectError
from deepreview.text.globs import GlobError, Globs, check_glob

_URL = ("http://", "https://")


class SchemaLink(Struct, frozen=True, forbid_unknown_fields=True):
    """A file, relative to the schema, or a URL."""

    path: str
    description: str = ""


class SchemaFile(Struct, frozen=True, forbid_unknown_fields=True):
    """What must hold for one kind of file."""

    summary: Annotated[str, Meta(description="What these files are.")] = ""
    instructions: Annotated[str, Meta(description="Guidance for those who write and review them.")] = ""
    matchers: tuple[Glob, ...] = ()
    requirements: dict[str, str] = field(default_factory=dict)
    references: tuple[SchemaLink | str, ...] = ()
    examples: tuple[SchemaLink | str, ...] = ()
    json_schema_path: Annotated[str, Meta(description="A JSON Schema that each file must satisfy.")] = ""
    verification_bash_command: tuple[str, ...] = ()
    parent_deep_schemas: tuple[str, ...] = ()


class Schema(Struct, frozen=True, dict=True, eq=False, kw_only=True):
    """An anonymous schema has the name of its file, and that file's path as `target`."""

    name: str
    source: str
    line: int
    target: str | None
    matchers: tuple[str, ...]
    summary: str
    instructions: str
    requirements: dict[str, str]
    references: tuple[Reference, ...]
    examples: tuple[SchemaLink, ...]
    json_schemas: tuple[JsonSchema, ...]
    commands: tuple[str, ...]

    @property
    def check_name(self) -> str:
        return f"schema:{self.name}"

    @cached_property
    def _globs(self) -> Globs:
        return Globs(self.matchers)

    def covers(self, path: str) -> bool:
        return self._globs.matches(path) if self.target is None else path == self.target


def read_schema(home: DefinitionFolder, top: Value, name: str, target: str | None = None) -> Schema:
    """Raises PolicyError."""
    written = decode(top, SchemaFile)
    json_schemas = []
    if written.json_schema_path:
        where = top.at("json_schema_path")
        if written.json_schema_path.startswith(_URL):
            raise where.error("A JSON Schema is never fetched. Copy it into the project.")
        json_schemas.append(load_json_schema(home, named_file(home.tree, written.json_schema_path, where)[0], where))
    wanted = [(link.path, link.description, where) for link, where in _links(written.references, top.at("references"))]
    return Schema(
        name=name,
        source=home.portable(top.path),
        line=top.at("requirements").line,
        target=target,
        matchers=written.matchers if target is None else (_literal_glob(name, top),),
        summary=written.summary.strip(),
        instructions=written.instructions.strip(),
        requirements=written.requirements,
        references=tuple(replace(r, path=_shown(home, r.path)) for r in load_references(home.tree, wanted)),
        examples=tuple(_example(home, link, where) for link, where in _links(written.examples, top.at("examples"))),
        json_schemas=tuple(json_schemas),
        commands=written.verification_bash_command,
    )


def _links(links: tuple[SchemaLink | str, ...], where: Value) -> list[tuple[SchemaLink, Value]]:
    whole = (SchemaLink(link) if isinstance(link, str) else link for link in links)
    return list(zip(whole, where.items(), strict=True))


def _example(home: DefinitionFolder, link: SchemaLink, where: Value) -> SchemaLink:
    if link.path.startswith(_URL):
        return link
    try:
        path = home.tree.resolve(posixpath.join(posixpath.dirname(where.path), link.path))
    except OutsideProjectError:
        raise where.error(f"The example '{link.path}' lies outside the project. Copy the file into it.") from None
    return SchemaLink(home.portable(path), link.description)


def _shown(home: DefinitionFolder, path: str) -> str:
    return path if path.startswith(_URL) else home.portable(path)


def _literal_glob(name: str, top: Value) -> str:
    glob = re.sub(r"[*?\[\]{}\\]", r"\\\g<0>", name)
    try:
        check_glob(glob)
    except GlobError:
        raise top.error(f"A file named '{name}' cannot have a schema of its own. Use a named schema.") from None
    return glob
