"""A rule: what to review, and by what. `.deepreview` files, DeepSchemas, gates and `general` all make these."""

from collections.abc import Iterable
from typing import Literal

from msgspec import Struct, field

from deepreview.model.change import FileChange

Strategy = Literal["individual", "matches_together", "all_changed_files"]
Cadence = Literal["change_cycle", "pull_request"]
CacheMode = Literal["file_content", "changed_file_set"]

GENERAL = "general"
ENTROPY = "entropy"


class Reference(Struct, frozen=True, omit_defaults=True):
    """A file that goes with a rule. Where `text` is None, `absence` says why it is only listed."""

    path: str
    description: str = ""
    text: str | None = None
    absence: str = ""
    digest: str = ""


class Section(Struct, frozen=True, omit_defaults=True):
    """More context for a prompt. The title and the lead are our words; the text is the project's, and is fenced."""

    title: str
    text: str
    lead: str = ""


class Guideline(Struct, frozen=True):
    """A file of the team's own standards, for the files beneath `folder` ("" is the whole project)."""

    path: str
    folder: str
    text: str

    def covers(self, files: Iterable[FileChange]) -> bool:
        """A file that was moved out of the folder still counts, so that moving it escapes no standard."""
        prefix = f"{self.folder}/"
        return not self.folder or any(
            file.path.startswith(prefix) or (file.renamed_from or "").startswith(prefix) for file in files
        )


class Rule(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Every field but `line` is part of its tasks' ids. Defaults are omitted, so that a new field ends no pass."""

    name: str
    description: str
    instructions: str
    # The file that defines the rule, and the folder that its globs are relative to ("" is the root).
    source: str = ""
    line: int = 1
    folder: str = ""
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    strategy: Strategy = "matches_together"
    cadence: Cadence = "change_cycle"
    invalidates_on: CacheMode = "file_content"
    references: tuple[Reference, ...] = ()
    sections: tuple[Section, ...] = ()
    agent: dict[str, str] = field(default_factory=dict)
    precompute: str | None = None
    all_changed_filenames: bool = False
    unchanged_matching_files: bool = False
    # The digest is of the file's bytes, which the decoded text does not always tell apart.
    instructions_file: str | None = None
    instructions_digest: str = ""

    @property
    def is_general(self) -> bool:
        return self.name == GENERAL and not self.source


class Criterion(Struct, frozen=True):
    id: str
    description: str
    verification: Literal["auto", "manual", "mixed"] = "auto"
    prerequisites: tuple[str, ...] = ()


class Contract(Struct, frozen=True):
    """`demanded` is true when the user asked for it, so that a reviewer may not skip it."""

    slice: str
    title: str
    criteria: tuple[Criterion, ...]
    path: str
    demanded: bool = False
