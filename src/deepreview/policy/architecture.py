"""`.deep-review/rules.yaml`: the team's architecture. All of it goes to reviewers; these parts are also computed."""

import json
import re
from typing import Annotated, Any, Literal, TypeVar, cast, get_args

from msgspec import Meta, Struct

from deepreview.policy.files import read_policy_file
from deepreview.policy.shapes import decode
from deepreview.policy.yaml_file import PolicyError, Value, parse_yaml
from deepreview.problems import Problem, suggestion
from deepreview.system.tree import Tree
from deepreview.text.secrets import without_keys

ARCHITECTURE_PATH = ".deep-review/rules.yaml"

Convention = Literal["snake_case", "camelCase", "PascalCase", "kebab-case"]
Positive = Annotated[int, Meta(ge=1)]
Section = TypeVar("Section", bound=Struct)


class LayersSection(Struct, frozen=True):
    """A file may import from its own layer, later ones and the cross-cutting ones."""

    layers: tuple[str, ...] = ()
    direction: Annotated[str, Meta(examples=["top-down", "bottom-up"])] = "top-down"
    cross_cutting: tuple[str, ...] = ()


class StyleSection(Struct, frozen=True):
    """With `check_tests` false, tests may be of any length."""

    max_file_lines: Positive | None = None
    check_tests: bool = True
    naming: Annotated[str, Meta(examples=list(get_args(Convention)))] | dict[str, Any] | None = None


class EntropySection(Struct, frozen=True):
    """A duplicate is a note while its copies number fewer than `max_similar_blocks`.

    So is a part of a function, with other names or literals, that has fewer tokens than `min_fragment_tokens`. With
    `check_tests` false, tests may repeat each other.
    """

    max_similar_blocks: Annotated[int, Meta(ge=0)] = 2
    min_fragment_tokens: Annotated[int, Meta(ge=0)] = 50
    check_tests: bool = True


class ArchitectureFile(Struct, frozen=True):
    """The architecture rules. Any other key is allowed, and is read by the reviewers alone."""

    architecture: LayersSection = LayersSection()
    style: StyleSection = StyleSection()
    entropy: EntropySection = EntropySection()


class Architecture(Struct, frozen=True, kw_only=True):
    text: str = ""
    # Topmost first, whichever way the file lists them.
    layers: tuple[str, ...] = ()
    cross_cutting: tuple[str, ...] = ()
    max_file_lines: int | None = None
    limits_tests: bool = True
    naming: Convention | None = None
    entropy: EntropySection = EntropySection()


def load_architecture(tree: Tree) -> tuple[Architecture, list[Problem]]:
    try:
        content = read_policy_file(tree, ARCHITECTURE_PATH) or b""
        top = parse_yaml(content, ARCHITECTURE_PATH)
        problems = near_misses(top, ArchitectureFile)
    except PolicyError as error:
        return Architecture(), [error.problem()]
    layers = _section(top.at("architecture"), LayersSection, problems)
    style = _section(top.at("style"), StyleSection, problems)
    entropy = _section(top.at("entropy"), EntropySection, problems)
    direction = _known(layers.direction, ("top-down", "bottom-up"), top.at("architecture", "direction"), problems)
    naming = None
    if isinstance(style.naming, str):
        naming = _known(style.naming, get_args(Convention), top.at("style", "naming"), problems)
    architecture = Architecture(
        text=policy_text(content),
        layers={"top-down": layers.layers, "bottom-up": layers.layers[::-1], None: ()}[direction],
        cross_cutting=layers.cross_cutting,
        max_file_lines=style.max_file_lines,
        limits_tests=style.check_tests,
        naming=cast(Convention | None, naming),
        entropy=entropy,
    )
    return architecture, problems


def policy_text(content: bytes) -> str:
    return without_keys(content.decode(json.detect_encoding(content), errors="replace")).replace("\r\n", "\n")


def near_misses(value: Value, shape: type[Struct]) -> list[Problem]:
    """Unknown keys are allowed, but one that is nearly a computed key would silently switch its check off."""
    given = value.mapping()
    absent = [key for key in shape.__struct_encode_fields__ if key not in given]
    problems = []
    for key, item in given.items():
        if key not in shape.__struct_encode_fields__ and absent:
            from difflib import get_close_matches

            if near := get_close_matches(key.lower(), absent, n=1, cutoff=0.82):
                problems.append(item.error(f"No check reads the key '{key}'. Did you mean '{near[0]}'?"))
    return [error.problem("warning") for error in problems]


def _section(value: Value, shape: type[Section], problems: list[Problem]) -> Section:
    try:
        problems += near_misses(value, shape)
        return decode(value, shape)
    except PolicyError as error:
        problems.append(error.problem())
        return shape()


def _known(word: str, choices: tuple[str, ...], where: Value, problems: list[Problem]) -> str | None:
    """The choice that the word spells, in any case and with any separators. Other words are prose for reviewers."""
    spelled = {re.sub("[^a-z]", "", choice.lower()): choice for choice in choices}
    if choice := spelled.get(re.sub("[^a-z]", "", word.lower())):
        return choice
    message = f"{where.label} is '{word}', which no check computes, so it is left to the reviewers."
    problems.append(where.error(f"{message} {suggestion(word, choices)}").problem("warning"))
    return None
