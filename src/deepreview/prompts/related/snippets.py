"""Finds the stretches of related code, and gives each a score."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from typing import NamedTuple, TypeVar

from deepreview.code.file_kinds import is_test
from deepreview.code.grammars import family_of
from deepreview.code.outline import Definition, Mention
from deepreview.model.change import Change, FileChange
from deepreview.prompts.related import relevance
from deepreview.prompts.related.candidates import Candidates, find_candidates
from deepreview.prompts.related.names import CONSTRUCTORS, IN_A_TEST, NEW_SIGNATURE, Called, Edited, is_distinctive
from deepreview.prompts.related.relevance import Source
from deepreview.prompts.surroundings import signature

Name = TypeVar("Name", Edited, Called)
# By path, the numbers of the lines that the prompt already has.
Shown = Mapping[str, Container[int]]

_MAX_NAMES = 200
_USES_OF_DISTINCTIVE_NAME, _USES_OF_OTHER_NAME = 40, 12
_USES_IN_TESTS = 3
_DEFINITIONS_PER_NAME = 3
_LONGEST_CALL = 6
_LINES_AROUND_USE = 2
_LONGEST_SHOWN_BODY = 15
_LONGEST_COMMENT = 5
# The code around a line is worth this much of the line itself.
_SURROUNDINGS = 0.4
_COMMENT = re.compile(r"\s*(?://|/\*|\*|# |#\[|@)")


class Snippet(NamedTuple):
    score: float
    path: str
    lines: tuple[int, ...]
    name: str
    defines: bool


class Related(NamedTuple):
    """The snippets, best first, and the lines of their files."""

    snippets: list[Snippet]
    lines: dict[str, list[str]]


def find_related(
    change: Change,
    edited: Sequence[Edited],
    called: Sequence[Called],
    shown: Shown,
    left_out: Callable[[FileChange], str | None],
) -> Related:
    edited, called = _weightiest(edited), _weightiest(called)
    snippets: list[Snippet] = []
    lines: dict[str, list[str]] = {}
    for family in sorted({_family(name) for name in edited} | {_family(name) for name in called}):
        own_edited = [name for name in edited if _family(name) == family]
        own_called = [name for name in called if _family(name) == family]
        candidates = find_candidates(change, own_edited, own_called, left_out)
        snippets += [*_uses(own_edited, candidates, shown), *_definitions(own_called, candidates)]
        lines |= {source.path: source.lines for source in candidates.sources}
    return Related(sorted(snippets, key=lambda snippet: (-snippet.score, *snippet[1:])), lines)


def _family(name: Edited | Called) -> str:
    return family_of(name.home if isinstance(name, Edited) else name.caller) or ""


def _weightiest(names: Sequence[Name]) -> list[Name]:
    """Each name once, with its greatest weight."""
    best: dict[Name, Name] = {}
    for name in sorted(names, key=lambda name: -name.weight):
        if _family(name):
            best.setdefault(name._replace(weight=0), name)
    return list(best.values())[:_MAX_NAMES]


def _uses(edited: Sequence[Edited], candidates: Candidates, shown: Shown) -> Iterator[Snippet]:
    meanings = defaultdict(list)
    for name in edited:
        meanings[name.name].append(name)
    uses: dict[str, list[tuple[float, Source, Mention]]] = defaultdict(list)
    for source in candidates.sources:
        scored: dict[tuple[str, int], tuple[float, Mention]] = {}
        for mention in source.outline.mentions:
            if mention.name in meanings and mention.line not in shown.get(source.path, ()):
                files = candidates.files_with.get(mention.name, 1)
                score = max(_score_of_use(name, source, mention, files) for name in meanings[mention.name])
                if score > scored.get((mention.name, mention.line), (0,))[0]:
                    scored[mention.name, mention.line] = score, mention
        # Each further use in one file tells less, and so below does each further use of one name.
        earlier: Counter[str] = Counter()
        for score, mention in sorted(scored.values(), key=lambda use: -use[0]):
            earlier[mention.name] += 1
            uses[mention.name].append((score / earlier[mention.name] ** 0.25, source, mention))
    for word, found in uses.items():
        found.sort(key=lambda use: (-use[0], use[1].path, use[2].line))
        limit = _USES_OF_DISTINCTIVE_NAME if is_distinctive(word) else _USES_OF_OTHER_NAME
        in_tests = [use for use in found if is_test(use[1].path)][:_USES_IN_TESTS]
        in_code = [use for use in found if not is_test(use[1].path)]
        for position, (score, source, mention) in enumerate([*in_code, *in_tests][:limit], 1):
            yield from _snippets_of_use(score / position**0.5, source, mention)


def _score_of_use(name: Edited, source: Source, mention: Mention, files_with_name: int) -> float:
    score = name.weight * relevance.of_use(name, source, mention, files_with_name)
    if mention.role == "import":
        # An import breaks only when its name goes or moves.
        score *= 0.3 if name.weight >= NEW_SIGNATURE else 0
    return score * (IN_A_TEST if is_test(source.path) else 1)


def _snippets_of_use(score: float, source: Source, mention: Mention) -> Iterator[Snippet]:
    last = min(mention.end, mention.line + _LONGEST_CALL - 1)
    yield Snippet(score, source.path, tuple(range(mention.line, last + 1)), mention.name, defines=False)
    if mention.role == "import":
        return
    around = [definition for definition in source.outline.around(mention.line) if definition.name]
    first, end = (around[-1].start, around[-1].end) if around else (1, len(source.lines))
    lines = range(max(first, mention.line - _LINES_AROUND_USE), min(end, last + _LINES_AROUND_USE) + 1)
    heading = [definition.line for definition in around[-1:]]
    yield Snippet(score * _SURROUNDINGS, source.path, (*heading, *lines), mention.name, defines=False)


def _definitions(called: Sequence[Called], candidates: Candidates) -> Iterator[Snippet]:
    by_name: dict[str, list[tuple[Source, Definition]]] = defaultdict(list)
    for source in candidates.sources:
        for definition in source.outline.definitions:
            by_name[definition.name].append((source, definition))
    for name in called:
        files = candidates.files_defining.get(name.name, 1)
        scored = []
        for source, definition in by_name[name.name]:
            score = name.weight * relevance.of_definition(name, source, definition, files)
            is_test_double = is_test(source.path) and not is_test(name.caller)
            if score and not is_test_double:
                scored.append((score, source, definition))
        scored.sort(key=lambda found: (-found[0], found[1].path, found[2].line))
        for position, (score, source, definition) in enumerate(scored[:_DEFINITIONS_PER_NAME], 1):
            # Beside a sure match, a doubtful one only misleads.
            if score > scored[0][0] * 0.7:
                yield from _snippets_of_definition(score / position**0.5, source, definition)


def _snippets_of_definition(score: float, source: Source, definition: Definition) -> Iterator[Snippet]:
    lines = list(signature(definition))
    if definition.kind == "type":
        for inner in source.outline.definitions:
            if inner.owner == definition.name and inner.name in (*CONSTRUCTORS, definition.name):
                lines += signature(inner)
    yield Snippet(score, source.path, tuple(lines), definition.name, defines=True)
    first = definition.start
    while first > max(1, definition.start - _LONGEST_COMMENT) and _COMMENT.match(source.lines[first - 2]):
        first -= 1
    last = definition.end if definition.length <= _LONGEST_SHOWN_BODY else signature(definition)[-1] + 2
    yield Snippet(score * _SURROUNDINGS, source.path, tuple(range(first, last + 1)), definition.name, defines=True)
