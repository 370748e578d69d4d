"""Passes and answers. Each is a file of its own, so runs may overlap and cache folders merge by plain copy."""

import os
from collections.abc import Callable
from functools import cached_property
from pathlib import Path

from msgspec import Struct

from deepreview.model.answers import Answer
from deepreview.model.change import Change
from deepreview.problems import UsageError
from deepreview.store.records import read_record, remove_record, write_record
from deepreview.system.disk import CACHE_ENTRIES, generated_folder
from deepreview.system.git import Repository
from deepreview.text.encoding import digest

_OUTSIDE_GIT = ".deep-review/cache"


def cache_folder(root: Path, repository: Repository | None, chosen: Path | None) -> Path:
    """Where the cache is. By default that is inside `.git`, where no commit can plant a pass."""
    if chosen is None:
        return repository.common_folder / "deepreview" if repository else generated_folder(root, _OUTSIDE_GIT)
    folder = Path(os.path.abspath(chosen))
    if folder.exists() and not folder.is_dir():
        raise UsageError(f"The cache folder {chosen} is a file.")
    if root.is_relative_to(folder.resolve()):
        raise UsageError(f"The cache folder {chosen} holds the project. Give the cache a folder of its own.")
    inside = next((place for place in (folder, folder.resolve()) if place.is_relative_to(root)), None)
    if inside is None or ".git" in inside.relative_to(root).parts:
        return folder
    relative = inside.relative_to(root).as_posix()
    if repository and repository.git("ls-files", "-z", "--", f":(literal,icase){relative}").records():
        raise UsageError(
            f"The cache folder {chosen} holds committed files, which could be planted passes. Choose another."
        )
    return generated_folder(root, relative, CACHE_ENTRIES)


class Submission(Struct, frozen=True):
    """The `host` reviewer's side of a task: the change that it was asked about, and then its answer."""

    change: str
    answer: Answer | None = None


class Cache:
    def __init__(self, folder: Path, prompt_version: Callable[[], str]) -> None:
        self.folder = folder
        self._prompt_version = prompt_version

    @cached_property
    def _passes(self) -> frozenset[str]:
        try:
            return frozenset(os.listdir(self.folder / "passes"))
        except OSError:
            return frozenset()

    def is_passed(self, task_id: str) -> bool:
        """Whether `plan` may skip a task: someone called `pass`, or its last review was clean."""
        if not self._passes:
            return False
        names = (task_id, f"{task_id}@{self._prompt_version()}")
        return any(name in self._passes and read_record(f"{self.folder}/passes/{name}", bool) for name in names)

    def record_pass(self, task_id: str) -> None:
        write_record(self.folder / "passes" / task_id, True)

    def record_review(self, task_id: str, *, clean: bool) -> None:
        name = f"{task_id}@{self._prompt_version()}"
        if not clean:
            remove_record(self.folder / "passes" / name)
        elif not read_record(self.folder / "passes" / name, bool):
            write_record(self.folder / "passes" / name, True)

    def recall(self, question: str, change: Change) -> Answer | None:
        """`question` names the task, the reviewer and its stance."""
        return read_record(self._answer(question, change), Answer) or read_record(self._answer(question, None), Answer)

    def keep(self, question: str, change: Change, answer: Answer, *, lasting: bool) -> None:
        """A lasting answer holds as long as the task's id does; any other, only for this very change."""
        this_change, any_change = self._answer(question, change), self._answer(question, None)
        write_record(any_change if lasting else this_change, answer)
        remove_record(this_change if lasting else any_change)

    def _answer(self, question: str, change: Change | None) -> Path:
        return self.folder / "answers" / digest(question, self._prompt_version(), change and change.fingerprint)[:40]

    def submission(self, task_id: str) -> Submission | None:
        return read_record(self.folder / "host" / task_id, Submission)

    def set_submission(self, task_id: str, submission: Submission | None) -> None:
        if submission:
            write_record(self.folder / "host" / task_id, submission)
        else:
            remove_record(self.folder / "host" / task_id)

    def first_time(self, name: str) -> bool:
        """True once for each name."""
        path = self.folder / "hints" / name
        if read_record(path, bool):
            return False
        write_record(path, True)
        return True
