"""What the caller asks for: the flags of the commands, and the argument of the Python API."""

from pathlib import Path
from typing import Literal, get_args

from msgspec import Struct, field

from deepreview.model.change import ScopeName
from deepreview.problems import UsageError

MAX_JOBS = 64
MAX_TIMEOUT = 86_400

CadenceChoice = Literal["change_cycle", "pull_request", "all"]
BlockOn = Literal["agreed", "critical", "warning", "proven"]
FailOn = Literal["request_changes", "concern"]


class Options(Struct, frozen=True, kw_only=True):
    """Each field is the flag of that name. None means "as the config says"."""

    folder: Path = field(default_factory=Path.cwd)
    paths: tuple[str, ...] = ()
    scope: ScopeName = "branch"
    base: str | None = None
    # One commit, or a range as "A..B".
    commits: str | None = None
    cadence: CadenceChoice = "change_cycle"
    rules: tuple[str, ...] = ()
    # Leaves `general` out. It has no flag: Pi's /review sets it.
    rules_only: bool = False
    reviewers: tuple[str, ...] = ()
    adversaries: tuple[str, ...] = ()
    # A slice's name, or "" for every active contract.
    contract: str | None = None
    update_contracts: bool = False
    entropy: bool = False
    focus: str = ""
    jobs: int | None = None
    timeout: float | None = None
    max_calls: int | None = None
    max_tokens: int | None = None
    dry_run: bool = False
    verify: bool = False
    prove: bool = False
    block_on: BlockOn | None = None
    quorum: int | None = None
    no_cache: bool = False
    cache_dir: Path | None = None
    # (I, N): the I-th of N shares, counting from 1.
    shard: tuple[int, int] | None = None
    base_policy: bool = False
    untrusted: bool = False
    fail_on: FailOn = "request_changes"

    def __post_init__(self) -> None:
        faults = {
            "paths, rules, reviewers and adversaries are each a tuple of texts, and not one text": any(
                isinstance(value, str) for value in (self.paths, self.rules, self.reviewers, self.adversaries)
            ),
            "the scope is branch, pending or staged": self.scope not in get_args(ScopeName),
            "the cadence is change_cycle, pull_request or all": self.cadence not in get_args(CadenceChoice),
            "fail_on is request_changes or concern": self.fail_on not in get_args(FailOn),
            "block_on is agreed, critical, warning or proven": self.block_on not in (None, *get_args(BlockOn)),
            "the quorum is 1 or more": self.quorum is not None and self.quorum < 1,
            f"jobs is from 1 to {MAX_JOBS}": self.jobs is not None and not 1 <= self.jobs <= MAX_JOBS,
            f"the timeout is over 0 and at most {MAX_TIMEOUT}": self.timeout is not None
            and not 0 < self.timeout <= MAX_TIMEOUT,
            "in a shard I/N, I is from 1 to N": self.shard is not None and not 1 <= self.shard[0] <= self.shard[1],
        }
        for rule, broken in faults.items():
            if broken:
                raise UsageError(f"A wrong option: {rule}.")
