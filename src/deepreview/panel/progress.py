"""What a run tells whoever is watching it. This one tells nobody; methods are called from several threads."""

from collections.abc import Mapping

from deepreview.base.change import Change
from deepreview.base.outcome import Attempt, Voice
from deepreview.base.task import Task


class Progress:
    def begin(self, change: Change, pending: Mapping[Voice, int], cached: int) -> None:
        """Before any call: how many tasks wait for each reviewer, and how many answers the cache had."""

    def hint(self, text: str) -> None:
        """Advice that is given once."""

    def started(self, voice: Voice, task: Task) -> None:
        """A reviewer takes up a task."""

    def finished(self, task: Task, attempt: Attempt) -> None:
        """It has answered, or failed to."""

    def trace(self, voice: Voice, task: Task, kind: str, text: str) -> None:
        """A back end's command line or raw output, with credentials hidden."""

    def end(self) -> None:
        """No more calls will be made."""
