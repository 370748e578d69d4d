"""Claude Code as a reviewer: the user's server and login, read-only tools, and nothing else of anyone's setup."""

import json
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from msgspec import Struct, field

from deepreview.model.answers import Usage
from deepreview.reviewers.address import address, identity
from deepreview.reviewers.child import Program, json_lines, run_reviewer, scratch_folder
from deepreview.reviewers.claude_settings import ClaudeSettings
from deepreview.reviewers.failures import cut_off, refused, server_failure
from deepreview.reviewers.off_limits import as_glob
from deepreview.reviewers.protocol import Readiness, Reply, Request, ReviewerError
from deepreview.reviewers.readable_folder import readable_folder
from deepreview.reviewers.user_settings import NOWHERE

PROGRAM = Program(
    "claude", "@anthropic-ai/claude-code", "Run `claude auth login`, or set ANTHROPIC_API_KEY.", "2.1.257"
)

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
    # Otherwise it calls Anthropic for telemetry and updates, even when prompts go elsewhere.
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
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
        self._server = address("ANTHROPIC_BASE_URL")
        self.former_identity = identity("claude", model, self._server)

    @cached_property
    def identity(self) -> str:
        with suppress(ReviewerError):
            return identity("claude", self._settings.model(self._model), self._settings.server() or self._server)
        return self.former_identity

    def destination(self) -> str:
        with suppress(ReviewerError):
            return self._settings.destination()
        return NOWHERE

    def window(self) -> None:
        return None

    def ask(self, request: Request) -> Reply:
        # The variable would win over the flag, if the user has set it.
        env = _ENVIRONMENT | {"CLAUDE_CODE_EFFORT_LEVEL": request.effort}
        with scratch_folder() as scratch:
            command = [PROGRAM.path(), "-p", "--model", self._model, "--effort", request.effort]
            folder = readable_folder(request.tree)
            # These rules hold for Grep and Glob too.
            denials = [f"Read(./{as_glob(path)})" for path in folder.denied]
            settings = self._settings.for_program(env) | {"permissions": {"deny": denials}}
            command += [*_NO_SETUP, *_READ_ONLY, *_settings_flag(scratch, settings), "--output-format", "json"]
            # Its own system prompt holds the latest commit messages.
            command += ["--system-prompt", request.system, "--json-schema", json.dumps(request.schema)]
            # The variables go both ways: it ignores a settings file that it dislikes, and says nothing.
            finished = run_reviewer(command, request, cwd=folder.root, env=env, users_env=self._settings.variables)
        results = json_lines(finished.stdout, _Result)
        if not results or not (finished.ok or results[-1].is_error):
            raise PROGRAM.crash(finished)
        reply = _reply(results[-1])
        return Reply(folder.with_project_paths(reply.text), reply.usage)

    def readiness(self) -> Readiness:
        return PROGRAM.readiness(self._find_login)

    @cached_property
    def _settings(self) -> ClaudeSettings:
        return ClaudeSettings()

    def _find_login(self) -> str | None:
        with scratch_folder() as scratch:
            flags = ["--setting-sources", "", *_settings_flag(scratch, self._settings.for_program(_ENVIRONMENT))]
            status = PROGRAM.question(*flags, "auth", "status", env=self._settings.variables | _ENVIRONMENT)
        return "logged in" if status.ok else None


def _settings_flag(scratch: Path, settings: dict[str, object]) -> list[str]:
    (scratch / "settings.json").write_text(json.dumps(settings))
    return ["--settings", str(scratch / "settings.json")]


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
