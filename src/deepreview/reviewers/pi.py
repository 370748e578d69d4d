"""Pi as a reviewer, on any model that the user has set up in it."""

import json
import re
from contextlib import suppress
from functools import cached_property

from msgspec import Struct, field

from deepreview.model.answers import Usage
from deepreview.reviewers.address import identity
from deepreview.reviewers.child import json_lines, run_reviewer, scratch_folder
from deepreview.reviewers.failures import cut_off, server_failure
from deepreview.reviewers.pi_model import PROGRAM, PiModel, start_failure
from deepreview.reviewers.protocol import Readiness, Reply, Request, ReviewerError
from deepreview.reviewers.readable_folder import readable_folder
from deepreview.reviewers.user_settings import NOWHERE

_THINKING_SUFFIX = re.compile(r":(off|minimal|low|medium|high|xhigh|max)$")
# By its third retry of a server error it has waited six seconds, and the next wait is longer than all of them.
_HOPELESS = re.compile(rb'\{"type":"auto_retry_start","attempt":3,[^\n]*"errorMessage":"5\d\d')


class _Cost(Struct):
    total: float = 0


class _Tokens(Struct, rename="camel"):
    input: int = 0
    cache_read: int = 0
    cache_write: int = 0
    output: int = 0
    cost: _Cost = field(default_factory=_Cost)

    @property
    def usage(self) -> Usage:
        # A model with no price list costs 0 in Pi's books.
        return Usage(0, self.input + self.cache_read + self.cache_write, self.output, self.cost.total or None)


class _Block(Struct):
    text: str = ""


class _Message(Struct, rename="camel"):
    """Only the model's own messages have a stop reason."""

    stop_reason: str
    content: list[_Block]
    error_message: str = ""
    usage: _Tokens = field(default_factory=_Tokens)


class _Event(Struct):
    type: str
    message: _Message


class Pi:
    def __init__(self, model: str) -> None:
        self._written = model
        self.former_identity = identity("pi", model)

    @cached_property
    def identity(self) -> str:
        with suppress(ReviewerError):
            return identity("pi", self._written or self._model.name)
        return self.former_identity

    def destination(self) -> str:
        with suppress(ReviewerError):
            return self._model.destination()
        return NOWHERE

    def window(self) -> None:
        return None

    def ask(self, request: Request) -> Reply:
        command = [PROGRAM.path(), "-p", "--mode", "json", *self._model.flags]
        command += [] if _THINKING_SUFFIX.search(self._written) else ["--thinking", request.effort]
        command += ["--no-tools"] if request.untrusted else ["--tools", "read,grep,find,ls"]
        command += ["--system-prompt", request.system, "--append-system-prompt", ""]
        with scratch_folder() as scratch:
            folder = readable_folder(request.tree)
            hidden = scratch / "off-limits.json"
            hidden.write_text(json.dumps(folder.denied))
            env = {"DEEPREVIEW_OFF_LIMITS": str(hidden)}
            finished = run_reviewer(command, request, cwd=folder.root, env=env, should_stop=_is_hopeless)
        turns = [event.message for event in json_lines(finished.stdout, _Event) if event.type == "message_end"]
        if not turns or not (finished.ok or turns[-1].error_message):
            raise start_failure(finished)
        reply = _reply(turns)
        return Reply(folder.with_project_paths(reply.text), reply.usage)

    def readiness(self) -> Readiness:
        return PROGRAM.readiness(lambda: "logged in" if self._model.has_login() else None)

    @cached_property
    def _model(self) -> PiModel:
        return PiModel(self._written)


def _is_hopeless(output: bytes) -> bool:
    return bool(_HOPELESS.search(output[-4000:]))


def _reply(turns: list[_Message]) -> Reply:
    """Pi exits with 0 when the model fails, so only the last stop reason tells."""
    last, usage = turns[-1], sum((turn.usage.usage for turn in turns), Usage())
    if last.stop_reason == "stop":
        return Reply("\n".join(block.text for block in last.content if block.text), usage)
    if last.stop_reason == "length":
        raise cut_off(usage)
    status = re.match(r"(?:[\w ]+ \()?(\d{3})\b", last.error_message)
    said = last.error_message or f"it stopped with '{last.stop_reason}'"
    raise server_failure(int(status[1]) if status else None, said, PROGRAM.login, usage)
