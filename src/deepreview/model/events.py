"""The entries of the ledger. They are stored, and carried in pull requests: add fields, and never rename one."""

from typing import Literal

from msgspec import Struct

from deepreview.model.answers import Claim

# raised: a reviewer reported it.       upheld: the reviewer saw it again, and did not resolve it.
# resolved: by its reviewer or proof.   reopened: a resolution turned out not to hold.
# merged: it took the id of the finding that it is part of.
# left: its work was reverted or merged.   dropped: by `--no-cache`.
EventKind = Literal["raised", "upheld", "resolved", "reopened", "merged", "left", "dropped"]


class FileSides(Struct, frozen=True, array_like=True):
    """A changed file, with the digests of its old and its new bytes. "" is no file."""

    path: str
    old: str
    new: str


class Sighting(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A finding as it last stood, and enough of its work to know that work again."""

    rule: str
    source: str = ""
    claim: Claim
    # The id that the claim would have by itself, as the reviewer wrote it.
    alias: str = ""
    # The changed files that it is about, its own first. With `about_more` there were too many to list.
    about: tuple[FileSides, ...] = ()
    about_more: bool = False
    # Digests of the changed lines that are nearest to it.
    marks: tuple[str, ...] = ()
    # Digests of its first file at each base, besides the branch's, against which a reviewer has reported it.
    other_bases: tuple[str, ...] = ()
    branch: str | None = None
    branch_origin: str | None = None
    # The newest commit of the work, if that held the finding's code.
    head: str | None = None
    # False for a `command:` reviewer whose answer had no `resolved` key.
    lists_resolved: bool = True
    # When it was written down, which for a cached answer is later than the event's time.
    recorded: float = 0


class Event(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Something that happened to one reviewer's finding. The same event twice means what it means once."""

    kind: EventKind
    # What all events of this reviewer's finding share. Unlike `finding`, it never changes.
    history: str
    finding: str
    # A digest of the reviewer and its stance.
    reviewer: str
    # When the code was read, and not when the answer came: a slow run must not outrank a later one.
    time: float
    # The fingerprint of the code that was read.
    state: str = ""
    sighting: Sighting | None = None
    why: str = ""
    # For a finding that was resolved while its code stayed: the paths edited in between, and their digests.
    while_unchanged: tuple[tuple[str, str], ...] | None = None
    # For a resolution: what the task was judged by.
    basis: str = ""
    # For `merged`: whether every reviewer that finished its task reported it.
    agreed: bool = False


class Asked(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """The circumstances of a question, which are stored with its answer."""

    state: str = ""
    time: float = 0
    # The histories of the open findings that the prompt listed, and the files that it showed for review.
    findings: tuple[str, ...] = ()
    paths: tuple[str, ...] = ()
