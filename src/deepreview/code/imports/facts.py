"""What a language's module reads out of one file, and what it is given to resolve that."""

import posixpath
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from msgspec import Struct

from deepreview.system.tree import Tree
from deepreview.text.strings import squeeze

if TYPE_CHECKING:
    from ast_grep_py import SgNode

# The parser marks what it could not place, and makes up an empty token where one is missing.
_FAULT: Any = {"any": [{"kind": "ERROR"}, {"regex": r"\A\z"}]}


class Import(Struct, frozen=True, array_like=True, gc=False):
    """`module` is as written. `names` are what is taken from it, where those may be files themselves.

    `type_only` is what the import says of itself; `used_as_types` is what the rest of the file shows.
    A `deferred` import is put off: it does not run while its file loads.
    """

    module: str
    line: int
    type_only: bool = False
    names: tuple[str, ...] = ()
    used_as_types: bool = False
    deferred: bool = False


class Facts(Struct, frozen=True, array_like=True, gc=False):
    """`trouble` says why the imports may be incomplete."""

    imports: tuple[Import, ...] = ()
    package: str = ""
    trouble: str = ""


class Resolver:
    """Finds the files of the project that an import means. None, for one from outside."""

    def __init__(self, tree: Tree, facts: Mapping[str, Facts]) -> None:
        self.tree, self.facts = tree, facts

    def resolve(self, source: str, wanted: Import) -> Sequence[str]:
        raise NotImplementedError

    def unit(self, target: str, wanted: Import) -> str:
        """What was imported: the file, or its folder where a whole package comes at once."""
        return target

    def is_type_only(self, source: str, wanted: Import) -> bool:
        return wanted.type_only

    def broken_settings(self, source: str) -> dict[str, str]:
        """The files that say how this one's imports resolve but cannot be read, each with the reason."""
        return {}

    def unknown_aliases(self, source: str) -> list[Import]:
        """The imports that can only mean a file of the project, by an alias that no known setting defines."""
        return []

    def text_of(self, path: str) -> str:
        blob = self.tree.blob(path)
        return blob.text if blob and blob.kind == "text" else ""

    def files_named(self, name: str) -> list[str]:
        return [path for path in self.tree.paths if path.endswith(name) and posixpath.basename(path) == name]


def parse(text: str, grammar: str) -> "SgNode":
    from ast_grep_py import SgRoot

    return SgRoot(text, grammar).root()


def of_kind(root: "SgNode", *kinds: str) -> list["SgNode"]:
    return root.find_all(any=[{"kind": kind} for kind in kinds])


def faults(root: "SgNode") -> list["SgNode"]:
    # An empty file and the content of an empty string are empty by right.
    found = root.find_all(**_FAULT)
    return [node for node in found if node.kind() == "ERROR" or (node.parent() and "content" not in node.kind())]


def syntax_trouble(found: Sequence["SgNode"]) -> str:
    return f"it does not parse at line {line_of(found[0])}" if found else ""


def line_of(node: "SgNode") -> int:
    return node.range().start.line + 1


def field_text(node: "SgNode", name: str) -> str:
    """A child's text, without white space."""
    child = node.field(name)
    return squeeze(child.text()) if child else ""


def folders_above(path: str) -> Iterator[str]:
    """Nearest first. The last is the root, ""."""
    while path:
        path = path.rpartition("/")[0]
        yield path


def joined(folder: str, relative: str) -> str:
    path = posixpath.normpath(posixpath.join(folder, relative))
    return "" if path == "." else path
