"""A file that `init` proposes, with the facts behind it."""

from collections.abc import Iterable
from typing import NamedTuple

import yaml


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


def yaml_list(names: Iterable[str]) -> str:
    return yaml.safe_dump(list(names), default_flow_style=True, allow_unicode=True, width=10_000).strip()
