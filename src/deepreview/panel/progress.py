"""What a run tells whoever is watching it. This one tells nobody; methods are called from several threads."""

from collections.abc import Mapping

from deepreview.model.change import Change
from deepreview.model.outcome import Attempt, ReviewerId
from deepreview.model.task import Task


class Progress:
    def begin(self, change: Change, pending: Mapping[ReviewerId, int], cached: int) -> None:
        """Before any call: how many tasks wait for each reviewer, and how many answers the cache had."""

    def hint(self, text: str) -> None:
        """Advice that is given once."""

    def started(self, voice: ReviewerId, task: Task) -> None:
        """A reviewer takes up a task."""

    def finished(self, task: Task, attempt: Attempt) -> None:
        """It has answered, or failed to."""

    def trace(self, voice: ReviewerId, task: Task, kind: str, text: str) -> None:
        """A back end's command line or raw output, with credentials hidden."""

    def end(self) -> None:
        """No more calls will be made."""
