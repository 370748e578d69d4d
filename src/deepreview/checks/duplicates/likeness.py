"""Whether two stretches of the same shape are a copy, or only alike as tables and boilerplate are."""

import re
from bisect import bisect_left
from itertools import pairwise

from deepreview.code.file_kinds import is_test
from deepreview.code.tokens import (
    CLASS,
    FIRST_LITERAL,
    FIRST_NAME,
    LITERAL,
    LOGIC,
    MIN_TOKENS,
    NAME,
    Tokens,
)

_LOGIC = re.compile(f"[{LOGIC}]")
# A long run with no call, operator or keyword in it: values, settings or fields.
_LISTING = re.compile(r"(?:[L,:;\[\]{})=.\-]|(?<![N)\]])\(|N(?!\()){24,}+")
# Rows that are calls or assignments, but only of literals.
_LITERAL_ROWS = re.compile(r"(?:(?:N(?:\.N){0,5}+[(=:]|[,()\[\]{}:\-]){0,12}+L[,()\[\]{}:]++){6,}+")
_NAMES_PER_CONFLICT = 6
_MIN_BODY_TOKENS = 18
_MIN_CODE_TOKENS = 30
_MIN_TOKENS_WHERE_USUAL = 150


def copied_length(one: Tokens, span: range, other: Tokens, other_start: int) -> tuple[int, bool]:
    """How many tokens of the span run alike at the other place, and whether they are worth calling a copy."""
    start = span.start
    limit = min(len(span), abs(start - other_start)) if one is other else len(span)
    alike = _common_length(one.shape, start, other.shape, other_start, limit)
    if alike >= MIN_TOKENS:
        alike = _consistent_length(one.words[start : start + alike], other.words[other_start : other_start + alike])
    if alike < MIN_TOKENS:
        return alike, False
    end, definitions = _whole_statements(one, start, start + alike)
    length, other_end = end - start, other_start + end - start
    if length < MIN_TOKENS:
        return alike, False
    shape, words, other_words = one.shape[start:end], one.words[start:end], other.words[other_start:other_end]
    starts = one.statements[bisect_left(one.statements, start) : bisect_left(one.statements, end)]
    body = sum(after - at for at, after in pairwise([*starts, end]) if not one.starts_definition(at))
    whole = length >= definitions * MIN_TOKENS and one.defines(start, end) and other.defines(other_start, other_end)
    verbatim = words == other_words
    # Tests repeat their steps on purpose, and small methods in a row look alike.
    among_tests = is_test(one.path) and is_test(other.path) and not (whole and (verbatim or one is not other))
    usual = among_tests or (length < definitions * MIN_TOKENS and not verbatim)
    # Signatures and decorators cannot be shared, however long they are.
    only_heads = body < (_MIN_BODY_TOKENS if whole else _MIN_CODE_TOKENS)
    if len(starts) < 2 or only_heads or (usual and length < _MIN_TOKENS_WHERE_USUAL):
        return alike, False
    is_copy = _is_copied_definition if whole else _is_copied_code
    return (length, True) if is_copy(shape, len(starts), _kept_share(words, other_words)) else (alike, False)


def is_listing(shape: str) -> bool:
    """Whether this is mostly data."""
    return len(_without_data(shape)) < len(shape) // 3


def _is_copied_definition(shape: str, statements: int, kept: float) -> bool:
    """Two functions seldom have one shape from head to end by chance, unless each is just a table."""
    if CLASS in shape[:3] and not _LOGIC.search(shape):
        return _is_copied_code(shape, statements, kept)
    if is_listing(shape):
        return statements > 3 and kept >= 0.4
    return kept >= 0.25 or _variety(shape) >= 26


def _is_copied_code(shape: str, statements: int, kept: float) -> bool:
    """Chance explains a match less the more varied its shape is, and the more names and literals it shares."""
    code = _without_data(shape)
    if len(code) < max(_MIN_CODE_TOKENS, len(shape) // 3):
        return False
    if keywords := set(_LOGIC.findall(code)):
        return _variety(code) + 2 * len(keywords) >= 50 - 26 * kept
    plain_steps = statements > 3 and shape.count(LITERAL) * 3 < shape.count(NAME)
    return plain_steps and kept >= 0.4 and _variety(code) >= 60 - 32 * kept


def _without_data(shape: str) -> str:
    return _LITERAL_ROWS.sub(LITERAL, _LISTING.sub(LITERAL, shape))


def _variety(shape: str) -> int:
    """The number of different runs of four tokens, which stays low where one line's shape repeats."""
    return len({shape[at : at + 4] for at in range(min(len(shape), 400) - 3)})


def _kept_share(words: str, other_words: str) -> float:
    """Of the different names and literals, the share that are the same in the same place."""
    pairs = [pair for pair in set(zip(words, other_words, strict=True)) if pair[0] >= FIRST_NAME]
    return sum(word == other for word, other in pairs) / (len({word for word, _ in pairs}) or 1)


def _common_length(one: str, start: int, other: str, other_start: int, limit: int) -> int:
    length, step = 0, 64
    limit = min(limit, len(one) - start, len(other) - other_start)
    while step and length < limit:
        end = min(length + step, limit)
        if one[start + length : start + end] == other[other_start + length : other_start + end]:
            length = end
        else:
            step //= 2
    return length


def _consistent_length(words: str, other_words: str) -> int:
    """How far each name on one side stands for one name on the other.

    A few may not: a keyword argument keeps its name when the variable that is passed for it is renamed.
    """
    if words == other_words:
        return len(words)
    ours: set[str] = set()
    theirs: set[str] = set()
    conflicts = []
    for pair in dict.fromkeys(zip(words, other_words, strict=True)):
        if FIRST_NAME <= pair[0] < FIRST_LITERAL:
            if pair[0] in ours or pair[1] in theirs:
                conflicts.append((pair, len(ours)))
            ours.add(pair[0])
            theirs.add(pair[1])
    if len(conflicts) <= len(ours) // _NAMES_PER_CONFLICT:
        return len(words)
    allowed = max(number for number, (_, names) in enumerate(conflicts) if number <= names // _NAMES_PER_CONFLICT)
    return list(zip(words, other_words, strict=True)).index(conflicts[allowed][0])


def _whole_statements(tokens: Tokens, start: int, end: int) -> tuple[int, int]:
    """Where the block ends without a part of a line or of a further definition, and how many definitions it has."""
    shape, statements, indents = tokens.shape, tokens.statements, tokens.indents
    if end < len(shape):
        end = tokens.row_start(end)
    first, following = bisect_left(statements, start), bisect_left(statements, end)
    heads, decorated = [], False
    for statement in range(first, following):
        if indents[statement] == indents[first]:
            if tokens.starts_definition(statements[statement]) and not decorated:
                heads.append(statements[statement])
            decorated = shape[statements[statement]] == "@"
    unfinished = decorated or (following < len(statements) and indents[following] > indents[first])
    if unfinished and heads and heads[-1] > start and end - heads[-1] < MIN_TOKENS:
        end = heads.pop()
    while end > start and shape[end - 1] in ":{([":
        end = tokens.row_start(end - 1)
    return end, len(heads)
