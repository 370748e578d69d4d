"""What the caller asks for: the flags of the commands, and the argument of the Python API."""

from pathlib import Path
from typing import Literal

from msgspec import Struct, field

from deepreview.base.change import ScopeName


class Options(Struct, frozen=True, kw_only=True):
    """Each field is the flag of that name. None means "as the config says"."""

    folder: Path = field(default_factory=Path.cwd)
    paths: tuple[str, ...] = ()
    scope: ScopeName = "branch"
    base: str | None = None
    cadence: Literal["change_cycle", "pull_request", "all"] = "change_cycle"
    rules: tuple[str, ...] = ()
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
    no_cache: bool = False
    cache_dir: Path | None = None
    # (I, N): the I-th of N shares, counting from 1.
    shard: tuple[int, int] | None = None
    base_policy: bool = False
    untrusted: bool = False
    fail_on: Literal["request_changes", "concern"] = "request_changes"
    verbose: bool = False
