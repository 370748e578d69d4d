"""A git repository: where it is, its settings, and its objects."""

import os
import subprocess
import threading
import weakref
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from deepreview.system.blob import Blob, link_blob, read_blob
from deepreview.system.git_call import LOCATION_VARIABLES, GitCall, GitError, require_supported_git, spawn_git

__all__ = ["SUBMODULE_MODE", "GitCall", "GitError", "Repository", "find_repository", "project_root"]

SUBMODULE_MODE = "160000"
# Few enough object names to fit the smallest pipe buffer, so that asking never blocks on our own reading.
_OBJECTS_AT_ONCE = 200
_SETTINGS = r"^(filter\..*\.(clean|process)|branch\..*\.(remote|merge)|remote\..*\.promisor|extensions\.partialclone)$"
_FETCH_OBJECTS = ("--no-tags", "--no-write-fetch-head", "--recurse-submodules=no", "--filter=blob:none", "--stdin")


class Repository:
    def __init__(
        self, root: Path, git_folder: Path, common_folder: Path, shallow: bool, location: Mapping[str, str]
    ) -> None:
        self.root = root
        self.git_folder = git_folder
        self.common_folder = common_folder
        self.shallow = shallow
        # The variables, such as GIT_INDEX_FILE, that git needs to find this repository from its root.
        self.location = location
        self._reader: subprocess.Popen[bytes] | None = None
        self._reading = threading.Lock()
        self._looked_for: set[str] = set()
        self._settings_call: GitCall | None = None

    def git(self, *arguments: str, stdin: str | None = None) -> GitCall:
        return GitCall(self.root, *arguments, location=self.location, stdin=stdin)

    @contextmanager
    def with_scratch(self, variable: str, name: str, **variables: str) -> Iterator["Repository"]:
        """The same repository with a temporary index or object folder, so that git can write without touching ours."""
        # Few runs get here, and it is slow to import.
        from tempfile import TemporaryDirectory

        with TemporaryDirectory() as folder:
            location = {**self.location, variable: os.path.join(folder, name), **variables}
            yield Repository(self.root, self.git_folder, self.common_folder, self.shallow, location)

    def commit_of(self, revision: str) -> str | None:
        if revision.startswith(("-", "^")) or "\0" in revision:
            return None
        return self.git("rev-parse", "--verify", "--quiet", f"{revision}^{{commit}}").answer()

    def read_settings_ahead(self) -> GitCall:
        self._settings_call = self._settings_call or self.git("config", "-z", "--get-regexp", _SETTINGS)
        return self._settings_call

    @cached_property
    def settings(self) -> dict[str, str]:
        """Git's settings for filters, tracked branches and partial clones. A key with no value is "true"."""
        records = (self.read_settings_ahead().answer() or "").split("\0")[:-1]
        entries = (record.partition("\n") for record in records)
        return {key: value if has_value else "true" for key, has_value, value in entries}

    def fetch_missing(self, entries: Iterable[str]) -> None:
        """Gets in one request what a partial clone lacks. Where that fails, git asks for each object as it is read."""
        if not self._promisor:
            return
        names = {entry.partition(" ")[2] for entry in entries if not entry.startswith(SUBMODULE_MODE)}
        wanted = names - self._looked_for - {""}
        if len(wanted) < 2:
            return
        self._looked_for |= wanted
        listing = ("rev-list", "--objects", "--missing=allow-any", "--ignore-missing", "--stdin")
        present = self.git(*listing, stdin=_lines(wanted)).answer() or ""
        if missing := wanted.difference(present.split()):
            quiet = ("-c", "fetch.negotiationAlgorithm=noop", "-c", "gc.auto=0", "-c", "maintenance.auto=false")
            self.git(*quiet, "fetch", *_FETCH_OBJECTS, "--", self._promisor, stdin=_lines(missing)).answer()

    @cached_property
    def _promisor(self) -> str | None:
        """The remote that a partial clone gets its missing objects from."""
        for key, value in self.settings.items():
            if key.startswith("remote.") and value == "true":
                return key.removeprefix("remote.").removesuffix(".promisor")
        return self.settings.get("extensions.partialclone")

    def blobs(self, entries: Sequence[str]) -> list[Blob]:
        """Read objects, each given as "<mode> <id>", through one git process that stays open."""
        found: list[Blob] = []
        with self._reading:
            self.fetch_missing(entries)
            for start in range(0, len(entries), _OBJECTS_AT_ONCE):
                found += self._read([entry.split(" ") for entry in entries[start : start + _OBJECTS_AT_ONCE]])
        return found

    def _read(self, entries: list[list[str]]) -> list[Blob]:
        if self._reader is None:
            command = ["cat-file", "--batch"]
            self._reader = spawn_git(self.root, command, self.location, subprocess.PIPE, subprocess.DEVNULL)
            weakref.finalize(self, _close, self._reader)
        asking, answers = self._reader.stdin, self._reader.stdout
        assert asking and answers
        asking.write(_lines(name for mode, name in entries if mode != SUBMODULE_MODE).encode())
        asking.flush()
        found = []
        for mode, name in entries:
            if mode == SUBMODULE_MODE:
                found.append(Blob("submodule", name))
                continue
            header = answers.readline().split()
            if len(header) != 3:
                raise GitError(f"git cannot read object {name}. Run `git fsck`, or fetch what a partial clone lacks.")
            blob = read_blob(answers, int(header[2]), executable=mode == "100755")
            answers.read(1)
            found.append(link_blob(blob.data) if mode == "120000" else blob)
        return found


