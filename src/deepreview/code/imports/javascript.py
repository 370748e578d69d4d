"""JavaScript and TypeScript: `import`, `export … from`, `require` and `import()`, also in Vue and Svelte scripts."""

import re
from collections import Counter
from collections.abc import Mapping, Set
from typing import TYPE_CHECKING, Any, NamedTuple

from deepreview.code.imports import facts
from deepreview.code.imports.facts import Facts, Import, line_of
from deepreview.code.imports.node_modules import SETTINGS, Resolver

if TYPE_CHECKING:
    from ast_grep_py import SgNode

__all__ = ["SETTINGS", "Resolver", "read"]

# Tried in turn: a `.js` file may hold Flow types, which mostly read as TypeScript.
_GRAMMARS = {
    **dict.fromkeys(("js", "jsx", "mjs", "cjs"), ("javascript", "tsx")),
    **dict.fromkeys(("ts", "mts", "cts"), ("typescript",)),
    **dict.fromkeys(("vue", "svelte"), ("typescript", "tsx")),
    "tsx": ("tsx",),
}
_IMPORTING: Any = [
    {"kind": "import_statement"},
    {"kind": "export_statement", "has": {"field": "source", "kind": "string"}},
    {"kind": "call_expression", "has": {"field": "function", "regex": "^(require|import)$"}},
]
_TYPE_PLACES = {"type_annotation", "type_alias_declaration", "type_arguments", "type_query", "interface_declaration"}
# Valid code that the grammars do not know, respelled as code that they do. No line moves.
_RESPELLINGS = (
    (r"\bexport\s+type\s+\*(?: +as +\w+)?", "export type {}"),
    (r"\bexport(?= +import\b)", ""),
    (r"\bimport +defer(?= +\*)", "import"),
    (r"""(?<=["']) +(?:assert|with) *\{ *type: *["']\w+["'],? *\}""", ""),
    (r"(?<=[<,\s])(?:in out|in|out) (?=[A-Z]\w*(?:[,>]| extends | = ))", ""),
    (r"""\btypeof import\(["'][^"'\n]*["']\)""", "Types"),
    (r"""\bimport\(["'][^"'\n]*["']\)(?=\.[A-Z])""", "Types"),
)


class _Uses(NamedTuple):
    """How often each name stands as a value, imports included, and the names that stand as a type."""

    values: Mapping[str, int] = {}
    types: Set[str] = frozenset()


def read(path: str, text: str) -> Facts:
    ending = path.rpartition(".")[2].lower()
    if ending in ("vue", "svelte"):
        text = _scripts(text)
    attempts = []
    for respell in (False, True):
        for old, new in _RESPELLINGS if respell else ():
            text = re.sub(old, new, text)
        for grammar in _GRAMMARS[ending]:
            root = facts.parse(text, grammar)
            uses = _uses(root) if ending in ("ts", "tsx", "mts", "cts") else _Uses()
            imports = tuple(filter(None, (_import(node, uses) for node in root.find_all(any=_IMPORTING))))
            faults = [node for node in facts.faults(root) if not _is_markup(node)]
            attempts.append(Facts(imports, trouble=facts.syntax_trouble(faults)))
            if not faults:
                return attempts[-1]
    return attempts[0]


def _scripts(component: str) -> str:
    """The `<script>` blocks of a component, each on the lines where it stands."""
    kept, end = [], 0
    for script in re.finditer(r"(?ms)^[ \t]*<script\b(?:\"[^\"]*\"|[^>\"])*+>(.*?)(?:</script>|\Z)", component):
        kept += ["\n" * component.count("\n", end, script.start(1)), script[1], ";"]
        end = script.end(1)
    return "".join(kept)


def _is_markup(fault: "SgNode") -> bool:
    """The grammars refuse a bare `&` in JSX text and attributes, where no import can hide."""
    parent = fault.parent()
    return bool(parent and parent.kind() in ("jsx_element", "string") and fault.text().startswith("&"))


def _uses(root: "SgNode") -> _Uses:
    found = facts.of_kind(root, "identifier", "shorthand_property_identifier", "type_identifier", "decorator")
    kinds = [node.kind() for node in found]
    # Decorators can turn the types of parameters into values.
    if "decorator" in kinds:
        return _Uses()
    names = [(node.text(), kind == "type_identifier") for node, kind in zip(found, kinds, strict=True)]
    return _Uses(Counter(name for name, is_type in names if not is_type), {name for name, is_type in names if is_type})


def _is_used_as_types(statement: "SgNode", uses: _Uses) -> bool:
    clause = statement.find(kind="import_clause") if uses.types else None
    names = Counter(name.text() for name in facts.of_kind(clause, "identifier")) if clause else {}
    return not uses.types.isdisjoint(names) and all(uses.values[name] == times for name, times in names.items())


def _import(node: "SgNode", uses: _Uses) -> Import | None:
    if node.kind() == "call_expression":
        arguments = node.field("arguments")
        given = [child for child in arguments.named_children() if child.kind() != "comment"] if arguments else []
        source = given[0] if given else None
        type_only = any(above.kind() in _TYPE_PLACES for above in node.ancestors())
    else:
        source = node.field("source") or node.find(kind="string")
        type_only = _takes_only_types(node)
    if source is None or source.kind() not in ("string", "template_string") or "${" in source.text():
        return None
    return Import(source.text()[1:-1], line_of(node), type_only, used_as_types=_is_used_as_types(node, uses))


def _takes_only_types(statement: "SgNode") -> bool:
    if "type" not in statement.text():
        return False
    if _is_marked_type(statement):
        return True
    # A default or namespace import is a value, whatever the braces beside it hold.
    clause = statement.find(kind="import_clause")
    if clause and not clause.text().startswith("{"):
        return False
    members = facts.of_kind(statement, "import_specifier", "export_specifier")
    return bool(members) and all(map(_is_marked_type, members))


def _is_marked_type(node: "SgNode") -> bool:
    return any(child.kind() in ("type", "typeof") for child in node.children())
