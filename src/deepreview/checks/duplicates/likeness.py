"""Whether two stretches of the same shape are a copy, or only alike as tables and boilerplate are."""

import re

from deepreview.checks.duplicates.tokens import FIRST_LITERAL, FIRST_NAME, LOGIC, MIN_TOKENS, Tokens

_LOGIC = re.compile(f"[{LOGIC}]")
# Rows of values, of settings or of fields: a long run with no call, operator or keyword in it.
_LISTING = re.compile(r"(?:[L,:;\[\]{})=.\-]|(?<![N)\]])\(|N(?!\()){24,}")
_LITERAL_ROWS = re.compile(r"(?:(?:N(?:\.N)*+[(=:]|[,()\[\]{}:\-])*+L[,()\[\]{}:]++){6,}")
_NAMES_PER_CONFLICT = 6
_MIN_CODE_TOKENS = 30


def copied_length(one: Tokens, start: int, other: Tokens, other_start: int) -> tuple[int, bool]:
    """How many tokens run alike from the two places, and whether they are worth calling a copy."""
    limit = abs(start - other_start) if one is other else len(one.shape)
    length = _common_length(one.shape, start, other.shape, other_start, limit)
    if length < MIN_TOKENS:
        return length, False
    length = _consistent_length(one.words[start : start + length], other.words[other_start : other_start + length])
    length = _whole_lines(one, start, start + length) - start
    if length < MIN_TOKENS:
        return length, False
    words, other_words = one.words[start : start + length], other.words[other_start : other_start + length]
    return length, _is_copy(one.shape[start : start + length], words, other_words)


def is_listing(shape: str) -> bool:
    """Whether this is mostly data, so that no block should start with it."""
    return len(_without_data(shape)) < len(shape) // 3


def _without_data(shape: str) -> str:
    return _LITERAL_ROWS.sub("L", _LISTING.sub("L", shape))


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
    allowed = max((n for n, (_, names) in enumerate(conflicts) if n <= names // _NAMES_PER_CONFLICT), default=0)
    return list(zip(words, other_words, strict=True)).index(conflicts[allowed][0])


def _whole_lines(tokens: Tokens, start: int, end: int) -> int:
    """The end without a part of a line, or lines that only open something whose body differs."""
    if end < len(tokens.shape):
        end = tokens.line_start(end)
    while end > start:
        last = tokens.line_start(end - 1)
        if tokens.shape[end - 1] not in ":{([" and tokens.shape[last] != "@":
            break
        end = last
    return end


def _is_copy(shape: str, words: str, other_words: str) -> bool:
    """Chance explains a match less the more varied its shape is, and the more names and literals it shares."""
    code = _without_data(shape)
    if len(code) < _MIN_CODE_TOKENS:
        return False
    phrases = len({code[at : at + 4] for at in range(min(len(code), 400) - 3)})
    ours = {word for word in set(words) if word >= FIRST_NAME}
    kept = len({word for word, other in zip(words, other_words, strict=True) if word == other} & ours) / (
        len(ours) or 1
    )
    logic = len(_LOGIC.findall(code))
    if not logic:
        return kept >= 0.75 and phrases >= 30 and shape.count("L") * 3 < shape.count("N")
    return phrases + 2 * len(set(_LOGIC.findall(code))) >= 44 - 24 * kept
