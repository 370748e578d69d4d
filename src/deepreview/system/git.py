"""The `git` program. Only plumbing and porcelain formats are used, so the user's settings change nothing."""

import os
import subprocess
import threading
import weakref
from collections.abc import Sequence
from pathlib import Path

from deepreview.problems import UsageError
from deepreview.system.blob import Blob, link_blob, read_blob
from deepreview.text.strings import decode, one_line

# Few enough object names to fit the smallest pipe buffer, so that asking never blocks on our own reading.
_OBJECTS_AT_ONCE = 200


class GitError(UsageError):
    pass


def _spawn(folder: Path, arguments: Sequence[str], stdin: int, stderr: int) -> subprocess.Popen[bytes]:
    # Without optional locks, `git status` does not rewrite the index.
    env = {**os.environ, "GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0", "LC_ALL": "C"}
    # The reader that stays open must outlive a Ctrl-C, after which the answers so far are still judged.
    group = 0 if stdin == subprocess.PIPE else None
    try:
        return subprocess.Popen(
            ["git", *arguments],
            cwd=folder,
            env=env,
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=stderr,
            process_group=group,
        )
    except FileNotFoundError:
        raise GitError("git was not found on PATH. Install it and try again.") from None


class GitCall:
    """One git command. It starts at once, so several run in parallel until their output is asked for."""

    def __init__(self, folder: Path, *arguments: str) -> None:
        self._name = arguments[0]
        self._process = _spawn(folder, arguments, subprocess.DEVNULL, subprocess.PIPE)

    def output(self) -> str:
        stdout, stderr = self._process.communicate()
        if self._process.returncode:
            raise GitError(f"git {self._name} failed: {one_line(decode(stderr), 400)}")
        return os.fsdecode(stdout)

    def records(self) -> list[str]:
        return self.output().split("\0")[:-1]

    def answer(self) -> str | None:
        """The output of a question that git may answer with a failure, such as "is there a merge base?"."""
        try:
            return self.output().strip()
        except GitError:
            return None


class Repository:
    def __init__(self, root: Path, git_folder: Path, common_folder: Path, shallow: bool) -> None:
        self.root = root
        self.git_folder = git_folder
        self.common_folder = common_folder
        self.shallow = shallow
        self._reader: subprocess.Popen[bytes] | None = None
        self._reading = threading.Lock()

    def git(self, *arguments: str) -> GitCall:
        return GitCall(self.root, *arguments)

    def commit_of(self, revision: str) -> str | None:
        return self.git("rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}").answer()

    def blobs(self, entries: Sequence[str]) -> list[Blob]:
        """Read objects, each given as "<mode> <id>", through one git process that stays open."""
        found: list[Blob] = []
        with self._reading:
            for start in range(0, len(entries), _OBJECTS_AT_ONCE):
                found += self._read([entry.split(" ") for entry in entries[start : start + _OBJECTS_AT_ONCE]])
        return found

    def _read(self, entries: list[list[str]]) -> list[Blob]:
        if self._reader is None:
            self._reader = _spawn(self.root, ["cat-file", "--batch"], subprocess.PIPE, subprocess.DEVNULL)
            weakref.finalize(self, _close, self._reader)
        asking, answers = self._reader.stdin, self._reader.stdout
        assert asking and answers
        asking.write("".join(f"{name}\n" for mode, name in entries if mode != "160000").encode())
        asking.flush()
        found = []
        for mode, name in entries:
            if mode == "160000":
                found.append(Blob("submodule", name))
                continue
            header = answers.readline().split()
            if len(header) != 3:
                raise GitError(f"git cannot read object {name}. Run `git fsck`, or fetch what a partial clone lacks.")
            blob = read_blob(answers, int(header[2]), executable=mode == "100755")
            answers.read(1)
            found.append(link_blob(blob.data) if mode == "120000" else blob)
        return found


def _close(reader: subprocess.Popen[bytes]) -> None:
    reader.kill()
    reader.communicate()


def find_repository(folder: Path) -> Repository | None:
    """The repository whose work tree holds the folder."""
    questions = ("--show-toplevel", "--absolute-git-dir", "--git-common-dir", "--is-shallow-repository")
    try:
        root, own, common, shallow = GitCall(folder, "rev-parse", *questions).output().split("\n")[:4]
    except GitError as error:
        if "not a git repository (or any" in str(error):
            return None
        raise
    return Repository(Path(root), Path(own), (folder / common).resolve(), shallow == "true")


def project_root(folder: Path, repository: Repository | None) -> Path:
    """Outside git, the folder is the project."""
    return repository.root if repository else folder.resolve()
