"""A file that `init` proposes, with the facts behind it."""

from typing import NamedTuple


class Trial(NamedTuple):
    """The recent commits in which a rule would have spoken, and what it would have done there."""

    rule: str
    commits: set[int]
    effect: str = "warned"


class Proposed(NamedTuple):
    path: str
    purpose: str
    facts: list[str]
    text: str
    trials: tuple[Trial, ...] = ()