def _lines(names: Iterable[str]) -> str:
    return "".join(f"{name}\n" for name in names)


def _close(reader: subprocess.Popen[bytes]) -> None:
    reader.kill()
    reader.communicate()


def find_repository(folder: Path) -> Repository | None:
    """The repository whose work tree holds the folder.

    The variables that git gives a hook hold only in the folder where the hook started, and only for that repository.
    A hook may have moved on, so the folder decides, unless the variables name a work tree that cannot be found from it.
    """
    given = {name: os.environ[name] for name in LOCATION_VARIABLES if os.environ.get(name)}
    found = _repository_at(folder, {})
    if found is None or _names_other_work_tree(given, folder, found):
        return _named_by_variables(given, folder) or found
    if _belongs_to(given, found):
        found.location = {name: value for name, value in given.items() if name not in ("GIT_DIR", "GIT_WORK_TREE")}
    return found


def _repository_at(folder: Path, location: Mapping[str, str]) -> Repository | None:
    questions = ("--show-toplevel", "--absolute-git-dir", "--git-common-dir", "--is-shallow-repository")
    call = GitCall(folder, "rev-parse", *questions, location=location)
    require_supported_git(GitCall(folder, "version"))
    try:
        root, own, common, shallow = call.output().split("\n")[:4]
    except GitError as error:
        if "not a git repository (or any" in str(error):
            return None
        raise
    return Repository(Path(root), Path(own), (folder / common).resolve(), shallow == "true", location)


def _named_by_variables(given: Mapping[str, str], folder: Path) -> Repository | None:
    """A work tree with no `.git` of its own, such as a home folder whose dotfiles are in a bare repository."""
    if "GIT_DIR" not in given:
        return None
    absolute = {name: os.path.abspath(value) for name, value in given.items()}
    repository = _repository_at(folder, absolute) if os.path.exists(absolute["GIT_DIR"]) else None
    return repository if repository and folder.resolve().is_relative_to(repository.root) else None


def _names_other_work_tree(given: Mapping[str, str], folder: Path, found: Repository) -> bool:
    if "GIT_WORK_TREE" not in given or _belongs_to(given, found):
        return False
    named = Path(given["GIT_WORK_TREE"]).resolve()
    return folder.resolve().is_relative_to(named) and named.is_relative_to(found.root)


def _belongs_to(given: Mapping[str, str], repository: Repository) -> bool:
    """Whether the variables are about this repository. A hook starts at the root, so relative ones are from there."""
    own = repository.git_folder.resolve()
    if "GIT_DIR" in given:
        return own in (Path(given["GIT_DIR"]).resolve(), (repository.root / given["GIT_DIR"]).resolve())
    index_folder = (repository.root / given.get("GIT_INDEX_FILE", own / "index")).parent
    return index_folder.resolve() == own or not (index_folder / "HEAD").exists()


def project_root(folder: Path, repository: Repository | None) -> Path:
    """Outside git, the folder is the project."""
    return repository.root if repository else folder.resolve()
