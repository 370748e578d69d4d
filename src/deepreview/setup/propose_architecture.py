"""Proposes `.deep-review/rules.yaml`: the layers, limits and names that the project and its recent commits keep to."""

import posixpath
from typing import NamedTuple

from deepreview.checks.run import DUPLICATE, FILE_LINES, LAYERS
from deepreview.policy.architecture import ARCHITECTURE_PATH, Architecture, EntropySection
from deepreview.policy.fitness import Fitness
from deepreview.setup.proposed import Proposed, Trial, yaml_list
from deepreview.setup.survey import Survey
from deepreview.text.strings import count

_HEADING = "# Reviewers read all of this file, so add any rule in your own words. The keys below are also checked."
_FRAGMENT_TOKENS = (50, 100, 150, 250)


class _Section(NamedTuple):
    facts: list[str]
    lines: list[str]
    trial: Trial | None = None


def propose_architecture(survey: Survey) -> Proposed:
    facts, lines, trials = [], [_HEADING], []
    for section in (_layers(survey), _line_limit(survey), _naming(survey), _duplicates(survey)):
        facts += section.facts
        lines += section.lines
        if section.trial:
            trials.append(section.trial)
    return Proposed(ARCHITECTURE_PATH, "the shape of the code", facts, "\n".join(lines) + "\n", tuple(trials))


def _layers(survey: Survey) -> _Section:
    layers = survey.layers
    example = ["# architecture:", "#   layers: [api, service, storage]", "#   cross_cutting: [config]"]
    if not layers.order:
        return _Section(["Layers: none, as the imports show no order"], example)
    rules = Architecture(layers=layers.order, cross_cutting=layers.cross_cutting)
    warned = survey.history.warnings(rules, Fitness(), [LAYERS])[LAYERS]
    if not survey.history.is_rare(warned):
        return _Section([f"Layers: none, as {count(len(warned), 'recent commit')} went against today's order"], example)

    along, against = count(layers.imports_along, "import"), len(survey.try_out(rules, Fitness()).findings) or "none"
    chain = " → ".join(map(posixpath.basename, layers.order))
    facts = [f"Layers: {chain} ({along} with this order, {against} against it)"]
    if layers.cross_cutting:
        facts.append(f"Open to every layer: {', '.join(map(posixpath.basename, layers.cross_cutting))}")
    if layers.tangled:
        facts.append(f"In no layer, as their imports go both ways: {', '.join(layers.tangled)}")
    lines = [
        "architecture:",
        "  # A layer may import from later ones. Where two do not import each other, their order is a guess.",
        f"  layers: {yaml_list(layers.order)}",
        "  direction: top-down",
        f"  cross_cutting: {yaml_list(layers.cross_cutting)}",
    ]
    return _Section(facts, lines, Trial(LAYERS, warned))


def _line_limit(survey: Survey) -> _Section:
    no_tests = "  check_tests: false"
    for limit in survey.line_limits:
        rules = Architecture(max_file_lines=limit, limits_tests=False)
        warned = survey.history.warnings(rules, Fitness(), [FILE_LINES])[FILE_LINES]
        if survey.history.is_rare(warned):
            over = count(len(survey.try_out(rules, Fitness()).findings), "file")
            comment = "  # A warning when a change takes a file past this."
            return _Section(
                [f"File limit: {limit:,} lines, tests aside ({over} over that today)"],
                ["style:", comment, f"  max_file_lines: {limit}", no_tests],
                Trial(FILE_LINES, warned),
            )
    return _Section(["File limit: none, as long files are usual here"], ["style:", "  # max_file_lines: 500", no_tests])


def _naming(survey: Survey) -> _Section:
    if survey.naming is None:
        return _Section(["Naming: none, as no convention prevails"], ["  # naming: snake_case"])
    return _Section([f"Naming: {survey.naming} (checked by `deepreview entropy`)"], [f"  naming: {survey.naming}"])


def _duplicates(survey: Survey) -> _Section:
    """The lowest floor for look-alike fragments that is rarely reached, or that no higher one improves on."""
    history = survey.history
    floor, warned = 0, set(range(len(history)))
    for tokens in _FRAGMENT_TOKENS:
        rules = Architecture(entropy=EntropySection(min_fragment_tokens=tokens, check_tests=False))
        still_warned = history.warnings(rules, Fitness(), [DUPLICATE], among=warned)[DUPLICATE]
        if not floor or still_warned < warned:
            floor, warned = tokens, still_warned
        if history.is_rare(warned):
            break
    fact = "Duplicates: a warning from 50 tokens, except among tests"
    if floor > _FRAGMENT_TOKENS[0]:
        fact += f"; from {floor} for a part of a function that has other names or literals"
    lines = [
        "entropy:",
        "  # With fewer copies than this, a duplicate is only a note.",
        "  max_similar_blocks: 2",
        "  # So is a shorter part of a function, unless it is copied word for word.",
        f"  min_fragment_tokens: {floor}",
        "  check_tests: false",
    ]
    return _Section([fact], lines, Trial(DUPLICATE, warned))
