"""Go: an import names a package, which is a folder of one of the project's modules."""

import posixpath
import re
from collections.abc import Sequence
from functools import cached_property

from deepreview.code.imports import facts
from deepreview.code.imports.facts import Facts, Import, field_text, joined, line_of

SETTINGS = ("go.mod",)

_DECLARATIONS = {f"{kind}_declaration" for kind in ("function", "method", "type", "var", "const")}


def read(path: str, text: str) -> Facts:
    root = facts.parse(text + "\n", "go")
    imports = (Import(field_text(spec, "path")[1:-1], line_of(spec)) for spec in facts.of_kind(root, "import_spec"))
    package = root.find(kind="package_identifier")
    # Go allows no import after the first declaration, so no fault further down can hide one.
    first = next((node for node in root.children() if node.kind() in _DECLARATIONS), None)
    faults = [node for node in facts.faults(root) if not first or line_of(node) <= line_of(first)]
    return Facts(tuple(imports), package.text() if package else "", facts.syntax_trouble(faults))


class Resolver(facts.Resolver):
    def resolve(self, source: str, wanted: Import) -> Sequence[str]:
        if wanted.module.startswith("."):
            return self._packages.get(joined(posixpath.dirname(source), wanted.module), ())
        for module in (wanted.module, *facts.folders_above(wanted.module)):
            if homes := self._modules.get(module):
                # Samples and fixtures often share a module name; a file means the one that it is in.
                home = max(homes, key=lambda home: (source.startswith(posixpath.join(home, "")), len(home)))
                return self._packages.get(joined(home, wanted.module[len(module) + 1 :]), ())
        return ()

    def unit(self, target: str, wanted: Import) -> str:
        return f"{posixpath.dirname(target) or '.'}/"

    @cached_property
    def _packages(self) -> dict[str, list[str]]:
        packages: dict[str, list[str]] = {}
        for path in sorted(self.facts):
            if not path.endswith("_test.go") and self.facts[path].package != "main":
                packages.setdefault(posixpath.dirname(path), []).append(path)
        return packages

    @cached_property
    def _modules(self) -> dict[str, list[str]]:
        modules: dict[str, list[str]] = {}
        for path in self.files_named("go.mod"):
            folder, text = posixpath.dirname(path), self.text_of(path)
            for name in re.findall(r'(?m)^[ \t]*module[ \t]+"?([^\s"]+)', text):
                modules.setdefault(name, []).append(folder)
            for name, place in re.findall(r"(?m)^[ \t]*(?:replace[ \t]+)?(\S+)(?: v\S+)? +=> +(\.\S*)", text):
                modules.setdefault(name, []).append(joined(folder, place))
        return modules
