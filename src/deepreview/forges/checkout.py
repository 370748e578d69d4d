"""Whether the work tree is the pull request, and which local name its base has."""

import os
import re

from deepreview.forges.address import Address
from deepreview.forges.protocol import PullRequest
from deepreview.model.options import Options
from deepreview.problems import UsageError
from deepreview.report.phrases import some_of
from deepreview.system.git import Repository

_FILES_NAMED = 3
_COMMIT = re.compile(r"[0-9a-f]{40,64}")


def find_base(repository: Repository, address: Address, pull: PullRequest) -> str:
    """The target branch in the pull request's own repository. A fork has one of that name too, and so may the user."""
    known = repository.commit_of(pull.target_commit) if _COMMIT.fullmatch(pull.target_commit) else None
    remotes = _remotes(repository)
    for remote, url in remotes.items():
        tip = repository.commit_of(f"refs/remotes/{remote}/{pull.target}")
        is_the_project = re.search(rf"[:/]{re.escape(address.project)}(\.git)?/?$", url, re.IGNORECASE)
        # The branch may have moved on since the forge last looked, and the fetched one may be behind.
        if tip and (tip == known or (is_the_project and (not known or _contains(repository, tip, known)))):
            name = f"{remote}/{pull.target}"
            # A tag of that name would win.
            return name if repository.commit_of(name) == tip else tip
    if known:
        return known
    fetch = f"git fetch origin +refs/heads/{pull.target}:refs/remotes/origin/{pull.target}"
    raise UsageError(f"The pull request's target, {pull.target}, is not here. Run `{fetch}`, or give --base.")


def is_merge_of(repository: Repository, pull: PullRequest, base: str) -> bool:
    """False for the head itself. Raises UsageError for anything but the head, or the forge's merge of it."""
    here = repository.commit_of("HEAD")
    if here == pull.head:
        return False
    # The commit itself, since in a shallow clone git's other commands hide its parents.
    header = (repository.git("cat-file", "commit", "HEAD").answer() or "").partition("\n\n")[0]
    parents = re.findall(r"(?m)^parent (\w+)$", header)
    if parents[1:] == [pull.head] and (parents[0] == pull.target_commit or _contains(repository, base, parents[0])):
        return True
    raise UsageError(
        f"The checkout is at {here[:7] if here else 'no commit'}, and the pull request's head is {pull.head[:7]}. "
        "Push your commits, or check out that one. In CI, a newer push has replaced this job's."
    )


def require_clean(repository: Repository, options: Options) -> None:
    """The verdict is posted for a commit, and code that was never pushed must not be quoted in public."""
    status = ("status", "--porcelain", "-z", "--untracked-files=all", "--no-renames", "--ignore-submodules=dirty")
    cache = os.path.join(os.path.realpath(options.cache_dir), "") if options.cache_dir else None
    stray = []
    for record in repository.git(*status).records():
        path = repository.root / record[3:]
        # An empty file may be the one that the shell has just made for our own output.
        is_harmless = (cache and str(path).startswith(cache)) or not (os.path.lexists(path) and path.lstat().st_size)
        if not (record.startswith("??") and is_harmless):
            stray.append(record[3:])
    if stray:
        raise UsageError(
            f"The checkout has work that is not in the pull request: {some_of(stray, _FILES_NAMED)}. "
            "Commit and push it, stash it, or have git ignore it."
        )


def _remotes(repository: Repository) -> dict[str, str]:
    listed = repository.git("config", "--get-regexp", r"^remote\..*\.url$").answer() or ""
    return dict(re.findall(r"(?m)^remote\.(\S+)\.url (.*)$", listed))


def _contains(repository: Repository, tip: str, commit: str) -> bool:
    return repository.git("merge-base", "--is-ancestor", "--end-of-options", commit, tip).answer() is not None
