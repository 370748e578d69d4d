"""Which claims report one defect."""

import itertools
from collections.abc import Sequence

from deepreview.base.answers import Claim
from deepreview.judge.wording import likeness, vector

NEARBY_LINES = 10


def group_claims(claims: Sequence[tuple[int, Claim]]) -> list[list[int]]:
    """Partition the indexes of one task's (reviewer, claim) pairs: one group for each defect."""
    groups = [[index] for index in range(len(claims))]
    vectors = [vector(f"{claim.title} {claim.detail}") for _, claim in claims]
    for i, j in itertools.combinations(range(len(claims)), 2):
        a, b = claims[i][1], claims[j][1]
        if groups[i] is groups[j] or _apart(a, b):
            continue
        if a.title == b.title or (claims[i][0] != claims[j][0] and likeness(vectors[i], vectors[j]) >= 0.3):
            joined = sorted(groups[i] + groups[j])
            for member in joined:
                groups[member] = joined
    return [group for index, group in enumerate(groups) if group[0] == index]


def same_defect(a: Claim, b: Claim) -> bool:
    """Whether two claims report one defect. In doubt, no."""
    if _apart(a, b):
        return False
    return a.title == b.title or likeness(vector(f"{a.title} {a.detail}"), vector(f"{b.title} {b.detail}")) >= 0.4


def _apart(a: Claim, b: Claim) -> bool:
    if a.path and b.path and a.path != b.path:
        return True
    return a.line is not None and b.line is not None and abs(a.line - b.line) > NEARBY_LINES
