"""Finds the base branch, and the commit that a change is measured from. Nothing is fetched."""

from functools import cached_property

from msgspec import Struct

from deepreview.change.work_tree import WorkTree
from deepreview.problems import Level, Problem, UsageError
from deepreview.system.git import Repository

_USUAL_BASES = (
    *("origin/HEAD", "origin/main", "origin/master", "main", "master"),
    *("origin/develop", "origin/trunk", "develop", "trunk"),
)
_UNSHALLOW = "Run `git fetch --unshallow` and fetch the base branch (in GitHub Actions, set fetch-depth: 0)."


class Revision(Struct, frozen=True):
    """`commit` is None before the first commit."""

    name: str | None
    commit: str | None


class Start(Struct, frozen=True):
    revision: Revision
    problems: tuple[Problem, ...] = ()


class BaseBranches:
    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._call = repository.git(
            "for-each-ref", "--format=%(refname) %(objectname) %(symref)", *map(_ref, _USUAL_BASES)
        )

    @cached_property
    def _refs(self) -> dict[str, list[str]]:
        return {name: rest for name, *rest in (line.split(" ") for line in self._call.output().splitlines())}

    def find(self, wanted: str | None, work_tree: WorkTree) -> Revision | None:
        usual = self._usual(work_tree)
        return usual if wanted is None else self._named(wanted)

    def _usual(self, work_tree: WorkTree) -> Revision | None:
        for name in _USUAL_BASES:
            commit, target = self._refs.get(_ref(name), ("", ""))
            target = target.removeprefix("refs/remotes/")
            # origin/HEAD may name the very branch under review, which a detached HEAD knows only by its commit.
            detached_at_it = work_tree.branch is None and commit == work_tree.head and target not in ("", *_USUAL_BASES)
            if commit and target != f"origin/{work_tree.branch}" and not detached_at_it:
                return Revision(target or name, commit)
        return None

    def _named(self, wanted: str) -> Revision:
        # A CI checkout has the remote's branches and no local ones.
        for name in (wanted, f"origin/{wanted}"):
            if "\0" not in name and (commit := self._repository.commit_of(name)):
                return Revision(name, commit)
        remedy = _UNSHALLOW if self._repository.shallow else "Fetch it, or name another with --base."
        raise UsageError(f"The base '{wanted}' is not a branch, tag or commit here. {remedy}")


def _ref(name: str) -> str:
    return f"refs/remotes/{name}" if name.startswith("origin/") else f"refs/heads/{name}"


def start_of_branch(work_tree: WorkTree, base: Revision | None) -> Start:
    """Where the `branch` scope starts. Raises UsageError where "no change" could be a wrong answer."""
    if fork := _fork_point(work_tree, base):
        return Start(fork)
    if work_tree.repository.shallow:
        return _shallow_fallback(work_tree, "error")
    if base:
        raise UsageError(f"This branch shares no history with {base.name}. Name its base with --base.")
    if not work_tree.has_uncommitted_work:
        raise UsageError("No base branch was found, so there is no way to tell what changed. Name one with --base.")
    message = "No base branch was found, so only uncommitted work is reviewed. Name one with --base."
    return Start(Revision("HEAD", work_tree.head), (Problem("warning", message),))


def start_of_commits(work_tree: WorkTree, base: Revision | None) -> Start:
    """Where `pending` starts in a clean tree: at the branch's commits, or at the last commit where there are none."""
    fork = _fork_point(work_tree, base)
    if fork and fork.commit != work_tree.head:
        return Start(fork)
    parent = work_tree.repository.commit_of("HEAD~1")
    if work_tree.repository.shallow and not (fork and parent):
        return _shallow_fallback(work_tree, "warning")
    return Start(Revision("HEAD~1" if parent else None, parent))


def _fork_point(work_tree: WorkTree, base: Revision | None) -> Revision | None:
    if base is None or base.commit is None or work_tree.head is None:
        return None
    if base.commit == work_tree.head:
        return base
    commit = work_tree.repository.git("merge-base", base.commit, work_tree.head).answer()
    return Revision(base.name, commit) if commit else None


def _shallow_fallback(work_tree: WorkTree, level: Level) -> Start:
    if parent := work_tree.repository.commit_of("HEAD~1"):
        start, reviewed = Revision("HEAD~1", parent), "the last commit and uncommitted work are"
    elif not work_tree.has_uncommitted_work:
        raise UsageError(f"This shallow clone has too little history to tell what changed. {_UNSHALLOW}")
    else:
        start, reviewed = Revision("HEAD", work_tree.head), "uncommitted work is"
    message = f"This shallow clone has no merge base, so only {reviewed} reviewed. {_UNSHALLOW}"
    return Start(start, (Problem(level, message),))
