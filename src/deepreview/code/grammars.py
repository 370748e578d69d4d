"""What each grammar calls its definitions, names and imports."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

Kind = Literal["function", "type", "value"]


class Grammar(NamedTuple):
    """`name` is the parser's. The rest are kinds of node."""

    name: str
    definitions: Mapping[str, Kind]
    identifiers: tuple[str, ...]
    imports: tuple[str, ...]


def _grammar(name: str, *, functions: str, types: str, values: str, identifiers: str, imports: str) -> Grammar:
    groups: dict[Kind, str] = {"function": functions, "type": types, "value": values}
    definitions = {node: kind for kind, nodes in groups.items() for node in nodes.split()}
    return Grammar(name, definitions, ("identifier", *identifiers.split()), tuple(imports.split()))


_PYTHON = _grammar(
    "python",
    functions="function_definition",
    types="class_definition",
    values="assignment",
    identifiers="",
    imports="import_statement import_from_statement",
)
# JavaScript is read with this grammar too, which takes JSX and most Flow types.
_TSX = _grammar(
    "tsx",
    functions="function_declaration generator_function_declaration method_definition method_signature "
    "abstract_method_signature function_signature function_expression generator_function arrow_function",
    types="class_declaration abstract_class_declaration class interface_declaration type_alias_declaration "
    "enum_declaration",
    values="variable_declarator public_field_definition property_signature enum_assignment pair assignment_expression",
    identifiers="type_identifier property_identifier private_property_identifier shorthand_property_identifier "
    "shorthand_property_identifier_pattern",
    imports="import_statement",
)
_GO = _grammar(
    "go",
    functions="function_declaration method_declaration method_elem func_literal",
    types="type_spec type_alias",
    values="const_spec var_spec field_declaration",
    identifiers="type_identifier field_identifier",
    imports="import_spec",
)
_RUST = _grammar(
    "rust",
    functions="function_item function_signature_item macro_definition",
    types="struct_item enum_item union_item trait_item type_item impl_item",
    values="const_item static_item field_declaration enum_variant",
    identifiers="type_identifier field_identifier shorthand_field_identifier",
    imports="use_declaration mod_item",
)
_JAVA = _grammar(
    "java",
    functions="method_declaration constructor_declaration compact_constructor_declaration",
    types="class_declaration interface_declaration enum_declaration record_declaration annotation_type_declaration",
    values="field_declaration constant_declaration enum_constant",
    identifiers="type_identifier",
    imports="import_declaration",
)
_C = _grammar(
    "c",
    functions="function_definition preproc_function_def",
    types="type_definition struct_specifier union_specifier enum_specifier",
    values="declaration field_declaration enumerator preproc_def",
    identifiers="type_identifier field_identifier",
    imports="preproc_include",
)
_CPP = _C._replace(
    name="cpp",
    definitions={**_C.definitions, "class_specifier": "type", "alias_declaration": "type"},
    identifiers=(*_C.identifiers, "namespace_identifier"),
)

_BY_ENDING = {
    **dict.fromkeys(("py", "pyw", "pyi"), _PYTHON),
    **dict.fromkeys(("js", "jsx", "mjs", "cjs", "tsx"), _TSX),
    **dict.fromkeys(("ts", "mts", "cts", "vue", "svelte", "astro"), _TSX._replace(name="typescript")),
    "go": _GO,
    "rs": _RUST,
    "java": _JAVA,
    "c": _C,
    **dict.fromkeys(("h", "cc", "cpp", "cxx", "hh", "hpp", "hxx"), _CPP),
}
_FAMILY_OF_GRAMMAR = {"tsx": "javascript", "typescript": "javascript", "cpp": "c"}
_FAMILIES = {ending: _FAMILY_OF_GRAMMAR.get(grammar.name, grammar.name) for ending, grammar in _BY_ENDING.items()}


def grammar_of(path: str) -> Grammar | None:
    return _BY_ENDING.get(_ending(path))


def family_of(path: str) -> str | None:
    """Files of one family can use each other's names: python, javascript, go, rust, java or c."""
    return _FAMILIES.get(_ending(path))


def endings_of(family: str) -> list[str]:
    return [ending for ending, other in _FAMILIES.items() if other == family]


def _ending(path: str) -> str:
    return path.rpartition(".")[2].lower() if "." in path else ""
