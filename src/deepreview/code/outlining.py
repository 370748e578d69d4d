"""Makes an outline from a file's syntax tree. This runs in a child process: see `read_outlines`."""

import re
from collections.abc import Sequence
from typing import Any

from ast_grep_py import SgNode, SgRoot

from deepreview.code.grammars import Grammar, Kind, grammar_of
from deepreview.code.imports import components
from deepreview.code.isolated import serve
from deepreview.code.outline import Definition, Mention, Outline, Role

_ACCESSORS = {".", "?.", "->", "::"}
_NAME_FIELDS = ("declarator", "name", "left", "key", "property")
_FUNCTION_VALUES = {"function_expression", "generator_function", "arrow_function", "class"}
_DECORATING_PARENTS = {"decorated_definition", "template_declaration", "export_statement"}
_MEMBER_NODES = {"method_definition", "method_declaration", "pair", "field_declaration", "property_signature"}
_KEY_PARENTS = {"keyword_argument", "pair", "pair_pattern", "field_initializer", "field_pattern", "jsx_attribute"}
_KEY_NODES = {"shorthand_property_identifier_pattern", "shorthand_field_identifier"}
_ENUM_MEMBERS = {"enumerator"}
_CALL_FOLLOWS = re.compile(r" *(?:(?:::)?<[^()]{0,200}>|!|\?\.)? *\(")
_WRITE_FOLLOWS = re.compile(r" *(?:[-+*/|&?]{0,2}=(?![=>])|\+\+|--)")
_JAVASCRIPT_IMPORTS: Any = [
    {"kind": "export_statement", "has": {"field": "source", "kind": "string"}},
    {"kind": "variable_declarator", "has": {"field": "value", "regex": r"^(await )?(require|import)\("}},
]


def outline(path: str, text: str, names: Sequence[str]) -> Outline:
    grammar = grammar_of(path)
    assert grammar
    ending = path.rpartition(".")[2].lower()
    if ending in components.ENDINGS:
        text = components.scripts_of(text, ending).code
    root = SgRoot(text + "\n", grammar.name).root()
    imports = _imports(root, grammar)
    import_lines = {line for node in imports for line in range(_first_line(node), _last_line(node) + 1)}
    words = re.findall(r"\w+", " ".join(node.text() for node in imports))
    definitions = _definitions(root, grammar, is_header=ending.startswith("h"))
    return Outline(
        tuple(definition for definition in definitions if definition.line not in import_lines),
        tuple(_mentions(root, grammar, text.split("\n"), names, import_lines)),
        frozenset(words),
    )


def _imports(root: SgNode, grammar: Grammar) -> list[SgNode]:
    rules: Any = [{"kind": kind} for kind in grammar.imports]
    if grammar.name in ("tsx", "typescript"):
        rules += _JAVASCRIPT_IMPORTS
    # A Rust module with a body is no import.
    return [node for node in root.find_all(any=rules) if not node.field("body")]


def _definitions(root: SgNode, grammar: Grammar, *, is_header: bool) -> list[Definition]:
    found: list[Definition] = []
    # The definitions around the current node, each with the offset at which it ends.
    open_ones: list[tuple[int, Definition]] = []
    for node in root.find_all(any=[{"kind": kind} for kind in grammar.definitions]):
        place = node.range()
        while open_ones and open_ones[-1][0] <= place.start.index:
            open_ones.pop()
        around = [definition for _, definition in open_ones]
        in_function = any(definition.kind == "function" for definition in around)
        kind = _kind(node, grammar)
        if kind is None or (kind == "value" and in_function):
            continue
        parent = around[-1] if around else None
        member = _is_member(node, parent)
        owner = _declared_owner(node) or (parent.name if parent and member else "")
        private = (in_function and not member) or (not is_header and not member and _is_static(node))
        start, line, end = _start(node), _first_line(node), _last_line(node)
        definition = Definition(_name(node), kind, start, line, _signature_end(node, kind), end, member, owner, private)
        found.append(definition)
        open_ones.append((place.end.index, definition))
    return found


def _kind(node: SgNode, grammar: Grammar) -> Kind | None:
    """None for a node that defines nothing here, or whose definition is its parent's."""
    node_kind, kind = node.kind(), grammar.definitions[node.kind()]
    if node_kind in _FUNCTION_VALUES:
        parent = node.parent()
        return None if parent and grammar.definitions.get(parent.kind()) == "value" else kind
    if node_kind.endswith("_specifier"):
        return kind if node.field("body") else None
    if kind != "value":
        return kind
    value = _value(node)
    if value and value.kind() in _FUNCTION_VALUES:
        return "type" if value.kind() == "class" else "function"
    declarator = node.field("declarator")
    is_prototype = declarator and grammar.name in ("c", "cpp") and declarator.find(kind="function_declarator")
    return "function" if is_prototype else "value"


def _value(node: SgNode) -> SgNode | None:
    return node.field("value") or node.field("right")


def _name(node: SgNode) -> str:
    if node.kind() in ("impl_item", "generic_type"):
        below = node.field("type")
    elif node.kind() in ("reference_declarator", "parenthesized_declarator"):
        below = node.named_children()[-1] if node.named_children() else None
    else:
        below = next(filter(None, map(node.field, _NAME_FIELDS)), None)
    if below:
        return _name(below)
    return node.text().lstrip("#") if node.kind().endswith("identifier") else ""


