"""DeepSchemas: finds them, applies inheritance, and turns their requirements into rules."""

import posixpath
import re
from collections.abc import Collection

from msgspec import Struct
from msgspec.structs import replace

from deepreview.model.rules import Rule, Section
from deepreview.policy.definition_folders import DefinitionFolder, find_definition_folders
from deepreview.policy.files import load_yaml
from deepreview.policy.schemas_file import Schema, read_schema
from deepreview.policy.shapes import decode
from deepreview.policy.yaml_file import PolicyError, Value
from deepreview.problems import Level, Problem, suggestion
from deepreview.system.tree import Tree

SCHEMAS_FOLDER = ".deepwork/schemas"
ADDED_FOLDERS = "DEEPWORK_ADDITIONAL_SCHEMAS_FOLDERS"
ANONYMOUS_PREFIX = ".deepschema."
_MAX_GENERATIONS = 50

HOW_TO_JUDGE = (
    "A broken MUST or MUST NOT is a critical finding. A broken SHOULD or SHOULD NOT is a warning if it is easy to "
    "meet. Anything else is advice: a note at most. A requirement that does not apply here is met. "
    "Name the requirement in each finding."
)


class Schemas(Struct, frozen=True):
    schemas: tuple[Schema, ...] = ()
    rules: tuple[Rule, ...] = ()
    problems: tuple[Problem, ...] = ()


def load_schemas(tree: Tree, changed: Collection[str] | None) -> Schemas:
    """Every schema that loads. A broken anonymous one is an error only if it or its file is among `changed`."""
    problems: list[Problem] = []
    named = _NamedSchemas(tree, problems)
    schemas = [schema for name in named.files if (schema := named.load(name))]
    project = DefinitionFolder(tree)
    for path in sorted(path for path in tree.entries if ANONYMOUS_PREFIX in path):
        if target := anonymous_target(path):
            try:
                top = load_yaml(tree, path)
                schemas.append(named.inherit(read_schema(project, top, posixpath.basename(target), target), top))
                if not (matchers := top.at("matchers")).empty:
                    problems.append(
                        matchers.error(f"'matchers' has no effect: this covers {target}.").problem("warning")
                    )
            except PolicyError as error:
                level: Level = "error" if changed is None or {path, target, error.path} & {*changed} else "warning"
                problems.append(error.problem(level))
    rules = tuple(_rule(schema) for schema in schemas if schema.requirements and schema.matchers)
    return Schemas(tuple(schemas), rules, tuple(problems))


def anonymous_target(path: str) -> str | None:
    """The file that an anonymous schema covers, or None if this is no such schema."""
    folder, name = posixpath.split(path)
    found = re.fullmatch(r"(?s)\.deepschema\.(.+)\.ya?ml", name)
    return posixpath.join(folder, found[1]) if found else None


class _NamedSchemas:
    def __init__(self, tree: Tree, problems: list[Problem]) -> None:
        self.problems = problems
        self.files: dict[str, tuple[DefinitionFolder, Value]] = {}
        # None for a schema that is broken. It keeps its name, so that no other silently takes its place.
        self.loaded: dict[str, Schema | None] = {}
        for home in find_definition_folders(tree, SCHEMAS_FOLDER, ADDED_FOLDERS, problems):
            for name in home.names():
                try:
                    if name not in self.files and name not in self.loaded and (top := home.read(name, "deepschema")):
                        self.files[name] = home, top
                except PolicyError as error:
                    self.loaded[name] = None
                    problems.append(home.problem(error))

    def load(self, name: str, heirs: tuple[str, ...] = ()) -> Schema | None:
        if name not in self.loaded:
            home, top = self.files[name]
            try:
                self.loaded[name] = self.inherit(read_schema(home, top, name), top, (*heirs, name))
            except PolicyError as error:
                self.loaded[name] = None
                self.problems.append(home.problem(error))
        return self.loaded[name]

    def inherit(self, schema: Schema, top: Value, heirs: tuple[str, ...] = ()) -> Schema:
        parents = [self._parent(where, heirs) for where in top.at("parent_deep_schemas").items()]
        family = [*parents, schema]
        return replace(
            schema,
            requirements={name: text for member in family for name, text in member.requirements.items()},
            commands=tuple(dict.fromkeys(command for member in family for command in member.commands)),
            json_schemas=schema.json_schemas or tuple(dict.fromkeys(s for p in parents for s in p.json_schemas)),
        )

    def _parent(self, where: Value, heirs: tuple[str, ...]) -> Schema:
        name = decode(where, str)
        if name in heirs:
            loop = " -> ".join((*heirs[heirs.index(name) :], name))
            raise where.error(f"The parent schemas form a cycle: {loop}. Remove one of these parents.")
        if len(heirs) > _MAX_GENERATIONS:
            raise where.error(f"The chain of parent schemas is over {_MAX_GENERATIONS} long.")
        if name not in self.files and name not in self.loaded:
            raise where.error(f"Unknown parent schema '{name}'. {suggestion(name, self.files)}")
        if parent := self.load(name, heirs):
            return parent
        raise where.error(f"The parent schema '{name}' did not load.")


def requirement_list(requirements: dict[str, str]) -> str:
    return "\n".join(f"- {name}: {text.strip()}".replace("\n", "\n  ") for name, text in requirements.items())


def example_list(schema: Schema) -> str:
    return "\n".join(f"- {link.path}: {link.description.strip()}".removesuffix(": ") for link in schema.examples)


def _rule(schema: Schema) -> Rule:
    paragraphs = (
        schema.summary,
        schema.instructions,
        "Hold the whole file to each of these requirements, lines that did not change included:",
        requirement_list(schema.requirements),
        HOW_TO_JUDGE,
    )
    examples = Section("Examples", example_list(schema), "Files of this kind. Open one if you need it.")
    return Rule(
        name=f"{schema.name} DeepSchema Compliance",
        description=f"The requirements of the DeepSchema {'for ' if schema.target else ''}{schema.name}",
        instructions="\n\n".join(filter(None, paragraphs)),
        source=schema.source,
        line=schema.line,
        folder=posixpath.dirname(schema.target or ""),
        include=schema.matchers,
        strategy="individual",
        references=schema.references,
        sections=(examples,) if schema.examples else (),
    )
