"""Rust: `use` trees and qualified paths, within a crate and between the crates of a workspace.

`mod child;` says where a module lives, and is no dependency on it.
"""

import posixpath
import re
import tomllib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any

from deepreview.code.imports import facts
from deepreview.code.imports.facts import Facts, Import, field_text, folders_above, joined, line_of
from deepreview.text.strings import squeeze

if TYPE_CHECKING:
    from ast_grep_py import SgNode

SETTINGS = ("Cargo.toml",)

_PATHS: Any = [{"kind": "scoped_identifier"}, {"kind": "scoped_type_identifier"}]
_OUTERMOST_PATH: Any = {"any": _PATHS, "not": {"inside": {"any": _PATHS}}}
# The mark of a `#[path = "…"] mod name;` among the imports. Its names are the module and the file.
_RELOCATION = "#path"
_OWN_CRATES = ("bin", "tests", "examples", "benches")


def read(path: str, text: str) -> Facts:
    root = facts.parse(text, "rust")
    found: dict[tuple[str, tuple[str, ...], bool], Import] = {}
    for node in (*facts.of_kind(root, "use_declaration"), *root.find_all(**_OUTERMOST_PATH)):
        above = node.ancestors()
        if any(outer.kind() in ("use_declaration", "visibility_modifier") for outer in above):
            continue
        inline = tuple(field_text(outer, "name") for outer in reversed(above) if outer.kind() == "mod_item")
        # Code for tests alone is no part of the crate that others build on, so it makes no cycle.
        items = (outer for outer in (node, *above) if outer.kind() in ("mod_item", "use_declaration"))
        for_tests = any("cfg(test)" in _attributes(item) for item in items)
        for module in _paths(node.field("argument") or node):
            found.setdefault((module, inline, for_tests), Import(module, line_of(node), for_tests, inline))
    imports = list(found.values())
    for node in facts.of_kind(root, "mod_item") if "path" in text else ():
        if file := re.search(r'#\[path="([^"]+)"', _attributes(node)):
            imports.append(Import(_RELOCATION, line_of(node), names=(field_text(node, "name"), file[1])))
    faults = [node for node in facts.faults(root) if not _is_in_macro(node)]
    return Facts(tuple(imports), trouble=facts.syntax_trouble(faults))


def _paths(tree: "SgNode") -> Iterator[str]:
    ahead = [("", tree)]
    while ahead:
        prefix, node = ahead.pop()
        if node.kind() == "use_list":
            ahead += [(prefix, child) for child in node.named_children() if "comment" not in child.kind()]
        elif members := node.field("list"):
            ahead.append((f"{prefix}{field_text(node, 'path')}::", members))
        else:
            written = field_text(node, "path") if node.kind() == "use_as_clause" else squeeze(node.text())
            yield (prefix + written).partition("<")[0].replace("r#", "").strip(":")


def _attributes(item: "SgNode") -> str:
    text, node = "", item.prev()
    while node and node.kind() in ("attribute_item", "line_comment"):
        text, node = text + node.text().replace(" ", ""), node.prev()
    return text


def _is_in_macro(node: "SgNode") -> bool:
    return any(above.kind() in ("token_tree", "macro_definition") for above in node.ancestors())


class Resolver(facts.Resolver):
    """A module is known by its place: the folder in which the files of its children lie."""

    def resolve(self, source: str, wanted: Import) -> Sequence[str]:
        first, *rest = wanted.module.split("::")
        crate = self._crate_root(source)
        own = posixpath.dirname(source) if source == crate else self._place(source)
        here = joined(own, "/".join(wanted.names))
        if first == "crate":
            place = posixpath.dirname(crate)
        elif first in ("self", "super") or self._file(joined(here, first)):
            place, rest = here, [first, *rest]
        elif first in self._libraries and wanted.module != _RELOCATION:
            crate = self._libraries[first]
            place = posixpath.dirname(crate)
        else:
            return ()
        for name in rest:
            place = joined(place, {"self": ".", "super": ".."}.get(name, name))
        # The innermost module on the path that is a file. What follows are items, or modules written inline.
        for module in (place, *folders_above(place)):
            if module == posixpath.dirname(crate):
                break
            if file := self._file(module):
                return [file]
        return [crate] if crate in self.tree else []

    def _file(self, place: str) -> str | None:
        files = (self._relocated.get(place, ""), f"{place}.rs", f"{place}/mod.rs")
        return next((path for path in files if path in self.tree), None)

    def _place(self, path: str) -> str:
        return self._relocated_places.get(path) or _usual_place(path)

    def _crate_root(self, source: str) -> str:
        for folder in folders_above(source):
            around, name = posixpath.split(folder)
            roots = [joined(folder, file) for file in ("lib.rs", "main.rs")]
            if source in roots:
                return source
            if root := next((path for path in roots if path in self.tree), None):
                return root
            in_package = joined(around, "Cargo.toml") in self.tree
            if name in _OWN_CRATES and (in_package or around.endswith("src")):
                return source if posixpath.dirname(source) == folder else roots[1]
            if name == "src" or joined(folder, "Cargo.toml") in self.tree:
                return roots[0]
        return "lib.rs"

    @cached_property
    def _relocated(self) -> dict[str, str]:
        return {
            joined(_usual_place(path), wanted.names[0]): joined(posixpath.dirname(path), wanted.names[1])
            for path, known in self.facts.items()
            for wanted in known.imports
            if wanted.module == _RELOCATION
        }

    @cached_property
    def _relocated_places(self) -> dict[str, str]:
        return {file: place for place, file in self._relocated.items()}

    @cached_property
    def _libraries(self) -> dict[str, str]:
        """The root file of each library in the project, by the name under which it is used."""
        libraries = {}
        for path in self.files_named("Cargo.toml"):
            with suppress(tomllib.TOMLDecodeError, KeyError, TypeError, AttributeError, RecursionError):
                manifest = tomllib.loads(self.text_of(path))
                library = manifest.get("lib", {})
                name = library.get("name") or manifest["package"]["name"]
                libraries[name.replace("-", "_")] = joined(posixpath.dirname(path), library.get("path", "src/lib.rs"))
        return libraries


def _usual_place(path: str) -> str:
    folder, name = posixpath.split(path)
    return folder if name in ("mod.rs", "lib.rs", "main.rs") else path.removesuffix(".rs")