def _is_member(node: SgNode, parent: Definition | None) -> bool:
    if node.kind() == "assignment_expression":
        return bool(_declared_owner(node))
    if node.kind() in _ENUM_MEMBERS or node.kind().endswith("_specifier"):
        return False
    return node.kind() in _MEMBER_NODES or bool(parent and parent.kind == "type") or bool(_declared_owner(node))


def _declared_owner(node: SgNode) -> str:
    """The type of a method that is defined outside it: Go's receiver, C++'s `Type::`, JavaScript's prototype."""
    if receiver := node.field("receiver"):
        named = receiver.find(kind="type_identifier")
        return named.text() if named else ""
    target = node.field("left") if node.kind() == "assignment_expression" else node.field("declarator")
    before_parameters = target.text().partition("(")[0] if target else ""
    owner = re.search(r"(\w+)(?:<.*>)?(?:::|\.prototype\.|\.)#?\w+$", before_parameters[-200:])
    return owner[1] if owner and owner[1] not in ("exports", "module") else ""


def _is_static(node: SgNode) -> bool:
    first = node.child(0)
    return bool(first and first.kind() == "storage_class_specifier" and first.text() == "static")


def _start(node: SgNode) -> int:
    """The first line, with the decorators, attributes and template parameters."""
    parent = node.parent()
    first = parent if parent and parent.kind() in _DECORATING_PARENTS else node
    while (before := first.prev()) and before.kind() in ("attribute_item", "decorator"):
        first = before
    return _first_line(first)


def _signature_end(node: SgNode, kind: Kind) -> int:
    value = _value(node) if kind != "value" else None
    body = node.field("body") or (value and value.field("body"))
    if not body:
        return _first_line(node) if kind == "type" else _last_line(node)
    before = body.prev()
    while before and before.kind() == "comment":
        before = before.prev()
    return _last_line(before) if before else _first_line(body)


def _mentions(
    root: SgNode, grammar: Grammar, lines: Sequence[str], names: Sequence[str], import_lines: set[int]
) -> list[Mention]:
    mentions, aliases = [], {}
    for node in _named(root, grammar, names):
        mentions.append(_mention(node, node.text().lstrip("#"), lines, import_lines))
        if mentions[-1].role == "import" and (alias := _alias(node)):
            aliases[alias] = mentions[-1].name
    for node in _named(root, grammar, [alias for alias in aliases if alias not in names]):
        mentions.append(_mention(node, aliases[node.text().lstrip("#")], lines, import_lines))
    if grammar.name in ("c", "cpp") and names:
        # The parser takes the body of a macro as one piece of text.
        for body in root.find_all(kind="preproc_arg"):
            used = sorted(set(re.findall(r"\w+", body.text())).intersection(names))
            mentions += [Mention(name, _first_line(body), _last_line(body), "other") for name in used]
    return mentions


def _named(root: SgNode, grammar: Grammar, names: Sequence[str]) -> list[SgNode]:
    if not names:
        return []
    choices = "|".join(name.replace("$", r"\$") for name in names)
    return root.find_all(any=[{"kind": kind} for kind in grammar.identifiers], regex=f"^#?(?:{choices})$")


def _alias(node: SgNode) -> str:
    """The `b` of an imported `a as b`."""
    parent = node.parent()
    holder = parent.parent() if parent and parent.kind() in ("dotted_name", "scoped_identifier") else parent
    alias = holder.field("alias") if holder else None
    return alias.text() if alias and re.fullmatch(r"[\w$]+", alias.text()) else ""


def _mention(node: SgNode, name: str, lines: Sequence[str], import_lines: set[int]) -> Mention:
    end = node.range().end
    line, parent = end.line + 1, node.parent()
    assert parent
    role: Role = "other"
    if line in import_lines:
        role = "import"
    elif _CALL_FOLLOWS.match(lines[end.line], end.column) or parent.kind().startswith(("jsx_open", "jsx_self")):
        role = "call"
    elif _WRITE_FOLLOWS.match(lines[end.line], end.column):
        role = "write"
    is_key = node.kind() in _KEY_NODES or (parent.kind() in _KEY_PARENTS and not node.prev())
    if parent.kind() == "literal_element" and (colon := parent.next()):
        is_key = colon.kind() == ":"
    return Mention(name, line, _end_of_call(node) if role == "call" else line, role, _qualifier(node), is_key)


def _qualifier(node: SgNode) -> str | None:
    accessor = node.prev()
    if accessor is None or (accessor.kind() not in _ACCESSORS and accessor.kind() != "optional_chain"):
        return None
    before = accessor.prev()
    word = re.search(r"([\w$]+)(?:\(\))?$", before.text()[-100:]) if before else None
    return word[1] if word else ""


def _end_of_call(name: SgNode) -> int:
    above: SgNode | None = name
    for _ in range(3):
        above = above.parent() if above else None
        if above and above.field("arguments"):
            return _last_line(above)
    return _first_line(name)


def _first_line(node: SgNode) -> int:
    return node.range().start.line + 1


def _last_line(node: SgNode) -> int:
    """A node that takes its line feed with it ends at the very start of the next line."""
    place = node.range()
    return place.end.line + (place.end.column > 0 or place.end.line == place.start.line)


if __name__ == "__main__":
    serve(outline)
