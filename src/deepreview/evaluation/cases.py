"""A case: a change whose faulty lines are known, or a control, which has none."""

from collections.abc import Callable
from typing import Literal

from msgspec import Struct

from deepreview.model.change import FileChange
from deepreview.system.tree import Tree
from deepreview.text.diff import Edit
from deepreview.text.encoding import digest

Kind = Literal["bug", "control"]


class Fault(Struct, frozen=True):
    """Lines of a file after the change, counting from 1, both ends included."""

    path: str
    line: int
    end_line: int

    @classmethod
    def of_edit(cls, file: FileChange, edit: Edit) -> "Fault":
        """The lines that an edit wrote or, where it only removed some, those on either side of the gap."""
        if edit.new_end > edit.new_start:
            return cls(file.path, edit.new_start + 1, edit.new_end)
        return cls(file.path, max(edit.new_start, 1), max(min(edit.new_start + 1, len(file.new_lines)), 1))

    def __str__(self) -> str:
        return f"{self.path}:{self.line}" + (f"-{self.end_line}" if self.end_line > self.line else "")


class Case(Struct, frozen=True, kw_only=True, eq=False):
    """`files` is the change, and `load_project` gives all the other files. Reviewers see nothing else of a case."""

    name: str
    description: str
    files: tuple[FileChange, ...]
    load_project: Callable[[], Tree]
    faults: tuple[Fault, ...] = ()

    @property
    def kind(self) -> Kind:
        return "bug" if self.faults else "control"

    @property
    def key(self) -> str:
        return digest(self.name, [file.fingerprint for file in self.files])[:32]
