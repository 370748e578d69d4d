"""A task: one rule applied to some files."""

from collections.abc import Callable
from typing import NamedTuple

from msgspec import Struct, field

from deepreview.model.change import FileChange
from deepreview.model.rules import Contract, Guideline, Rule


class Row(NamedTuple):
    """One line of a file that is shown in part. `mark` is "+", "-" or " "; a removed line has its old number."""

    number: int
    mark: str
    text: str


class Task(Struct, frozen=True, kw_only=True, eq=False):
    id: str
    rule: Rule
    files: tuple[FileChange, ...]
    # The digest of what the task is judged by. The id adds what is judged.
    basis: str
    focus: str = ""
    unchanged: tuple[str, ...] = ()
    contracts: tuple[Contract, ...] = ()
    guidelines: tuple[Guideline, ...] = ()
    # Whether files are shown only around their edits. `general` judges the edit; a rule may be about any line.
    abridged: bool = False
    # Set for a task that is shown related code: gives the reason why a file may not be part of that, if there is one.
    left_out: Callable[[FileChange], str | None] | None = None
    # What the built-in checks found, as (path, title).
    known: tuple[tuple[str, str], ...] = ()
    # For a part of a split task: the whole task's id, and the rows of each file that is not shown whole.
    part_of: str | None = None
    excerpts: dict[str, tuple[Row, ...]] = field(default_factory=dict)
    # For a task that only judges contracts: the changed files that did not fit.
    unshown: tuple[str, ...] = ()
    # Why no reviewer can be shown this task.
    obstacle: str | None = None

    @property
    def paths(self) -> tuple[str, ...]:
        return tuple([file.path for file in self.files])

    @property
    def label(self) -> str:
        """The task in a few words, for progress and messages."""
        more = f" and {len(self.files) - 1} more" if len(self.files) > 1 else ""
        return f"{self.rule.name} ({self.files[0].path}{more})" if self.files else self.rule.name
