"""Imports that go up the layers."""

import posixpath
from collections.abc import Callable, Iterable
from functools import cache
from typing import NamedTuple

from deepreview.checks.import_graph import Edge, Graph, Imports, unknown_aliases, unread_languages
from deepreview.checks.outcome import CheckOutcome
from deepreview.checks.project import beyond
from deepreview.checks.rule import Check
from deepreview.code.file_kinds import is_test_folder
from deepreview.code.languages import language_of
from deepreview.model.results import Finding
from deepreview.problems import Problem

LayerOf = Callable[[str], str | None]


class _Violation(NamedTuple):
    edge: Edge
    lower: str
    upper: str


def check_layers(check: Check, imports: Imports) -> CheckOutcome:
    project = check.project
    layer_of = _layer_finder((*check.rule.layers, *check.rule.cross_cutting))
    sources = [path for path in imports.suspects if layer_of(path) in check.rule.layers and check.covers(path)]
    found = _violations(check, imports.now, sources, layer_of)
    found = [violation for violation in found if not _is_exempt(check, violation.edge)]
    if found and project.only_new:
        old_sources = {*project.old_files, *(path for path in sources if not project.edited(path))}
        old = _violations(check, imports.before, filter(check.covers, old_sources), layer_of)
        # Counted by layer, so that an import that moves to another file of its layer is not new.
        found.sort(key=lambda violation: project.wrote(violation.edge.source, violation.edge.line))
        known = [(violation.lower, violation.edge.unit) for violation in old]
        found = beyond(found, known, lambda violation: (violation.lower, project.old_path(violation.edge.unit)))
    one_a_line = {(v.edge.source, v.edge.line, v.upper): v for v in sorted(found, reverse=True)}
    return (
        CheckOutcome(tuple(_finding(check, v) for v in sorted(one_a_line.values())), _empty_layers(check, layer_of))
        + check.unchecked(imports.troubles(sources))
        + unknown_aliases(check, imports, sources)
        + unread_languages(check, lambda path: layer_of(path) in check.rule.layers)
    )


def _is_exempt(check: Check, edge: Edge) -> bool:
    blob = check.project.now.blob(edge.source)
    return blob is not None and edge.line in check.exempt_lines(edge.source, blob)


def _layer_finder(layers: tuple[str, ...]) -> LayerOf:
    """A file is in the outermost layer that its path names. What lies in a folder of tests is in none."""
    spellings = [(f"{form.strip('/').lower()}/", name) for name in layers for form in (name, name.replace(".", "/"))]
    spellings.sort(key=lambda spelling: -len(spelling[0]))

    @cache
    def layer_of(path: str) -> str | None:
        folder, name = posixpath.split(path.lower())
        rest = posixpath.join(folder, name.partition(".")[0], "")
        while rest:
            if layer := next((layer for spelling, layer in spellings if rest.startswith(spelling)), None):
                return layer
            outermost, _, rest = rest.partition("/")
            if is_test_folder(outermost):
                break
        return None

    return layer_of


def _violations(check: Check, graph: Graph, sources: Iterable[str], layer_of: LayerOf) -> list[_Violation]:
    layers, found = check.rule.layers, {}
    for source in sources:
        if (lower := layer_of(source)) and lower in layers:
            above = set(layers[: layers.index(lower)]) - set(check.rule.cross_cutting)
            for edge in graph.edges(source):
                if (upper := layer_of(edge.target)) and upper in above:
                    found[source, edge.line, edge.unit] = _Violation(edge, lower, upper)
    return list(found.values())


def _finding(check: Check, violation: _Violation) -> Finding:
    edge, lower, upper = violation
    return check.finding(
        edge.source,
        edge.line,
        f"The layer '{lower}' imports from '{upper}', which is above it",
        f"{edge.source} imports {edge.unit}. Imports may only go this way: {' → '.join(check.rule.layers)}.",
        f"Move what is needed down into '{lower}' or below, or have '{upper}' pass it in.",
        "architecture",
    )


def _empty_layers(check: Check, layer_of: LayerOf) -> tuple[Problem, ...]:
    if not check.project.whole:
        return ()
    used = {layer_of(path) for path in check.project.now.paths if language_of(path)}
    empty = (layer for layer in check.rule.layers if layer not in used)
    return tuple(
        Problem("warning", f"The layer '{layer}' of {check.name} names no folder or module.") for layer in empty
    )
