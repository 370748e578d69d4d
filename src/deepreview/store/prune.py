"""Deletes what has not been used for a while, so that a year of use stays small."""

import os
import time
from contextlib import suppress
from pathlib import Path

from deepreview.system.disk import CACHE_ENTRIES

DAY = 86_400
CACHE_DAYS = 30
PROMPT_DAYS = 7
# Only these: `--cache-dir` may name a folder that holds other things. The ledger prunes itself, by finding.
_PRUNED = [entry for entry in CACHE_ENTRIES if entry not in ("hints/", "ledger/", "pruned")]


def prune(cache: Path, *prompt_folders: Path) -> None:
    """Does its work at most once a day, and never fails."""
    stamp = cache / "pruned"
    with suppress(OSError):
        if stamp.exists() and time.time() - stamp.stat().st_mtime < DAY:
            return
        cache.mkdir(parents=True, exist_ok=True)
        stamp.touch()
        for name in _PRUNED:
            _delete_older(cache.resolve() / name, CACHE_DAYS)
        for folder in prompt_folders:
            _delete_older(folder, PROMPT_DAYS)


def _delete_older(top: Path, days: int) -> None:
    if top.resolve() != top:
        return
    oldest = time.time() - days * DAY
    for folder, _, names in os.walk(top, topdown=False):
        for name in names:
            with suppress(OSError):
                if name != ".gitignore" and os.lstat(path := os.path.join(folder, name)).st_mtime < oldest:
                    os.unlink(path)
        with suppress(OSError):
            if not names and os.stat(folder).st_mtime < oldest:
                os.rmdir(folder)
