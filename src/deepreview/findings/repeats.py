"""Which claims of an answer say again what their reviewer has said before. In doubt none: both are then kept."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from deepreview.findings.ids import own_id
from deepreview.findings.merge import same_defect
from deepreview.findings.standing import Standing
from deepreview.model.answers import Claim


def match_repeats(
    claims: Sequence[Claim], earlier: Sequence[Standing], resolved: Collection[str], *, is_current: bool
) -> dict[Standing, int]:
    """Pairs findings of one rule with positions in `claims`, one to one. `resolved` holds ids."""
    if not earlier:
        return {}
    index = _Index(earlier, resolved)
    steps = [index.verbatim_in_place, index.reworded_in_place, index.with_a_new_quote]
    if not is_current:
        # An answer about earlier code has its lines wrong.
        steps.insert(1, index.verbatim)
    pairs: dict[Standing, int] = {}
    # What the reviewer has just said goes before what was carried over from its earlier round.
    for is_carried in (False, True):
        unmatched = {n: claim for n, claim in enumerate(claims) if bool(claim.earlier_id) == is_carried}
        for candidates in steps:
            for position, claim in list(unmatched.items()):
                if match := next((standing for standing in candidates(claim) if standing not in pairs), None):
                    pairs[match] = position
                    del unmatched[position]
    return pairs


class _Index:
    """Each method gives the earlier findings that a claim may repeat, by one kind of evidence."""

    def __init__(self, earlier: Sequence[Standing], resolved: Collection[str]) -> None:
        self._rule, self._resolved = earlier[0].rule[1], resolved
        self._by_alias: dict[str, list[Standing]] = defaultdict(list)
        self._by_title: dict[str, list[Standing]] = defaultdict(list)
        self._by_line: dict[object, list[Standing]] = defaultdict(list)
        for standing in earlier:
            for alias in {standing.history.id, *(sighting.alias for sighting in standing.history.every_sighting)}:
                self._by_alias[alias].append(standing)
            if standing.status == "open":
                self._by_title[_title(standing.claim)].append(standing)
                for place in _places(standing.claim):
                    self._by_line[place].append(standing)

    def verbatim(self, claim: Claim) -> list[Standing]:
        return self._by_alias[claim.earlier_id or own_id(self._rule, claim)]

    def verbatim_in_place(self, claim: Claim) -> list[Standing]:
        return [standing for standing in self.verbatim(claim) if _may_be_one_place(standing.claim, claim)]

    def reworded_in_place(self, claim: Claim) -> list[Standing]:
        there = dict.fromkeys(standing for place in _places(claim) for standing in self._by_line[place])
        same_title = [standing for standing in there if _title(standing.claim) == _title(claim)]
        return same_title or [standing for standing in there if _is_reworded(standing, claim, self._resolved)]

    def with_a_new_quote(self, claim: Claim) -> list[Standing]:
        alike = [s for s in self._by_title[_title(claim)] if not (s.claim.grounded and claim.grounded)]
        alike = [standing for standing in alike if standing.history.id not in self._resolved]
        # The same words about another file are another finding, unless the first has lost its place.
        here = [standing for standing in alike if standing.claim.path == claim.path]
        return here or [standing for standing in alike if standing.quote_is_gone and claim.grounded]


def _title(claim: Claim) -> str:
    return " ".join(claim.title.casefold().split())


def _places(claim: Claim) -> list[tuple[str | None, bool, int]]:
    first = claim.line or 0
    return [(claim.path, claim.removed, line) for line in range(first, min(claim.end_line or first, first + 50) + 1)]


def _may_be_one_place(old: Claim, new: Claim) -> bool:
    return not (old.grounded and new.grounded) or not set(_places(old)).isdisjoint(_places(new))


def _is_reworded(standing: Standing, claim: Claim, resolved: Collection[str]) -> bool:
    """Where the old code is gone, a claim that is merely alike may be about a new fault."""
    return not standing.quote_is_gone and standing.history.id not in resolved and same_defect(standing.claim, claim)
