"""Import cycles, each shown as its chain of files."""

from collections import Counter, deque
from collections.abc import Callable, Iterable
from functools import cache
from itertools import pairwise

from deepreview.checks.import_graph import Edge, Imports, unread_languages
from deepreview.checks.outcome import CheckOutcome
from deepreview.checks.rule import Check
from deepreview.model.results import Finding

Successors = Callable[[str], Iterable[str]]

_MAX_CYCLES_PER_TANGLE = 10
_MAX_FILES_IN_TITLE = 4


def check_cycles(check: Check, imports: Imports) -> CheckOutcome:
    project, covers = check.project, cache(check.covers)

    @cache
    def edges_from(path: str) -> dict[str, Edge]:
        edges = (edge for edge in reversed(imports.now.edges(path)) if not edge.type_only and covers(edge.target))
        return {edge.target: edge for edge in edges}

    sources = list(filter(covers, imports.suspects))
    suspects = [edge for path in sources for edge in sorted(edges_from(path).values())]
    if project.only_new:
        suspects = [edge for edge in suspects if not imports.had(edge)]
        # Of the imports that close one cycle, blame one that the change wrote.
        suspects.sort(key=lambda edge: not project.edited(edge.source))
    tangle_of = tangles([edge.target for edge in suspects], edges_from)
    sizes, reported = Counter(tangle_of.values()), Counter[str]()
    findings, shown = [], set[tuple[str, str]]()
    for edge in suspects:
        tangle = tangle_of[edge.target]
        if tangle_of.get(edge.source) != tangle or (edge.source, edge.unit) in shown:
            continue
        reported[tangle] += 1
        if reported[tangle] <= _MAX_CYCLES_PER_TANGLE:
            chain = [edge.source, *shortest_chain(edge.target, edge.source, edges_from)]
            steps = [edges_from(source)[target] for source, target in pairwise(chain)]
            shown.update((step.source, step.unit) for step in steps)
            findings.append(_finding(check, steps, sizes[tangle]))
    # A file that a new import leads to might lead back.
    return (
        CheckOutcome(tuple(findings))
        + check.unchecked(imports.troubles(sources, tangle_of))
        + unread_languages(check, lambda _: bool(check.rule.include))
    )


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
    return check.finding(
        first.source,
        first.line,
        f"Import cycle: {' → '.join(short)} → {first.source}",
        detail,
        "Remove one of these imports, for example by moving what the files share into a module of its own.",
        "architecture",
    )
