"""Claude Code as a reviewer: the user's login, read-only tools, and nothing of the project's or the user's setup."""

import json
from typing import Any

from msgspec import Struct, field

from deepreview.model.answers import Usage
from deepreview.reviewers.address import address, host_of, identity
from deepreview.reviewers.child import Program, json_lines, run_reviewer, scratch_folder
from deepreview.reviewers.failures import cut_off, refused, server_failure
from deepreview.reviewers.off_limits import as_glob, off_limits
from deepreview.reviewers.protocol import Readiness, Reply, Request, ReviewerError

PROGRAM = Program("claude", "@anthropic-ai/claude-code", "Run `claude auth login`, or set ANTHROPIC_API_KEY.")

# --safe-mode alone would still run the project's apiKeyHelper, and --bare refuses a subscription's login.
_NO_SETUP = ("--safe-mode", "--restricted", "--setting-sources", "", "--strict-mcp-config", "--disable-slash-commands")
_READ_ONLY = ("--tools", "Read,Grep,Glob", "--permission-mode", "dontAsk", "--no-session-persistence")
_ENVIRONMENT = {
    # Otherwise an @path in the diff puts that file into the prompt.
    "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",
    # Otherwise a server that is down costs three minutes.
    "CLAUDE_CODE_MAX_RETRIES": "2",
    # Otherwise a full context is replaced by a summary, and the verdict is on that.
    "DISABLE_COMPACT": "1",
}


class _Tokens(Struct):
    input_tokens: int = 0
    cache_creation_input_tokens: int = 0
    cache_read_input_tokens: int = 0
    output_tokens: int = 0


class _Result(Struct):
    is_error: bool
    result: str | None = None
    errors: list[str] = field(default_factory=list)
    structured_output: Any = None
    stop_reason: str | None = None
    api_error_status: int | None = None
    total_cost_usd: float | None = None
    usage: _Tokens = field(default_factory=_Tokens)


class Claude:
    def __init__(self, model: str) -> None:
        self._model = model
        self.identity = self.former_identity = identity("claude", model, address("ANTHROPIC_BASE_URL"))

    def destination(self) -> str:
        return host_of(address("ANTHROPIC_BASE_URL") or "https://api.anthropic.com")

    def window(self) -> None:
        return None

    def ask(self, request: Request) -> Reply:
        # These rules hold for Grep and Glob too.
        denials = [f"Read(./{as_glob(path)})" for path in off_limits(request.tree)]
        with scratch_folder() as scratch:
            settings = scratch / "settings.json"
            settings.write_text(json.dumps({"permissions": {"deny": denials}}))
            command = [
                PROGRAM.path(),
                "-p",
                "--model",
                self._model,
                "--effort",
                request.effort,
                *_NO_SETUP,
                *_READ_ONLY,
            ]
            command += ["--settings", str(settings), "--output-format", "json"]
            # Its own system prompt holds the latest commit messages.
            command += ["--system-prompt", request.system, "--json-schema", json.dumps(request.schema)]
            finished = run_reviewer(command, request, env=_ENVIRONMENT)
        results = json_lines(finished.stdout, _Result)
        if not results or not (finished.ok or results[-1].is_error):
            raise PROGRAM.crash(finished)
        return _reply(results[-1])

    def readiness(self) -> Readiness:
        # A review reads no settings file, so a login that only a settings file gives does not count.
        status = ("--setting-sources", "", "auth", "status")
        return PROGRAM.readiness(lambda: "logged in" if PROGRAM.question(*status).ok else None)


def _reply(result: _Result) -> Reply:
    tokens = result.usage
    read = tokens.input_tokens + tokens.cache_creation_input_tokens + tokens.cache_read_input_tokens
    usage = Usage(0, read, tokens.output_tokens, result.total_cost_usd or None)
    said = result.result or " ".join(result.errors) or "no reason was given"
    if not result.is_error:
        if result.structured_output is None:
            raise ReviewerError("unreadable", "It answered in prose, not in the answer format.", usage)
        return Reply(json.dumps(result.structured_output), usage)
    if said.startswith("Not logged in"):
        raise ReviewerError("unavailable", f"claude is not logged in. {PROGRAM.login}")
    if result.stop_reason == "refusal":
        raise refused(said, usage)
    if "output token maximum" in said:
        raise cut_off(usage)
    raise server_failure(result.api_error_status, said, PROGRAM.login, usage)
