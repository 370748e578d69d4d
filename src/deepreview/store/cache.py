"""The cache folder, and its passes. Each entry is a file, so runs may overlap and folders merge by plain copy."""

import os
from collections.abc import Callable
from functools import cached_property
from pathlib import Path

from deepreview.problems import UsageError
from deepreview.store.records import read_record, remove_record, write_record
from deepreview.system.disk import CACHE_ENTRIES, generated_folder
from deepreview.system.git import Repository

_OUTSIDE_GIT = ".deep-review/cache"
# The wording of the first release's prompts. The passes that were recorded under it still hold.
_FIRST_PROMPT_VERSION = "481f91325988"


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


class Cache:
    def __init__(self, folder: Path, prompt_version: Callable[[], str]) -> None:
        self.folder = folder
        self.prompt_version = prompt_version

    @cached_property
    def _passes(self) -> frozenset[str]:
        try:
            return frozenset(os.listdir(self.folder / "passes"))
        except OSError:
            return frozenset()

    def has_pass(self, task_id: str) -> bool:
        """Whether someone called `pass`."""
        return self._holds(task_id)

    def was_reviewed(self, task_id: str) -> bool:
        """Whether a reviewer answered all of it. What that reviewer found is in the ledger."""
        return bool(self._passes) and any(map(self._holds, self._review_names(task_id)))

    def record_pass(self, task_id: str) -> None:
        write_record(self.folder / "passes" / task_id, True)

    def record_review(self, task_id: str) -> None:
        path = self.folder / "passes" / self._review_names(task_id)[0]
        if not read_record(path, bool):
            write_record(path, True)

    def forget_reviews(self) -> None:
        for path in self.folder.glob("passes/*@*"):
            remove_record(path)
        self._passes = frozenset(name for name in self._passes if "@" not in name)

    def _holds(self, name: str) -> bool:
        return name in self._passes and bool(read_record(f"{self.folder}/passes/{name}", bool))

    def _review_names(self, task_id: str) -> tuple[str, str]:
        return f"{task_id}@{self.prompt_version()}", f"{task_id}@{_FIRST_PROMPT_VERSION}"

    def first_time(self, name: str) -> bool:
        """True once for each name."""
        path = self.folder / "hints" / name
        if read_record(path, bool):
            return False
        write_record(path, True)
        return True
