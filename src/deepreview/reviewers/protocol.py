"""What every back end offers. Caching, retries of bad answers, limits and parsing are the panel's job."""

from collections.abc import Callable
from typing import Any, Literal, Protocol

from msgspec import Struct

from deepreview.model.answers import Usage
from deepreview.system.tree import Tree

# A cautious ratio for line-numbered code, used wherever tokens must be guessed from text.
CHARACTERS_PER_TOKEN = 3

# failed: this call gave no answer. unavailable: no call will (not installed, no login, no such model).
# overflow: the prompt does not fit, and a smaller one may. unreadable: cut off or not JSON, worth one more try.
FailureKind = Literal["failed", "unavailable", "overflow", "unreadable"]


class ReviewerError(Exception):
    """A review that was not performed. The message is one sentence for the user, with the remedy if there is one."""

    def __init__(self, kind: FailureKind, message: str, usage: Usage | None = None) -> None:
        super().__init__(message)
        self.kind = kind
        self.usage = usage or Usage()


class Request(Struct, frozen=True, kw_only=True):
    # The prompt is complete by itself. `system` only replaces a program's own system prompt.
    prompt: str
    system: str
    # How many leading characters of the prompt other tasks share, for a provider's prompt cache.
    shared_prefix: int = 0
    # The JSON Schema of the answer, and its parser, which raises ReviewerError for a text that is no answer.
    schema: dict[str, Any]
    parse: Callable[[str], object]
    effort: str = "high"
    # The project as it is under review: all that a reviewer may read.
    tree: Tree
    # Seconds for the whole call, with every turn and retry in it.
    timeout: float
    untrusted: bool = False
    # What is left of `--max-tokens`, for back ends that take several turns.
    tokens_left: int | None = None
    # Takes the command line and the raw output, for verbose mode. It hides credentials itself.
    trace: Callable[[Literal["command", "output"], str], None] = lambda kind, text: None


class Reply(Struct, frozen=True):
    """The answer's text, which holds the JSON. `usage.calls` is left at 0: the panel counts calls."""

    text: str
    usage: Usage = Usage()


class Readiness(Struct, frozen=True):
    """What `doctor` shows. Finding it out calls no model."""

    ready: bool
    detail: str
    remedy: str = ""


class Reviewer(Protocol):
    """Making one is cheap and touches nothing. `ask` is called from several threads at once."""

    @property
    def identity(self) -> str:
        """What its answers are cached under: the back end, the model, and the server if that can vary."""

    @property
    def former_identity(self) -> str:
        """Its identity before the programs' own settings counted, under which open findings may still be stored."""

    def destination(self) -> str:
        """Where a prompt goes, in a few words and with no credential. It is quick, and never raises."""

    def window(self) -> int | None:
        """The most characters that a prompt may have, where the back end can tell. May raise ReviewerError."""

    def ask(self, request: Request) -> Reply:
        """One review. Raises ReviewerError, and nothing else, when there is no answer."""

    def readiness(self) -> Readiness:
        """May raise ReviewerError."""
