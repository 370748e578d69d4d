"""What every forge can do, in our own terms. Nothing here or in a forge's file decides what to post."""

from collections.abc import Sequence
from typing import Protocol

from msgspec import Struct

from deepreview.forges.diff import FileDiff, Place


class ForgeError(Exception):
    """The forge refused a request, or could not be reached. The message says which, as a sentence."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class UnconfirmedError(ForgeError):
    """A request to add something got no clear answer, so it may have been carried out."""

    @property
    def may_be_running(self) -> bool:
        """Only an error from the forge itself shows that it has stopped working on the request."""
        return self.status not in (500, 502, 503)


class Features(Struct, frozen=True, kw_only=True):
    # The longest comment, counted in bytes, which are never fewer than the characters that a forge counts.
    body_limit: int
    replies: bool
    # Whether a thread can be on several lines.
    ranges: bool
    # The language of a suggestion's code block. `above` is how many of its lines precede the last.
    suggestion: str = "suggestion"


class PullRequest(Struct, frozen=True, kw_only=True):
    head: str
    # The branch that it is to be merged into, and that branch's commit as the forge last saw it.
    target: str
    target_commit: str


class Comment(Struct, frozen=True, kw_only=True):
    id: int
    author: str
    author_id: int
    body: str
    url: str
    # The same in all comments of one thread. None for a comment that is on no line.
    thread: str | None = None
    # Who closed its thread, if it is closed. Empty where the forge does not tell.
    closed_by: str | None = None


class NewThread(Struct, frozen=True):
    finding_id: str
    place: Place
    body: str


class Forge(Protocol):
    """One pull request. Each method raises ForgeError."""

    features: Features

    def pull_request(self) -> PullRequest: ...

    def account(self) -> str:
        """The name under which the token's comments appear."""

    def comments(self) -> list[Comment]:
        """All that are published. Those of one thread, and those on no line, come oldest first."""

    def diff(self) -> dict[str, FileDiff]:
        """The lines that can take a thread, by path."""

    def may_push(self, comment: Comment) -> bool | None:
        """Whether its author may. None if the token is not allowed to know."""

    def add_comment(self, body: str) -> None: ...

    def edit(self, comment: Comment, body: str) -> None: ...

    def add_review(self, commit: str, body: str, threads: Sequence[NewThread]) -> None:
        """Publish the threads together, neither approving nor requesting changes."""

    def reply(self, first: Comment, body: str) -> None:
        """Only where `features.replies`."""

    def set_closed(self, first: Comment, closed: bool) -> None:
        """Close or reopen a thread. Does nothing where the forge or the token cannot."""
