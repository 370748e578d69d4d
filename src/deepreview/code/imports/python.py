"""Python: relative imports, packages, `src/` layouts and namespace packages."""

import sys
import warnings
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, cached_property
from posixpath import join
from typing import TYPE_CHECKING

from deepreview.code.file_kinds import is_test_folder
from deepreview.code.imports import facts
from deepreview.code.imports.facts import Facts, Import, field_text, folders_above, line_of
from deepreview.system.tree import Tree
from deepreview.text.strings import squeeze

if TYPE_CHECKING:
    from ast_grep_py import SgNode

SETTINGS = ()


def read(path: str, text: str) -> Facts:
    root = facts.parse(text, "python")
    statements = facts.of_kind(root, "import_statement", "import_from_statement")
    guarded = "TYPE_CHECKING" in text
    imports: list[Import] = []
    for statement in statements:
        imports += _imports(statement, guarded and _is_for_types(statement))
    faults = facts.faults(root)
    return Facts(tuple(imports), trouble="" if not faults or _compiles(text) else facts.syntax_trouble(faults))


def _imports(statement: "SgNode", type_only: bool) -> Iterator[Import]:
    line, deferred = line_of(statement), _is_deferred(statement)
    names = [field_text(name, "name") or squeeze(name.text()) for name in statement.field_children("name")]
    if module := field_text(statement, "module_name"):
        yield Import(module, line, type_only, tuple(names), deferred=deferred)
    else:
        yield from (Import(name, line, type_only, deferred=deferred) for name in names)


def _is_deferred(statement: "SgNode") -> bool:
    """In a function, or under `if __name__ == "__main__"`, which does not run when the file is imported."""
    for block in statement.ancestors():
        if block.kind() == "block" and (owner := block.parent()):
            condition = field_text(owner, "condition").replace("'", '"')
            if owner.kind() == "function_definition" or condition == '__name__=="__main__"':
                return True
    return False


def _is_for_types(statement: "SgNode") -> bool:
    for block in statement.ancestors():
        if block.kind() == "block" and (owner := block.parent()):
            condition = field_text(owner, "condition").strip("()")
            if condition.rpartition(".")[2] == "TYPE_CHECKING" and not condition.startswith("not"):
                return True
    return False


def _compiles(text: str) -> bool:
    """The grammar stumbles on a few valid forms, on which Python itself has the last word."""
    import ast

    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(text)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return True


class Resolver(facts.Resolver):
    def __init__(self, tree: Tree, known: Mapping[str, Facts]) -> None:
        super().__init__(tree, known)
        self._file = cache(self._find_file)
        self._roots = cache(self._find_roots)

    def resolve(self, source: str, wanted: Import) -> Sequence[str]:
        name = wanted.module.lstrip(".")
        if level := len(wanted.module) - len(name):
            roots = list(folders_above(source))[level - 1 : level]
        else:
            roots = self._roots(source.rpartition("/")[0], name.partition(".")[0])
        for root in roots:
            place = join(root, name.replace(".", "/")).rstrip("/")
            module = self._file(place)
            found = [self._file(join(place, member)) or module for member in wanted.names] or [module]
            if any(found):
                return list(filter(None, found))
        return ()

    def _find_file(self, place: str) -> str | None:
        return next((path for path in (join(place, "__init__.py"), f"{place}.py") if path in self.tree), None)

    def _find_roots(self, folder: str, top: str) -> list[str]:
        """The folders that may be on `sys.path` when a file in this one asks for the top-level name."""
        near: list[str]
        if top in sys.stdlib_module_names:
            near = [root for root in ("", "src") if folder == root]
        else:
            outside = [above for above in folders_above(join(folder, "_")) if not self._in_package(above)]
            near = [root for above in outside for root in (above, join(above, "src"))]
            near += self._other_roots.get(top, ())
        # A module or a regular package hides all later ones. Only a namespace package is spread over several.
        return next(([root] for root in near if self._file(join(root, top))), near)

    def _in_package(self, folder: str) -> bool:
        return any(above and f"{above}/__init__.py" in self.tree for above in folders_above(join(folder, "_")))

    @cached_property
    def _other_roots(self) -> dict[str, list[str]]:
        """Where each top-level package lies, for the projects of a monorepo that install each other."""
        roots: dict[str, list[str]] = {}
        for marker in self.files_named("__init__.py"):
            *folders, _ = marker.split("/")
            top = folders.index("src") + 1 if "src" in folders[:-1] else len(folders) - 1
            root = "/".join(folders[:top])
            if folders and not any(map(is_test_folder, folders)) and not self._in_package(root):
                places = roots.setdefault(folders[top], [])
                places += [root] * (root not in places)
        return roots
