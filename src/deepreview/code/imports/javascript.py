"""JavaScript and TypeScript: `import`, `export … from`, `require` and `import()`, also in components."""

import re
from collections import Counter
from collections.abc import Mapping, Set
from typing import TYPE_CHECKING, Any, NamedTuple

from deepreview.code.imports import components, facts
from deepreview.code.imports.facts import Facts, Import, line_of
from deepreview.code.imports.javascript_tokens import scan_imports
from deepreview.code.imports.node_modules import SETTINGS, Resolver

if TYPE_CHECKING:
    from ast_grep_py import SgNode

__all__ = ["SETTINGS", "Resolver", "read"]

# Tried in turn: a `.js` file may hold Flow types, which mostly read as TypeScript.
_GRAMMARS = {
    **dict.fromkeys(("js", "jsx", "mjs", "cjs"), ("javascript", "tsx")),
    **dict.fromkeys(("ts", "mts", "cts"), ("typescript",)),
    **dict.fromkeys(components.ENDINGS, ("typescript", "tsx")),
    "tsx": ("tsx",),
}
_IMPORTING: Any = [
    {"kind": "import_statement"},
    {"kind": "export_statement", "has": {"field": "source", "kind": "string"}},
    {"kind": "call_expression", "has": {"field": "function", "regex": "^(require|import)$"}},
]
_TYPE_PLACES = {"type_annotation", "type_alias_declaration", "type_arguments", "type_query", "interface_declaration"}
_FUNCTIONS = {"function_expression", "arrow_function"}
_DEFINITIONS = {
    *("function_declaration", "generator_function", "generator_function_declaration", "method_definition"),
}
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
    if ending not in components.ENDINGS:
        return _read_script(text, ending, markup="")
    scripts = components.scripts_of(text, ending)
    found = _read_script(scripts.code, ending, scripts.markup)
    return Facts(found.imports, trouble=scripts.trouble or found.trouble)


def _read_script(text: str, ending: str, markup: str) -> Facts:
    attempts = []
    for respell in (False, True):
        for old, new in _RESPELLINGS if respell else ():
            text = re.sub(old, new, text)
        for grammar in _GRAMMARS[ending]:
            root = facts.parse(text, grammar)
            uses = _Uses() if ending in ("js", "jsx", "mjs", "cjs") else _uses(root, markup)
            faults = [node for node in facts.faults(root) if not _is_markup(node)]
            attempts.append(Facts(_imports(root, uses), trouble=facts.syntax_trouble(faults)))
            if not faults:
                return attempts[-1]
    return _completed_from_tokens(attempts[0], text)


def _completed_from_tokens(parsed: Facts, text: str) -> Facts:
    """The grammar lags behind the language, so a file that it rejects may be valid. Its tokens then say the rest."""
    scanned = scan_imports(text)
    root = facts.parse(scanned.code, "typescript")
    known = {(found.module, found.line) for found in parsed.imports}
    missed = [found for found in _imports(root, _Uses()) if (found.module, found.line) not in known]
    imports = sorted([*parsed.imports, *missed], key=lambda found: found.line)
    return Facts(tuple(imports), trouble="" if scanned.whole and not facts.faults(root) else parsed.trouble)


def _imports(root: "SgNode", uses: _Uses) -> tuple[Import, ...]:
    found = (_import(node, uses) for node in root.find_all(any=_IMPORTING))
    return tuple(filter(None, found))


def _is_markup(fault: "SgNode") -> bool:
    """The grammars refuse a bare `&` in JSX text and attributes, where no import can hide."""
    parent = fault.parent()
    return bool(parent and parent.kind() in ("jsx_element", "string") and fault.text().startswith("&"))


def _uses(root: "SgNode", markup: str) -> _Uses:
    found = facts.of_kind(root, "identifier", "shorthand_property_identifier", "type_identifier", "decorator")
    kinds = [node.kind() for node in found]
    # Decorators can turn the types of parameters into values.
    if "decorator" in kinds:
        return _Uses()
    values, types = Counter(re.findall(r"[\w$]+", markup)), set()
    # A template may spell the component `UserCard` as `<user-card>`.
    values.update(tag.title().replace("-", "") for tag in re.findall(r"<([a-z][\w-]*)", markup))
    for node, kind in zip(found, kinds, strict=True):
        if kind == "type_identifier":
            types.add(node.text())
        else:
            values[node.text()] += 1
    return _Uses(values, types)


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
        deferred = facts.field_text(node, "function") == "import" or any(map(_runs_later, node.ancestors()))
    else:
        source = node.field("source") or node.find(kind="string")
        type_only, deferred = _takes_only_types(node), False
    if source is None or source.kind() not in ("string", "template_string") or "${" in source.text():
        return None
    used_as_types = _is_used_as_types(node, uses)
    return Import(source.text()[1:-1], line_of(node), type_only, used_as_types=used_as_types, deferred=deferred)


def _runs_later(node: "SgNode") -> bool:
    """Whether this is a function, other than one that is called on the spot, as `(function () { … })()` is."""
    if node.kind() not in _FUNCTIONS:
        return node.kind() in _DEFINITIONS
    callee = node
    while (outer := callee.parent()) and _only_wraps(outer):
        callee = outer
    called = outer.field("function") if outer and outer.kind() == "call_expression" else None
    return called is None or called.range().start.index != callee.range().start.index


def _only_wraps(node: "SgNode") -> bool:
    return node.kind() == "parenthesized_expression" or facts.field_text(node, "property") in ("call", "apply")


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
