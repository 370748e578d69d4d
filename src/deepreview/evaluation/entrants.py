"""The reviewers to measure, as they must be named away from the project's own folder and config."""

import os
import shlex
from pathlib import Path

from msgspec import Struct

from deepreview.model.options import Options
from deepreview.model.outcome import ReviewerId
from deepreview.panel.choose import choose_panel
from deepreview.policy.config import ConfigFile
from deepreview.problems import UsageError


class Entrant(Struct, frozen=True):
    """`id` is what the user calls it, `spec` what runs, and `key` what its costs are kept under."""

    id: ReviewerId
    spec: str
    key: str

    @property
    def is_host(self) -> bool:
        return self.spec.strip().lower() == "host"


def choose_entrants(options: Options, config: ConfigFile, root: Path) -> list[Entrant]:
    """The panel that `review` would use in this project."""
    members = choose_panel(options, config).members
    if not members:
        raise UsageError("There is no reviewer to measure. Name one with --reviewer, or see `deepreview doctor`.")
    return [Entrant(member.id, _portable(member.id.name, config, root), member.key) for member in members]


def _portable(spec: str, config: ConfigFile, root: Path) -> str:
    name, _, argument = (part.strip() for part in spec.partition(":"))
    if name.lower() == "claude":
        return f"claude:{argument or config.review_model}"
    if name.lower() != "command":
        return spec
    # A case's tree has an old version of the project's own script, or none.
    program, *arguments = shlex.split(argument)
    words = [_from_root(program, root) if "/" in program else program, *(_from_root(word, root) for word in arguments)]
    return f"command:{shlex.join(words)}"


def _from_root(word: str, root: Path) -> str:
    return str(root / word) if os.path.isfile(root / word) else word
