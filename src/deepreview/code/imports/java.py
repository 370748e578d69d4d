"""Java: imports and fully qualified names, found by each file's declared package."""

import posixpath
import re
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from deepreview.code.imports import facts
from deepreview.code.imports.facts import Facts, Import, line_of
from deepreview.text.strings import squeeze

if TYPE_CHECKING:
    from ast_grep_py import SgNode

SETTINGS = ()

_QUALIFIED: Any = {
    "any": [{"kind": "scoped_type_identifier"}, {"kind": "field_access"}],
    "regex": r"^([a-z]\w*\.)+[A-Z]\w*$",
}


def read(path: str, text: str) -> Facts:
    root = facts.parse(text, "java")
    imports = []
    for node in facts.of_kind(root, "import_declaration"):
        if node.find(kind="asterisk"):
            used = sorted(set(re.findall(r"\b[A-Z]\w*", text)))
            imports.append(Import(f"{_name(node)}.*", line_of(node), names=tuple(used)))
        else:
            imports.append(Import(_name(node), line_of(node)))
    imports += [Import(node.text(), line_of(node)) for node in root.find_all(**_QUALIFIED)]
    package = root.find(kind="package_declaration")
    return Facts(tuple(imports), _name(package) if package else "", facts.syntax_trouble(facts.faults(root)))


def _name(declaration: "SgNode") -> str:
    names = [child for child in declaration.children() if child.kind() in ("scoped_identifier", "identifier")]
    return squeeze(names[0].text()) if names else ""


class Resolver(facts.Resolver):
    def resolve(self, source: str, wanted: Import) -> Sequence[str]:
        parts = wanted.module.split(".")
        if parts[-1] == "*" and (classes := self._packages.get(".".join(parts[:-1]))):
            used = [name for name in wanted.names if name in classes] or classes
            return [_nearest(source, classes[name]) for name in used]
        # What follows the class is a nested class or a static member.
        for length in range(len(parts) - 1, 0, -1):
            if files := self._packages.get(".".join(parts[:length]), {}).get(parts[length]):
                return [_nearest(source, files)]
        return ()

    def unit(self, target: str, wanted: Import) -> str:
        return f"{posixpath.dirname(target)}/" if wanted.module.endswith("*") else target

    @cached_property
    def _packages(self) -> dict[str, dict[str, list[str]]]:
        packages: dict[str, dict[str, list[str]]] = {}
        for path in sorted(self.facts):
            name = posixpath.basename(path).partition(".")[0]
            packages.setdefault(self.facts[path].package, {}).setdefault(name, []).append(path)
        return packages


def _nearest(source: str, files: list[str]) -> str:
    return max(files, key=lambda file: len(posixpath.commonpath([source, file])))
