"""What git knows of a conversation: which commits were made in this work tree, and what each of them edits."""

import re
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from msgspec import Struct

from deepreview.conversation.versions import Patch
from deepreview.system.git import Repository

# How the reflog words a new commit. Any other entry moved HEAD to a commit that a checkout, pull or reset brought.
_MADE_HERE = re.compile(
    r"(commit( \(\w+\))?|revert|am|cherry-pick(?!: fast-forward$)"
    r"|(rebase|pull)[^(]* \((pick|reword|edit|squash|fixup|continue)\)): "
)
_MOST_MOVES = 2000
_MOST_COMMITS_LEFT_BEHIND = 500
_UNFINISHED_OPERATIONS = ("MERGE_HEAD", "REBASE_HEAD")


class Move(NamedTuple):
    """One entry of HEAD's reflog."""

    commit: str
    made_here: bool


class Commit(Struct):
    id: str
    parents: list[str]
    # For each path, git's "<mode> <id>" before and after, or "". A merge has the files that differ from all parents.
    entries: dict[str, tuple[str, str]]


def moves_of_head(repository: Repository) -> list[Move]:
    """Newest first."""
    options = ("--walk-reflogs", "--no-show-signature", f"--max-count={_MOST_MOVES}", "--format=%H %gs")
    moves = []
    for line in (repository.git("log", *options, "HEAD", "--").answer() or "").split("\n"):
        commit, _, reason = line.partition(" ")
        if commit:
            moves.append(Move(commit, bool(_MADE_HERE.match(reason))))
    return moves


def commits_between(repository: Repository, tips: Iterable[str], excluded: Iterable[str | None]) -> list[str]:
    """Those that the tips have and the excluded commits lack, children before parents."""
    limits = [*tips, "--not", *filter(None, excluded)]
    return repository.git("rev-list", "--topo-order", "--ignore-missing", *limits, "--").output().split()


def left_behind(repository: Repository, earlier_heads: Sequence[str], head: str) -> list[str]:
    """The commits that HEAD once had and has no more, or that are just being merged or rebased, oldest first."""
    tips = list(earlier_heads)
    for name in _UNFINISHED_OPERATIONS:
        if (file := repository.git_folder / name).is_file():
            tips += file.read_text().split()
    return commits_between(repository, tips, [head])[:_MOST_COMMITS_LEFT_BEHIND][::-1]


def stashes(repository: Repository) -> list[str]:
    return (repository.git("rev-list", "--walk-reflogs", "--max-count=20", "refs/stash", "--").answer() or "").split()


def read_commits(repository: Repository, ids: Sequence[str], *, whole_merges: bool = False) -> list[Commit]:
    """In the order given. With `whole_merges`, a merge has all that differs from its first parent."""
    if not ids:
        return []
    merges = "--diff-merges=first-parent" if whole_merges else "-c"
    shape = ("--raw", "-z", "--root", "--no-abbrev", "--no-renames", "--no-relative", "--no-color", "--format=%H %P")
    call = repository.git("log", "--no-walk=unsorted", "--ignore-missing", "--no-show-signature", merges, *shape, *ids)
    records = iter(call.output().split("\0"))
    commits: list[Commit] = []
    for record in records:
        if (line := record.strip()).startswith(":"):
            commits[-1].entries[next(records)] = _entries(line)
        elif line:
            commit, *parents = line.split()
            commits.append(Commit(commit, parents, {}))
    return commits


def _entries(line: str) -> tuple[str, str]:
    """The line has a colon for each parent, then the parents' modes and the commit's, then their ids likewise."""
    parents = len(line) - len(line.lstrip(":"))
    fields = line[parents:].split()
    modes, ids = fields[: parents + 1], fields[parents + 1 : -1]
    before, after = ("" if modes[side] == "000000" else f"{modes[side]} {ids[side]}" for side in (0, -1))
    return before, after


def patches_of(repository: Repository, commit: Commit, paths: Collection[str]) -> dict[str, Patch]:
    patches = {}
    for path, entries in commit.entries.items():
        if path in paths:
            patches[path] = Patch(*(repository.blobs([entry])[0] if entry else None for entry in entries))
    return patches
