"""Import cycles, each shown as its chain of files."""

from collections import Counter, deque
from collections.abc import Callable, Iterable
from functools import cache
from itertools import pairwise

from msgspec.structs import replace

from deepreview.checks.import_graph import Edge, Imports, unknown_aliases, unread_languages
from deepreview.checks.outcome import CheckOutcome
from deepreview.checks.rule import Check
from deepreview.model.results import Finding

Successors = Callable[[str], Iterable[str]]

_MAX_CYCLES_PER_TANGLE = 10
_MAX_FILES_IN_TITLE = 4


def check_cycles(check: Check, imports: Imports) -> CheckOutcome:
    sources = list(filter(check.covers, imports.suspects))
    at_load, at_any_time = _Cycles(check, imports, deferred=False), _Cycles(check, imports, deferred=True)
    suspects = at_load.suspects(sources)
    tangle_of = tangles([edge.target for edge in suspects], at_load.edges_from)
    findings = at_load.findings(suspects, tangle_of)

    others = [edge for edge in at_any_time.suspects(sources) if not _lies_on_a_cycle(edge, tangle_of)]
    wider_tangle_of = tangles([edge.target for edge in others], at_any_time.edges_from)
    findings += at_any_time.findings(others, wider_tangle_of)
    # A file that a new import leads to might lead back.
    return (
        CheckOutcome(tuple(findings))
        + check.unchecked(imports.troubles(sources, tangle_of))
        + unknown_aliases(check, imports, sources)
        + unread_languages(check, lambda _: bool(check.rule.include))
    )


class _Cycles:
    """The cycles among the imports that run while a file loads, or with `deferred` among those put off too."""

    def __init__(self, check: Check, imports: Imports, *, deferred: bool) -> None:
        self._check, self._imports, self._deferred = check, imports, deferred
        self._covers = cache(check.covers)
        self.edges_from = cache(self._find_edges)

    def _find_edges(self, path: str) -> dict[str, Edge]:
        edges: dict[str, Edge] = {}
        for edge in sorted(self._imports.now.edges(path), key=lambda edge: edge.deferred):
            if not edge.type_only and (self._deferred or not edge.deferred) and self._covers(edge.target):
                edges.setdefault(edge.target, edge)
        return edges

    def suspects(self, sources: list[str]) -> list[Edge]:
        project = self._check.project
        edges = [edge for path in sources for edge in sorted(self.edges_from(path).values())]
        if not project.only_new:
            return edges
        # Of the imports that close one cycle, blame one that the change wrote.
        new = (edge for edge in edges if not self._imports.had(edge))
        return sorted(new, key=lambda edge: not project.edited(edge.source))

    def findings(self, suspects: list[Edge], tangle_of: dict[str, str]) -> list[Finding]:
        sizes, reported = Counter(tangle_of.values()), Counter[str]()
        findings, shown = [], set[tuple[str, str]]()
        for edge in suspects:
            tangle = tangle_of[edge.target]
            if tangle_of.get(edge.source) != tangle or (edge.source, edge.unit) in shown:
                continue
            reported[tangle] += 1
            if reported[tangle] <= (1 if self._deferred else _MAX_CYCLES_PER_TANGLE):
                chain = [edge.source, *shortest_chain(edge.target, edge.source, self.edges_from)]
                steps = [self.edges_from(source)[target] for source, target in pairwise(chain)]
                shown.update((step.source, step.unit) for step in steps)
                findings.append(_finding(self._check, steps, sizes[tangle]))
        return findings


def _lies_on_a_cycle(edge: Edge, tangle_of: dict[str, str]) -> bool:
    return not edge.deferred and edge.source in tangle_of and tangle_of[edge.source] == tangle_of.get(edge.target)


def tangles(starts: Iterable[str], successors: Successors) -> dict[str, str]:
    """For each file that can be reached, one file that stands for its strongly connected component (Tarjan)."""
    tangle_of: dict[str, str] = {}
    order: dict[str, int] = {}
    lowest: dict[str, int] = {}
    unplaced: list[str] = []
    for start in starts:
        walk = [] if start in order else [(start, iter(successors(start)))]
        while walk:
            node, ahead = walk[-1]
            if node not in order:
                order[node] = lowest[node] = len(order)
                unplaced.append(node)
            if (following := next((other for other in ahead if other not in order), None)) is not None:
                walk.append((following, iter(successors(following))))
                continue
            walk.pop()
            lowest[node] = min(lowest[other] for other in (node, *successors(node)) if other not in tangle_of)
            while lowest[node] == order[node] and node not in tangle_of:
                tangle_of[unplaced.pop()] = node
    return tangle_of


def shortest_chain(start: str, end: str, successors: Successors) -> list[str]:
    """Both ends included. There must be one."""
    came_from, queue = {start: start}, deque([start])
    while end not in came_from:
        node = queue.popleft()
        for following in sorted(successors(node)):
            if following not in came_from:
                came_from[following] = node
                queue.append(following)
    chain = [end]
    while chain[-1] != start:
        chain.append(came_from[chain[-1]])
    return chain[::-1]


def _finding(check: Check, steps: list[Edge], tangled: int) -> Finding:
    first = steps[0]
    files = [step.source for step in steps]
    short = files if len(files) <= _MAX_FILES_IN_TITLE else [*files[:2], "…", files[-1]]
    detail = f"Each imports the next: {' → '.join(f'{step.source}:{step.line}' for step in steps)} → {first.source}."
    if tangled > len(files):
        detail += f" The cycle is one of several among {tangled:,} files that all reach each other."
    put_off = next((step for step in steps if step.deferred), None)
    if put_off:
        detail += f" The import at {put_off.source}:{put_off.line} is put off, so the files still load."
    finding = check.finding(
        first.source,
        first.line,
        f"Import cycle: {' → '.join(short)} → {first.source}",
        detail,
        "Remove one of these imports, for example by moving what the files share into a module of its own.",
        "architecture",
        size=len(files),
    )
    return replace(finding, severity="note") if put_off else finding
