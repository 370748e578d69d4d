"""Finds the base branch, and the commit that a change is measured from. Nothing is fetched."""

from collections.abc import Sequence
from functools import cached_property

from msgspec import Struct

from deepreview.change.work_tree import WorkTree
from deepreview.problems import Level, Problem, UsageError
from deepreview.system.git import Repository

_USUAL_BASES = (
    *("origin/HEAD", "origin/main", "origin/master", "main", "master"),
    *("origin/develop", "origin/trunk", "develop", "trunk"),
)
_UPSTREAM_BASES = tuple(name.replace("origin/", "upstream/") for name in _USUAL_BASES if "/" in name)
UNSHALLOW = "Run `git fetch --unshallow` and fetch the base branch (in GitHub Actions, set fetch-depth: 0)."


class Revision(Struct, frozen=True):
    """`commit` is None before the first commit."""

    name: str | None
    commit: str | None


class Start(Struct, frozen=True):
    revision: Revision
    problems: tuple[Problem, ...] = ()
    # Where the base branch is now. It may have moved on since the revision.
    base_tip: str | None = None


class BaseBranches:
    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        refs = map(_ref, (*_USUAL_BASES, *_UPSTREAM_BASES))
        self._call = repository.git("for-each-ref", "--format=%(refname) %(objectname) %(symref)", *refs)

    @cached_property
    def _refs(self) -> dict[str, list[str]]:
        return {name: rest for name, *rest in (line.split(" ") for line in self._call.output().splitlines())}

    def find(self, wanted: str | None, work_tree: WorkTree) -> Revision | None:
        if wanted is not None:
            return self._named(wanted)
        usual = self._first_of(_USUAL_BASES, work_tree)
        return self._tracked_parent(usual, work_tree) or self._nearer_upstream(usual, work_tree) or usual

    def _first_of(self, names: Sequence[str], work_tree: WorkTree) -> Revision | None:
        for name in names:
            commit, target = self._refs.get(_ref(name), ("", ""))
            target = target.removeprefix("refs/remotes/")
            # A remote's HEAD may name the very branch under review, which a detached HEAD knows only by its commit.
            detached_at_it = work_tree.branch is None and commit == work_tree.head and target not in ("", *names)
            if commit and target.partition("/")[2] != work_tree.branch and not detached_at_it:
                return Revision(target or name, commit)
        return None

    def _tracked_parent(self, usual: Revision | None, work_tree: WorkTree) -> Revision | None:
        """The local branch that a stacked branch tracks."""
        settings, section = self._repository.settings, f"branch.{work_tree.branch}"
        if work_tree.branch is None or settings.get(f"{section}.remote") != ".":
            return None
        name = settings.get(f"{section}.merge", "").removeprefix("refs/heads/")
        if name == work_tree.branch or (usual and usual.name in (name, f"origin/{name}")):
            return None
        commit = self._repository.commit_of(f"refs/heads/{name}")
        return Revision(name, commit) if commit else None

    def _nearer_upstream(self, usual: Revision | None, work_tree: WorkTree) -> Revision | None:
        """In a fork, `origin` lags behind the project, whose newer commits are no part of the change."""
        head, *others = _UPSTREAM_BASES
        namesake = f"upstream/{(usual.name or '').removeprefix('origin/')}" if usual else head
        upstream = self._first_of((head, namesake, *others), work_tree)
        theirs = _fork_point(work_tree, upstream)
        ours = theirs and _fork_point(work_tree, usual)
        if theirs is None or ours is None:
            return theirs and upstream
        is_later = self._repository.git("merge-base", f"{ours.commit}", f"{theirs.commit}").answer() == ours.commit
        return upstream if is_later and theirs.commit != ours.commit else None

    def _named(self, wanted: str) -> Revision:
        # A CI checkout has the remote's branches and no local ones.
        for name in (wanted, f"origin/{wanted}"):
            if commit := self._repository.commit_of(name):
                return Revision(name, commit)
        remedy = UNSHALLOW if self._repository.shallow else "Fetch it, or name another with --base."
        raise UsageError(f"The base '{wanted}' is not a branch, tag or commit here. {remedy}")


def _ref(name: str) -> str:
    return f"refs/remotes/{name}" if "/" in name else f"refs/heads/{name}"


def start_of_branch(work_tree: WorkTree, base: Revision | None) -> Start:
    """Where the `branch` scope starts. Raises UsageError where "no change" could be a wrong answer."""
    if base and (fork := _fork_point(work_tree, base)):
        return Start(fork, base_tip=base.commit)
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
    if base and fork and fork.commit != work_tree.head:
        return Start(fork, base_tip=base.commit)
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
        raise UsageError(f"This shallow clone has too little history to tell what changed. {UNSHALLOW}")
    else:
        start, reviewed = Revision("HEAD", work_tree.head), "uncommitted work is"
    message = f"This shallow clone has no merge base, so only {reviewed} reviewed. {UNSHALLOW}"
    return Start(start, (Problem(level, message),))
