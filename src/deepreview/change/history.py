"""Which piece of work a change belongs to: its branch, and the commits that it is or was made of."""

import re
from contextlib import suppress

from msgspec import Struct

from deepreview.model.change import Change, WorkHistory
from deepreview.system.git import Repository

_MAX_REFLOG_ENTRIES = 2000
_MAX_COMMITS = 5000
_REBASE_FOLDERS = ("rebase-merge", "rebase-apply")
_CREATION = ("branch: Created from", "commit (initial)", "clone:")
_REWRITE = r"commit \(amend\)|rebase|pull\b[^:]*(?:\(finish\)|finished)"
_REBASE_START = r"(?:rebase|pull)\b[^:]*: checkout "


class _Move(Struct, frozen=True):
    """One entry of a reflog."""

    old: str | None
    new: str
    time: int
    subject: str


def history_of_work(change: Change) -> WorkHistory:
    """The commits are counted from the change's base, so pass the change of the whole branch."""
    repository = change.repository
    if repository is None or change.head is None:
        return WorkHistory(change.branch)
    branch = change.branch or _branch_set_aside(repository)
    branch_moves = _reflog(repository, f"refs/heads/{branch}") if branch else []
    head_moves = _reflog(repository, "HEAD")

    tips = [change.head]
    if branch and not change.branch and not change.commits:
        tips.append(repository.commit_of(f"refs/heads/{branch}") or change.head)
    rewrites = [move for move in branch_moves if re.match(_REWRITE, move.subject)]
    rewrites += [move for move in head_moves if move.subject.startswith("commit (amend)")]
    if branch is None:
        rewrites += _whole_rebases(head_moves)
    return WorkHistory(
        branch=branch,
        former_names=_former_names(branch_moves),
        origin=_creation(branch_moves) if branch else _arrival(head_moves),
        rebasing=any((repository.git_folder / folder).is_dir() for folder in _REBASE_FOLDERS),
        commits=_commits_of(repository, tips, rewrites, change.scope.base),
    )


def _branch_set_aside(repository: Repository) -> str | None:
    """The branch that a paused rebase or a bisect will return to."""
    for name in (*(f"{folder}/head-name" for folder in _REBASE_FOLDERS), "BISECT_START"):
        with suppress(OSError):
            branch = (repository.git_folder / name).read_text(errors="surrogateescape").strip()
            branch = branch.removeprefix("refs/heads/")
            return branch if repository.commit_of(f"refs/heads/{branch}") else None
    return None


def _reflog(repository: Repository, ref: str) -> list[_Move]:
    """Newest first."""
    options = ("--walk-reflogs", "--no-show-signature", "--date=unix", "--format=%H %gd %gs", "-z")
    listing = repository.git("log", *options, f"--max-count={_MAX_REFLOG_ENTRIES}", ref, "--").answer() or ""
    entries = re.findall(r"([0-9a-f]+) \S*@\{(\d+)\} ([^\0]*)", listing)
    moves = []
    for position, (commit, time, subject) in enumerate(entries, 1):
        old = entries[position][0] if position < len(entries) else None
        moves.append(_Move(old, commit, int(time), subject))
    return moves


def _former_names(moves: list[_Move]) -> tuple[str, ...]:
    renames = (re.match(r"(?i)Branch: renamed refs/heads/(\S+) to ", move.subject) for move in moves)
    return tuple(dict.fromkeys(rename[1] for rename in renames if rename))


def _creation(moves: list[_Move]) -> str | None:
    if moves and moves[-1].subject.startswith(_CREATION):
        return f"{moves[-1].time} {moves[-1].new}"
    return None


def _arrival(head_moves: list[_Move]) -> str | None:
    for position, move in enumerate(head_moves):
        if move.subject.startswith("checkout:") and move.old != move.new:
            # Counted within its second, since a count from the start would change as old entries expire.
            rank = sum(older.time == move.time for older in head_moves[position:])
            return f"{move.time}.{rank} {move.new}"
    return None


def _whole_rebases(head_moves: list[_Move]) -> list[_Move]:
    """HEAD's reflog has each step of a rebase. This gives one move for each, from before its start to its last step."""
    rebases, last_step = [], None
    for move in head_moves:
        if move.subject.startswith("checkout:"):
            last_step = None
        elif move.subject.startswith(("rebase", "pull")):
            last_step = last_step or move
            if re.match(_REBASE_START, move.subject):
                rebases.append(_Move(move.old, last_step.new, last_step.time, move.subject))
                last_step = None
    return rebases


def _commits_of(repository: Repository, tips: list[str], rewrites: list[_Move], base: str | None) -> frozenset[str]:
    """What leads to the tips since the base, and then what led to each commit that was rewritten into one of those."""
    earlier: dict[str, list[str]] = {}
    for move in rewrites:
        if move.old:
            earlier.setdefault(move.new, []).append(move.old)
    wanted = [*tips, *(move.old for move in rewrites if move.old), *([f"^{base}"] if base else [])]
    options = ("--parents", "--ignore-missing", f"--max-count={_MAX_COMMITS}", "--stdin")
    listing = repository.git("rev-list", *options, stdin="\n".join(wanted) + "\n").answer() or ""
    parents = {commit: rest for commit, *rest in map(str.split, listing.splitlines())}

    found, pending = set(), list(tips)
    while pending:
        commit = pending.pop()
        if commit in parents and commit not in found:
            found.add(commit)
            pending += parents[commit] + earlier.get(commit, [])
    return frozenset(found)
