"""`.deep-review/fitness.json`: rules about the shape of the code, each of which a check computes."""

import json
import math
import re
from typing import Annotated, Literal

from msgspec import Meta, Struct

from deepreview.code.jsonc import JSON_STRING, strict_json
from deepreview.policy.architecture import Positive, near_misses, policy_text
from deepreview.policy.files import read_policy_file
from deepreview.policy.shapes import Glob, decode
from deepreview.policy.yaml_file import PolicyError, Value, parse_yaml
from deepreview.problems import Problem, suggestion
from deepreview.system.tree import Tree

FITNESS_PATH = ".deep-review/fitness.json"

Globs = tuple[Glob, ...] | Glob
Kind = Literal["circular", "layer-violation", "line-count", "forbidden-pattern", "colocated"]

_CHECKS_OF_TYPE: dict[str, tuple[Kind, ...]] = {
    "dependency": ("circular", "layer-violation"),
    "file-metric": ("line-count",),
    "forbidden-pattern": ("forbidden-pattern",),
    "structure": ("colocated",),
}
_NEEDED_FIELDS: dict[Kind, tuple[str, ...]] = {
    "circular": (),
    "layer-violation": ("layers",),
    "line-count": ("max",),
    "forbidden-pattern": ("pattern",),
    "colocated": ("source", "test"),
}
# The regex library unrolls counted repeats as it compiles, and has no time limit for that.
_MAX_UNROLLED = 100_000


class RuleShape(Struct, frozen=True, kw_only=True):
    """One rule. `required` findings are critical and `advisory` ones are notes."""

    id: Annotated[str, Meta(min_length=1)]
    type: Annotated[str, Meta(examples=list(_CHECKS_OF_TYPE))]
    severity: Literal["required", "advisory"]
    check: Annotated[str, Meta(examples=["circular", "layer-violation", "line-count", "colocated"])] = ""
    description: str = ""
    include: Globs = ()
    exclude: Globs = ()
    layers: tuple[str, ...] = ()
    cross_cutting: tuple[str, ...] = ()
    max: Positive | None = None
    pattern: str = ""
    source: Globs = ()
    test: Globs = ()


class FitnessFile(Struct, frozen=True, kw_only=True):
    """The fitness rules."""

    version: Literal[1] = 1
    rules: tuple[RuleShape, ...]


class FitnessRule(Struct, frozen=True, kw_only=True):
    id: str
    kind: Kind
    required: bool
    line: int | None = None
    description: str = ""
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    layers: tuple[str, ...] = ()
    cross_cutting: tuple[str, ...] = ()
    max: int = 0
    pattern: str = ""
    source: tuple[str, ...] = ()
    test: tuple[str, ...] = ()


class Fitness(Struct, frozen=True):
    text: str = ""
    rules: tuple[FitnessRule, ...] = ()


def load_fitness(tree: Tree) -> tuple[Fitness, list[Problem]]:
    try:
        text = policy_text(read_policy_file(tree, FITNESS_PATH) or b"")
        items = _listed_rules(text)
    except PolicyError as error:
        return Fitness(), [error.problem()]
    rules: dict[str, FitnessRule] = {}
    problems: list[Problem] = []
    for item in items:
        try:
            if rule := _rule(item, problems):
                if first := rules.get(rule.id):
                    raise item.error(f"The id '{rule.id}' is repeated; it is also on line {first.line}. Rename one.")
                rules[rule.id] = rule
        except PolicyError as error:
            problems.append(error.problem())
    return Fitness(text, tuple(rules.values())), problems


