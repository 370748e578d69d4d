"""The one YAML loader. It keeps nodes and not plain data, so that every problem has its line."""

import re
from collections.abc import Iterator
from itertools import chain
from typing import Any

import yaml
from yaml import CollectionNode, MappingNode, Node, ScalarNode, SequenceNode

from deepreview.problems import Level, Problem

MAX_POLICY_BYTES = 1_000_000
MAX_DEPTH = 100

_TOO_DEEP = f"The file is nested more than {MAX_DEPTH} deep."
_TAG = "tag:yaml.org,2002:"


class PolicyError(Exception):
    def __init__(self, path: str, line: int | None, message: str) -> None:
        self.path, self.line, self.message = path, line, message
        super().__init__(str(self.problem()))

    def problem(self, level: Level = "error") -> Problem:
        return Problem(level, self.message, self.path, self.line)


class Value:
    """A place in a YAML file. A missing value is an empty one, on the line of what should have held it."""

    def __init__(self, path: str, node: Node | None, name: str = "", line: int = 1) -> None:
        self.path, self.node, self.name, self.line = path, node, name, line

    @property
    def empty(self) -> bool:
        return self.node is None or self.node.tag == _TAG + "null"

    def error(self, message: str) -> PolicyError:
        return PolicyError(self.path, self.line, message)

    @property
    def label(self) -> str:
        return f"'{self.name}'" if self.name else "The file"

    def entries(self) -> Iterator[tuple[str, "Value"]]:
        """A mapping's own keys as written, repeats included, and then those that merge keys bring."""
        if self.empty:
            return
        if not isinstance(self.node, MappingNode):
            raise self.error(f"{self.label} must be a mapping of keys to values.")
        seen, merged = set(), []
        for key, node in self.node.value:
            if not isinstance(key, ScalarNode):
                raise PolicyError(self.path, _line(key), "A key must be plain text. Quote it if it has brackets.")
            if key.tag == _TAG + "merge":
                merged += Value(self.path, node, "<<", _line(key)).items()
            else:
                seen.add(key.value)
                yield key.value, Value(self.path, node, key.value, _line(key))
        for source in merged:
            for name, value in source.mapping().items():
                if name not in seen:
                    seen.add(name)
                    yield name, value

    def mapping(self) -> dict[str, "Value"]:
        found: dict[str, Value] = {}
        for name, value in self.entries():
            if name in found:
                raise value.repeats(found[name])
            found[name] = value
        return found

    def repeats(self, first: "Value") -> PolicyError:
        return self.error(f"The key '{self.name}' is repeated; it is also on line {first.line}. Rename or remove one.")

    def items(self) -> list["Value"]:
        """A list's items. A lone value is a list of one."""
        if isinstance(self.node, SequenceNode):
            return [Value(self.path, node, self.name, _line(node)) for node in self.node.value]
        return [] if self.empty else [self]

    def at(self, *keys: str | int) -> "Value":
        """The value further down, by keys and list positions."""
        here = self
        for key in keys:
            if isinstance(key, int):
                below = next(iter(here.items()[key:]), None)
            else:
                below = dict(here.entries()).get(key) if isinstance(here.node, MappingNode) else None
            here = below or Value(self.path, None, str(key), here.line)
        return here

    def plain(self) -> Any:
        """As JSON-like data. Keys and dates are text, and of the words only `true` and `false` are booleans."""
        if isinstance(self.node, MappingNode):
            return {name: value.plain() for name, value in self.mapping().items()}
        if isinstance(self.node, SequenceNode):
            return [item.plain() for item in self.items()]
        if self.node is None or self.empty:
            return None
        kind, text = self.node.tag.removeprefix(_TAG), self.node.value
        if kind == "bool" and text.lower() in ("true", "false"):
            return text.lower() == "true"
        if kind in ("int", "float") and ":" not in text:
            try:
                return yaml.constructor.SafeConstructor().construct_object(self.node)
            except (ValueError, IndexError):
                raise self.error(f"{self.label} is not a number that can be read.") from None
        return text


def parse_yaml(content: bytes, path: str) -> Value:
    if len(content) > MAX_POLICY_BYTES:
        raise PolicyError(path, 1, "The file is over 1 MB, the limit for a policy file.")
    try:
        top = yaml.compose(content, Loader=yaml.CSafeLoader)
        if isinstance(top, CollectionNode):
            _measure(top, path, 1, {})
        _refuse_lost_negation(content, path)
        return Value(path, top)
    except RecursionError:
        raise PolicyError(path, 1, _TOO_DEEP) from None
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        line = min(mark.line + 1, len(content.splitlines())) if mark else 1
        raise PolicyError(path, line, _explain(error, content, line)) from None
    except yaml.reader.ReaderError as error:
        line = content[: error.position].count(b"\n") + 1
        raise PolicyError(path, line, f"The file is not UTF-8 text ({error.reason}). Save it as UTF-8.") from None


def _explain(error: yaml.MarkedYAMLError, content: bytes, line: int) -> str:
    cause = ", ".join(filter(None, (error.context, error.problem)))
    text = b"".join(content.splitlines()[line - 1 : line])
    if b"\t" in text[: len(text) - len(text.lstrip())]:
        return "Not valid YAML: the line is indented with a tab. Use spaces."
    if text.lstrip().startswith(b"```"):
        return "Not valid YAML: the line is a Markdown code fence. Remove it, and the one that closes it."
    if odd_space := re.search(rb"(?m)(^ *|[:-])\xc2\xa0", content):
        number = content.count(b"\n", 0, odd_space.end()) + 1
        return f"Not valid YAML: line {number} holds a no-break space, as pasted text often does. Use plain spaces."
    if "nesting depth" in cause:
        return _TOO_DEEP
    if "alias" in cause:
        return f"Not valid YAML: {cause}. Put quotes around a glob that starts with *."
    if "mapping values" in cause:
        return f"Not valid YAML: {cause}. Check the indentation, and put quotes around text that holds ': '."
    return f"Not valid YAML: {cause}."


def _refuse_lost_negation(content: bytes, path: str) -> None:
    """YAML reads the `!` of an unquoted `! grep …` as a tag and drops it, which would turn the command round."""
    for event in yaml.parse(content, Loader=yaml.CSafeLoader) if b"! " in content else ():
        if isinstance(event, yaml.ScalarEvent) and event.tag == "!":
            raise PolicyError(path, _line(event), "YAML drops the '!' that this starts with. Put quotes around it.")


def _measure(node: Node, path: str, depth: int, known: dict[Node, tuple[int, int]]) -> tuple[int, int]:
    """A collection's size and height once its aliases are expanded. Past the limits it is refused, unexpanded."""
    if node not in known and depth <= MAX_DEPTH:
        size, height = 1, 1
        for child in chain.from_iterable(node.value) if isinstance(node, MappingNode) else node.value:
            if isinstance(child, ScalarNode):
                size += len(child.value) + 1
            else:
                child_size, child_height = _measure(child, path, depth + 1, known)
                size, height = size + child_size, max(height, child_height + 1)
        if size > MAX_POLICY_BYTES:
            raise PolicyError(path, _line(node), "The file's aliases expand past 1 MB, the limit for a policy file.")
        known[node] = size, height
    if node not in known or depth - 1 + known[node][1] > MAX_DEPTH:
        raise PolicyError(path, _line(node), _TOO_DEEP)
    return known[node]


def _line(place: Node | yaml.Event) -> int:
    return int(place.start_mark.line) + 1 if place.start_mark else 1
