"""Which claims report one defect. A wrong merge hides a bug, so in doubt they stay apart."""

import itertools
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from deepreview.findings.comparison import MAX_LINES_BETWEEN, Comparison, Remark
from deepreview.model.answers import Claim

# The score at which claims merge. benchmarks/merging.py shows what other values would do.
MERGE_LIKENESS = 0.21
# A pair on its own has no rival that could match better, and a wrong yes hides a defect, so more is asked of it.
SAME_LIKENESS = 0.25

# In a task with many claims, each is compared only with its neighbours in the file and with those that share the most
# of its rare words. That keeps the time in step with the number of claims.
_ALL_PAIRS_UP_TO = 60
_NEIGHBOURS = 12
_BY_WORDS = 6
_MOST_USERS_OF_A_RARE_WORD = 30

Pair = tuple[int, int]


def group_claims(claims: Sequence[tuple[int, Claim]], bar: float = MERGE_LIKENESS) -> list[list[int]]:
    """Partition the indexes of one task's (reviewer, claim) pairs: one group for each defect.

    The most alike pairs join first. What one reviewer listed separately stays separate, unless it is an exact repeat:
    so a claim joins its best match from each other reviewer, and not all that it resembles.
    """
    indexes = defaultdict(list)
    for index, (_, claim) in enumerate(claims):
        indexes[Remark.of(claim)].append(index)
    # Sorted, so that ties fall the same way in whatever order the claims came.
    remarks = sorted(indexes)
    reviewers = [{claims[index][0] for index in indexes[remark]} for remark in remarks]
    groups = []
    for members in _join(remarks, reviewers, bar):
        groups.append(sorted(itertools.chain.from_iterable(indexes[remarks[member]] for member in members)))
    return sorted(groups)


def same_defect(a: Claim, b: Claim) -> bool:
    """Whether two claims at one place report one defect. It is true only of claims that would also merge."""
    comparison = Comparison([Remark.of(a), Remark.of(b)])
    if comparison.distance(0, 1) > MAX_LINES_BETWEEN:
        return False
    # A shared title alone is not enough.
    return comparison.score(0, 1) >= SAME_LIKENESS and comparison.wording(0, 1).whole >= SAME_LIKENESS


def _join(remarks: Sequence[Remark], reviewers: Sequence[set[int]], bar: float) -> list[list[int]]:
    comparison = Comparison(remarks)
    scores = {pair: comparison.score(*pair) for pair in _candidates(remarks, reviewers)}
    group_of = [[number] for number in range(len(remarks))]
    for a, b in sorted(scores, key=lambda pair: (-scores[pair], pair)):
        if scores[a, b] < bar:
            break
        across = list(itertools.product(group_of[a], group_of[b]))
        if not all(reviewers[x].isdisjoint(reviewers[y]) and comparison.nearness(x, y) for x, y in across):
            continue
        # By the mean, so that one claim which names two defects does not tie them together.
        if statistics.fmean(comparison.score(x, y) for x, y in across) >= bar:
            joined = group_of[a] + group_of[b]
            for member in joined:
                group_of[member] = joined
    return [group for number, group in enumerate(group_of) if group[0] == number]


def _candidates(remarks: Sequence[Remark], reviewers: Sequence[set[int]]) -> set[Pair]:
    if all(makers == reviewers[0] for makers in reviewers):
        return set()
    if len(remarks) <= _ALL_PAIRS_UP_TO:
        pairs = set(itertools.combinations(range(len(remarks)), 2))
    else:
        pairs = {*_neighbours(len(remarks)), *_sharing_rare_words(remarks, reviewers)}
    return {(a, b) for a, b in pairs if reviewers[a].isdisjoint(reviewers[b])}


def _neighbours(number: int) -> Iterator[Pair]:
    for a in range(number):
        for b in range(a + 1, min(a + 1 + _NEIGHBOURS, number)):
            yield a, b


def _sharing_rare_words(remarks: Sequence[Remark], reviewers: Sequence[set[int]]) -> Iterator[Pair]:
    users = defaultdict(list)
    for number, remark in enumerate(remarks):
        for word in remark.words():
            users[word].append(number)
    for a, remark in enumerate(remarks):
        shared: Counter[int] = Counter()
        for word in remark.words():
            if len(users[word]) <= _MOST_USERS_OF_A_RARE_WORD:
                shared.update(users[word])
        others = (b for b, _ in shared.most_common() if reviewers[a].isdisjoint(reviewers[b]))
        for b in itertools.islice(others, _BY_WORDS):
            yield min(a, b), max(a, b)
