"""What a source file defines and imports, and where it mentions certain names. Lines count from 1."""

from collections.abc import Collection, Sequence
from functools import cached_property
from typing import Literal, NamedTuple

from msgspec import Struct

from deepreview.code.grammars import Kind, grammar_of
from deepreview.code.isolated import parse_in_children
from deepreview.code.readable import MAX_PARSED_BYTES

Role = Literal["call", "write", "import", "other"]

_CPU_SECONDS_PER_FILE = 3


class Definition(Struct, frozen=True, array_like=True, gc=False):
    """`name` is empty for a callback. The signature runs from `line` to `signature_end`; decorators start earlier."""

    name: str
    kind: Kind
    start: int
    line: int
    signature_end: int
    end: int
    # Whether it is reached through something else, as a method or a field is, and the name of that where it has one.
    member: bool = False
    owner: str = ""
    # Whether no other file can name it.
    private: bool = False

    @property
    def length(self) -> int:
        return self.end - self.start + 1


class Mention(Struct, frozen=True, array_like=True, gc=False):
    """A name in code: never in a comment or a string. A call ends on line `end`.

    `qualifier` is the word before the dot, arrow or colons; it is empty after any other expression, and None without.
    """

    name: str
    line: int
    end: int
    role: Role
    qualifier: str | None = None
    # Whether it is the key of a record or the name of an argument, which may stand for a field.
    key: bool = False


class Outline(Struct, frozen=True, array_like=True, dict=True):
    # Each definition comes before those inside it.
    definitions: tuple[Definition, ...] = ()
    mentions: tuple[Mention, ...] = ()
    # Every word in the file's imports.
    imported: frozenset[str] = frozenset()

    @cached_property
    def names(self) -> set[tuple[str, str]]:
        """The owner and the name of each definition."""
        return {(definition.owner, definition.name) for definition in self.definitions}

    @cached_property
    def mentioned(self) -> set[str]:
        return {mention.name for mention in self.mentions}

    def named(self, name: str) -> Sequence[Definition]:
        return self._by_name.get(name, ())

    @cached_property
    def _by_name(self) -> dict[str, list[Definition]]:
        by_name: dict[str, list[Definition]] = {}
        for definition in self.definitions:
            by_name.setdefault(definition.name, []).append(definition)
        return by_name

    def around(self, line: int) -> list[Definition]:
        """The definitions that hold a line, outermost first."""
        return [definition for definition in self.definitions if definition.start <= line <= definition.end]


class OutlineRequest(NamedTuple):
    """`names` are those whose mentions are wanted. Lines of `text` that do not matter may be blank: see `pruned`."""

    path: str
    text: str
    names: Collection[str] = ()


def read_outlines(files: Sequence[OutlineRequest]) -> list[Outline | None]:
    """None stands for a file that is empty, is of another language, or cannot be parsed."""
    jobs = {}
    for position, (path, text, names) in enumerate(files):
        if grammar_of(path) and 0 < len(text) <= MAX_PARSED_BYTES:
            jobs[position] = (path, text, sorted(names))
    try:
        results = parse_in_children("deepreview.code.outlining", list(jobs.values()), Outline, _CPU_SECONDS_PER_FILE)
    except OSError:
        # Outlines only choose context. Every changed line is shown without them.
        return [None] * len(files)
    read = {position: result for position, result in zip(jobs, results, strict=True) if isinstance(result, Outline)}
    return [read.get(position) for position in range(len(files))]
