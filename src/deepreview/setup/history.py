"""The project's recent commits, on which `init` tries a rule to see how often it would have spoken."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from itertools import islice

from deepreview.change import compare
from deepreview.checks.import_graph import Imports
from deepreview.checks.project import Project, Snapshot
from deepreview.checks.run import run_checks
from deepreview.code.languages import language_of
from deepreview.model.change import Change, Scope
from deepreview.policy.architecture import Architecture
from deepreview.policy.fitness import Fitness
from deepreview.problems import UsageError
from deepreview.system.blob import Blob
from deepreview.system.git import Repository
from deepreview.system.tree import Tree
from deepreview.text.globs import Globs

_MAX_COMMITS, _MIN_COMMITS = 50, 5
# Checking a commit takes time in step with the size of the project, so a large one gets fewer.
_FILES_TIMES_COMMITS = 60_000
_COMMITS_SEARCHED = 1000
_COMMITS_PER_WARNING = 20
# A larger commit is a reformatting, or code that is brought in whole. It says nothing of everyday work.
_MAX_FILES_IN_COMMIT = 200


class History:
    """A commit is known by its number, counting back from 0."""

    def __init__(self, today: Project) -> None:
        wanted = max(_MIN_COMMITS, min(_MAX_COMMITS, _FILES_TIMES_COMMITS // (len(today.now.paths) + 1)))
        self._changes = list(islice(_recent_changes(today.change), wanted))
        self._today = today
        Imports(today).read_ahead(Snapshot(Tree(today.change.root, {}), _every_version(self._changes)))

    def __len__(self) -> int:
        return len(self._changes)

    def is_rare(self, commits: Collection[int]) -> bool:
        """Whether a rule that speaks in these commits is one that the project follows. One proves nothing."""
        return len(commits) <= max(1, len(self) // _COMMITS_PER_WARNING)

    def warnings(
        self, architecture: Architecture, fitness: Fitness, names: Collection[str], among: Iterable[int] | None = None
    ) -> dict[str, set[int]]:
        """For each named check, the commits in which it would have found more than a note."""
        commits: dict[str, set[int]] = {name: set() for name in names}
        for number in range(len(self)) if among is None else among:
            project = Project(self._changes[number], False, self._today.left_out, self._today.caches)
            for finding in run_checks(project, architecture, fitness, names).findings:
                if finding.severity != "note":
                    commits[finding.rule].add(number)
        return commits

    def touching(self, globs: Globs) -> set[int]:
        return {number for number, change in enumerate(self._changes) if globs.filter(change.changed_files)}


def _recent_changes(today: Change) -> Iterator[Change]:
    """The commits that change source files, newest first. A partial clone would have to download them."""
    repository = today.repository
    if not (repository and today.head) or _is_partial(repository):
        return
    listing = repository.git("rev-list", "--no-merges", "--parents", f"--max-count={_COMMITS_SEARCHED}", today.head)
    for line in listing.output().splitlines():
        commit, _, parent = line.partition(" ")
        differences = compare.between_commits(repository, parent, commit) if parent else {}
        if len(differences) > _MAX_FILES_IN_COMMIT or not any(map(language_of, differences)):
            continue
        with suppress(UsageError):
            tree = Tree.at_commit(repository, commit)
            files = sorted(compare.changed_files(tree, parent, differences), key=lambda file: file.path)
            scope = Scope("commits", "clean", parent)
            yield Change(
                root=today.root, repository=repository, scope=scope, files=tuple(files), tree=tree, head=commit
            )


def _is_partial(repository: Repository) -> bool:
    return bool(repository.git("config", "--get-regexp", r"^(remote\..*\.promisor|extensions\.partialclone)$").answer())


def _every_version(changes: list[Change]) -> dict[str, Blob | None]:
    """Both sides of each changed file, in a folder of their own."""
    versions: dict[str, Blob | None] = {}
    for change in changes:
        for file in change.files:
            versions[f"{change.head}-old/{file.renamed_from or file.path}"] = file.old
            versions[f"{change.head}-new/{file.path}"] = file.new
    return versions
