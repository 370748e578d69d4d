"""Pi as a reviewer, on any model that the user has set up in it."""

import json
import re
from pathlib import Path

from msgspec import Struct, field

from deepreview.model.answers import Usage
from deepreview.reviewers.address import identity
from deepreview.reviewers.child import Program, json_lines, run_reviewer, scratch_folder
from deepreview.reviewers.failures import cut_off, quoted, server_failure
from deepreview.reviewers.off_limits import off_limits
from deepreview.reviewers.protocol import Readiness, Reply, Request, ReviewerError

PROGRAM = Program("pi", "@earendil-works/pi-coding-agent", "Start `pi` and use /login, or set your provider's key.")

_NO_SETUP = (
    *("--no-extensions", "--no-mcp", "--no-skills", "--no-prompt-templates", "--no-themes", "--no-context-files"),
    *("--no-approve", "--offline", "--no-session"),
)
_GUARD = Path(__file__).with_name("pi_guard.mjs")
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
        self._choice = ["--model", model] if model else []
        self.identity = self.former_identity = identity("pi", model)

    def destination(self) -> str:
        return "the provider that is set up in Pi"

    def window(self) -> None:
        return None

    def ask(self, request: Request) -> Reply:
        command = [PROGRAM.path(), "-p", "--mode", "json", *_NO_SETUP, *self._choice, "--extension", str(_GUARD)]
        command += ["--no-tools"] if request.untrusted else ["--tools", "read,grep,find,ls"]
        command += ["--system-prompt", request.system, "--append-system-prompt", ""]
        with scratch_folder() as scratch:
            hidden = scratch / "off-limits.json"
            hidden.write_text(json.dumps(off_limits(request.tree)))
            env = {"DEEPREVIEW_OFF_LIMITS": str(hidden)}
            finished = run_reviewer(command, request, env=env, should_stop=_is_hopeless)
        turns = [event.message for event in json_lines(finished.stdout, _Event) if event.type == "message_end"]
        if turns and (finished.ok or turns[-1].error_message):
            return _reply(turns)
        if "No API key found" in finished.stderr:
            raise ReviewerError("unavailable", f"pi is not logged in. {PROGRAM.login}")
        if unknown := re.search('Model ".*" not found', finished.stderr):
            raise ReviewerError("unavailable", f"{quoted(unknown[0])} `pi --list-models` names those that it has.")
        raise PROGRAM.crash(finished)

    def readiness(self) -> Readiness:
        return PROGRAM.readiness(self._find_login)

    def _find_login(self) -> str | None:
        if self._choice:
            return "logged in" if PROGRAM.question("auth", "check", *self._choice, "--no-refresh").ok else None
        listed = PROGRAM.question(*_NO_SETUP, "--list-models")
        return "logged in" if listed.ok and "No models available" not in listed.stdout else None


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
