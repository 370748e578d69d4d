"""What a run tells whoever is watching it. This one tells nobody; methods are called from several threads."""

from collections.abc import Mapping

from deepreview.model.change import Change
from deepreview.model.outcome import ReviewerId


class Progress:
    def __enter__(self) -> None:
        """Calls may follow."""

    def __exit__(self, *_: object) -> None:
        """No more calls will be made."""

    def begin(
        self, change: Change, pending: Mapping[ReviewerId, int], destinations: Mapping[ReviewerId, str], cached: int
    ) -> None:
        """Before any call: what waits for each reviewer, where it will go, and how many answers the cache had."""

    def hint(self, text: str) -> None:
        """A line of its own."""

    def started(self, reviewer: ReviewerId, label: str) -> None:
        """A reviewer takes something up."""

    def finished(self, reviewer: ReviewerId, label: str, outcome: str | None) -> None:
        """`outcome` is a few words, or None if no call was made."""

    def trace(self, reviewer: ReviewerId, question_id: str, kind: str, text: str) -> None:
        """A back end's command line or raw output, with credentials hidden."""
