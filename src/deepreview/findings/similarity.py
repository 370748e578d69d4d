"""How alike two pieces of a reviewer's prose are: the cosine of their weighted terms.

A word counts by its first letters, which joins `validate` and `validation`, and more lightly by each run of letters in
it, which joins `hardcoded` and `hard-coded`. An identifier counts whole and by its parts.
"""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache

Vector = dict[str, float]

_STEM_LETTERS = 5
_RUN_LETTERS = 4
_RUN_WEIGHT = 0.25
# Any two remarks on one line name its code, so those words say where a defect is and little about what it is.
_QUOTED_WEIGHT = 0.4
_MAX_CHARACTERS = 2000
# A claim is compared many times: in its task, across rules, and with what is open or dismissed.
_REMEMBERED = 8192

_GRAMMAR = re.compile(
    "an?|the|and|or|but|if|when|while|which|that|this|these|those|its?|is|are|was|were|be|been|being|to|of|in|on|at|by"
    "|for|from|with|as|into|can|could|may|might|will|would|should|has|have|had|do|does|so|than|then|there"
)
# Chinese and Japanese put no spaces between words, so each pair of their characters stands for one.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_NAME = re.compile(rf"(?=([{_UNSPACED}]{{2}}))|([^\W{_UNSPACED}]+)")
_JOINT = re.compile(r"_+|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|(?<=\d)(?=\D)|(?<=\D)(?=\d)")
# What prose sets off as code: a span in backticks, or a name that is joined up, called, or part of a dotted one.
_CODE = re.compile(r"`[^`]+`|\b(?:\w*(?:_|[a-z][A-Z])\w*|\w++(?:\.\w\w++)+|\w++\()")
_WORD, _JOINED_NAME = "stem:", "name:"


@lru_cache(_REMEMBERED)
def terms(text: str, quote: str = "") -> Vector:
    """The terms of a text about the quoted code, shared between callers. A repeat grows by the root of its count."""
    weights: Vector = {}
    counts: Counter[str] = Counter()
    for term, weight in _occurrences(text):
        weights[term] = max(weight, weights.get(term, 0))
        counts[term] += 1
    for term in weights.keys() & {term for term, _ in _occurrences(quote)}:
        weights[term] *= _QUOTED_WEIGHT
    return {term: weight * math.sqrt(counts[term]) for term, weight in weights.items()}


def whole_words(text: Vector) -> list[str]:
    return [term for term in text if term.startswith((_WORD, _JOINED_NAME))]


@lru_cache(_REMEMBERED)
def names(code: str) -> frozenset[str]:
    """The identifiers in some code, but for the shortest, which any two pieces share."""
    return frozenset(re.findall(r"\b[^\W\d]\w{3,}", code[:_MAX_CHARACTERS]))


@lru_cache(_REMEMBERED)
def code_names(text: str) -> frozenset[str]:
    """The identifiers that a piece of prose speaks of."""
    return names(" ".join(_CODE.findall(text[:_MAX_CHARACTERS])))


def by_rarity(texts: Sequence[Vector]) -> list[Vector]:
    """Each text as a vector of length one, in which a term counts for less the more of the texts use it."""
    users = Counter(term for text in texts for term in text)
    rarity = {term: 1 + math.log((len(texts) + 1) / (number + 1)) for term, number in users.items()}
    return [unit({term: weight * rarity[term] for term, weight in text.items()}) for text in texts]


def unit(text: Vector) -> Vector:
    length = math.hypot(*text.values())
    return {term: weight / length for term, weight in text.items()}


def likeness(a: Vector, b: Vector) -> float:
    """From 0, for nothing in common, to 1. Both vectors must have length one."""
    return math.fsum([a[term] * b[term] for term in a.keys() & b.keys()])


def _occurrences(text: str) -> Iterator[tuple[str, float]]:
    for pair, name in _NAME.findall(text[:_MAX_CHARACTERS]):
        yield from _terms_of_name(pair or name)


@lru_cache(_REMEMBERED)
def _terms_of_name(name: str) -> tuple[tuple[str, float], ...]:
    words = [word.casefold() for word in _JOINT.split(name) if word]
    found = [(_JOINED_NAME + "".join(words), 1.0)] if len(words) > 1 else []
    for word in words:
        if _GRAMMAR.fullmatch(word):
            continue
        found.append((_WORD + word[:_STEM_LETTERS], 1 / math.sqrt(len(words))))
        padded = f" {word} "
        for start in range(len(padded) - _RUN_LETTERS + 1):
            found.append((padded[start : start + _RUN_LETTERS], _RUN_WEIGHT))
    return tuple(found)