def _listed_rules(text: str) -> list[Value]:
    text = strict_json(text)
    if not text.strip():
        return []
    try:
        json.loads(text)
    except json.JSONDecodeError as error:
        raise PolicyError(FITNESS_PATH, error.lineno, _explain(error)) from None
    except (RecursionError, ValueError):
        raise PolicyError(FITNESS_PATH, 1, "The file is nested too deep, or holds an endless number.") from None
    # It is read again as YAML for the lines. That knows all of JSON but surrogate pairs and tabs outside brackets.
    text = re.sub(rf"({JSON_STRING})|\t", lambda found: _respelled(found[1]) if found[1] else " ", text)
    top = parse_yaml(text.encode(errors="replace"), FITNESS_PATH)
    given = top.mapping()
    if "version" in given and given["version"].plain() not in (1, "1", "1.0"):
        raise given["version"].error("This deepreview reads only version 1 of the file. Upgrade it, or write 1.")
    if given and "rules" not in given:
        raise top.error("The file needs the key 'rules'.")
    return top.at("rules").items()


def _respelled(string: str) -> str:
    return json.dumps(json.loads(string), ensure_ascii=False) if "\\ud" in string.lower() else string


def _explain(error: json.JSONDecodeError) -> str:
    found = error.doc[error.pos : error.pos + 1]
    hint = ""
    if "escape" in error.msg:
        hint = " Write each backslash twice."
    elif found and found in "'“”‘’":  # noqa: RUF001
        hint = ' Use plain double quotes (").'
    elif found == "\u00a0":
        hint = " The line holds a no-break space; use plain spaces."
    return f"Not valid JSON: {error.msg.removesuffix(' at')} at column {error.colno}.{hint}"


def _rule(item: Value, problems: list[Problem]) -> FitnessRule | None:
    if "type" not in item.mapping():
        raise item.error("The rule needs the key 'type'.")
    written = decode(item.at("type"), str)
    if not (checks := _CHECKS_OF_TYPE.get(written.strip().lower())):
        message = f"No check computes the type '{written}', so the rule is left to the reviewers."
        problems.append(item.at("type").error(f"{message} {suggestion(written, _CHECKS_OF_TYPE)}").problem("warning"))
        return None
    shape = decode(Value(item.path, item.node, "rule", item.line), RuleShape)
    problems += near_misses(item, RuleShape)
    kind = _kind(shape, checks, item)
    for field in _NEEDED_FIELDS[kind]:
        if not getattr(shape, field):
            raise item.error(f"The {kind} rule '{shape.id}' needs the key '{field}'.")
    if kind == "forbidden-pattern":
        _check_pattern(shape.pattern, item.at("pattern"))
    return FitnessRule(
        id=shape.id.strip(),
        kind=kind,
        required=shape.severity == "required",
        line=item.line,
        description=shape.description,
        include=_listed(shape.include),
        exclude=_listed(shape.exclude),
        layers=shape.layers,
        cross_cutting=shape.cross_cutting,
        max=shape.max or 0,
        pattern=shape.pattern,
        source=_listed(shape.source),
        test=_listed(shape.test),
    )


def _kind(shape: RuleShape, checks: tuple[Kind, ...], item: Value) -> Kind:
    written = shape.check.strip().lower()
    for kind in checks:
        if kind in (written, "forbidden-pattern") or (not written and len(checks) == 1):
            return kind
    cause = f"cannot have the check '{shape.check}'" if written else "needs the key 'check'"
    raise item.at("check").error(f"The {shape.type} rule '{shape.id}' {cause}. {suggestion(written, checks)}")


def _listed(globs: Globs) -> tuple[str, ...]:
    return (globs,) if isinstance(globs, str) else globs


def _check_pattern(pattern: str, where: Value) -> None:
    import regex

    if "\b" in pattern:
        raise where.error(r"JSON reads \b as a backspace. Write \\b for a word boundary.")
    repeats = [(after_group, max(1, int(least))) for after_group, least in re.findall(r"([)}]?)\{(\d{1,12})", pattern)]
    plain = max((least for after_group, least in repeats if not after_group), default=1)
    if plain * math.prod(least for after_group, least in repeats if after_group) > _MAX_UNROLLED:
        raise where.error(f"The pattern's counted repeats multiply to more than {_MAX_UNROLLED:,}, the limit.")
    try:
        regex.compile(pattern)
    except (regex.error, RecursionError, OverflowError, ValueError, KeyError) as error:
        raise where.error(f"The pattern is not a regular expression: {error}.") from None
