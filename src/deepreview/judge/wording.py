"""How alike two pieces of a reviewer's prose are."""

import math
import re
from collections.abc import Mapping

Vector = Mapping[str, float]

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[^\W_A-Za-z]+")
_GRAMMAR = frozenset(
    "a an the and or but if when while which that this these those it its is are was were be been being to of in on at "
    "by for from with as into can could may might will would should has have had do does so than then there".split()
)


def vector(text: str) -> Vector:
    terms = {word[:5] for word in map(str.lower, _WORD.findall(text)) if word not in _GRAMMAR}
    return {term: 1 / math.sqrt(len(terms)) for term in terms}


def likeness(a: Vector, b: Vector) -> float:
    return math.fsum(a[term] * b[term] for term in a.keys() & b.keys())
