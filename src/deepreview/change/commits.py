"""What `--commits` names: one commit, or a range."""

from msgspec import Struct

from deepreview.change.base_branch import UNSHALLOW, Revision, Start
from deepreview.model.options import Options
from deepreview.problems import UsageError
from deepreview.system.git import Repository


class CommitRange(Struct, frozen=True):
    start: Start
    last: str


def commit_range(repository: Repository | None, options: Options) -> CommitRange:
    """One commit is measured from its first parent, and `A..B` from where B left A, as a pull request is."""
    written = options.commits or ""
    if repository is None:
        raise UsageError("--commits reads from history, and this is not a git repository.")
    if options.scope != "branch":
        raise UsageError(f"--commits and --scope {options.scope} contradict each other. Give one of them.")
    if options.base and not (options.base_policy or options.untrusted):
        raise UsageError(f"--commits has its own base. Leave out --base, or write --commits {options.base}..REV.")

    first_name, is_range, last_name = written.replace("...", "..").partition("..")
    if not is_range:
        last = _commit(repository, written)
        return CommitRange(Start(_first_parent(repository, last, written)), last)
    first_name, last_name = first_name or "HEAD", last_name or "HEAD"
    first, last = _commit(repository, first_name), _commit(repository, last_name)
    fork = repository.git("merge-base", first, last).answer()
    if not fork:
        raise UsageError(f"{first_name} and {last_name} share no history. {UNSHALLOW * repository.shallow}".strip())
    if fork == last != first:
        raise UsageError(f"{written} holds no commit, since {first_name} already has {last_name}. Write OLDER..NEWER.")
    return CommitRange(Start(Revision(first_name, fork), base_tip=first), last)


def _commit(repository: Repository, name: str) -> str:
    if commit := repository.commit_of(name):
        return commit
    remedy = UNSHALLOW if repository.shallow else "Give one commit, such as HEAD~1, or a range, such as main..topic."
    raise UsageError(f"--commits: '{name}' is not a commit here. {remedy}")


def _first_parent(repository: Repository, commit: str, name: str) -> Revision:
    if parent := repository.commit_of(f"{commit}^"):
        return Revision(f"{name}^", parent)
    # At the edge of a shallow clone, git passes a commit off as the first, and all its files as new.
    if "\nparent " in repository.git("cat-file", "commit", commit).output().partition("\n\n")[0]:
        raise UsageError(f"This shallow clone lacks the parent of {name}. {UNSHALLOW}")
    return Revision(None, None)
