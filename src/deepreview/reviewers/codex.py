"""Codex as a reviewer. It starts in an empty folder, so it finds no skill or setting of the project's."""

import json
import os
import re
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from msgspec import Struct, field

from deepreview.model.answers import Usage
from deepreview.reviewers.address import address, host_of, identity
from deepreview.reviewers.child import Program, json_lines, run_reviewer, scratch_folder
from deepreview.reviewers.codex_settings import CodexSettings
from deepreview.reviewers.failures import cut_off, server_failure
from deepreview.reviewers.off_limits import as_glob
from deepreview.reviewers.protocol import Readiness, Reply, Request, ReviewerError
from deepreview.reviewers.readable_folder import ReadableFolder, readable_folder
from deepreview.reviewers.user_settings import NOWHERE
from deepreview.system.process import Finished
from deepreview.text.strings import one_line

PROGRAM = Program("codex", "@openai/codex", "Run `codex login`, or set CODEX_API_KEY.", "0.160.0")

# When its context fills it keeps 256,000 bytes of the prompt, says nothing, and has no switch against that.
MAX_PROMPT_BYTES = 250_000
# With any provider but OpenAI it keeps 80,000.
MAX_PROMPT_BYTES_ELSEWHERE = 78_000

_FLAGS = ("--json", "--ephemeral", "--skip-git-repo-check", "--ignore-user-config", "--ignore-rules")
_FEATURES_OFF = ("hooks", "plugins", "apps", "view_image", "shell_snapshot", "unbounded_connection_retries")
_SETTINGS = {
    "approval_policy": "never",
    "project_doc_max_bytes": 0,
    "skills.include_instructions": False,
    "agents.enabled": False,
    # The plain read-only sandbox reads the whole disk, and shows the shell our keys.
    "default_permissions": "review",
    "shell_environment_policy.inherit": "core",
    # A login shell would reset the PATH that holds Codex's own rg.
    "allow_login_shell": False,
    # With these off it talks to the model and to nothing else.
    "web_search": "disabled",
    "analytics.enabled": False,
    "feedback.enabled": False,
    "check_for_update_on_startup": False,
    "otel.metrics_exporter": "none",
}
_CHATGPT = "logged in with ChatGPT"
# It has no setting for fewer retries, and spends half a minute on these. A failing WebSocket is left to fall back.
_HOPELESS = re.compile(rb'"message":"Reconnecting\.\.\. 2/\d \((unexpected status (401|[45].*url: http)|.*high demand)')
# Codex reads a path that holds one of these as a glob, and a glob can deny but not allow.
_GLOB_MARK = re.compile(r"[*?\[\]]")


class _Tokens(Struct):
    input_tokens: int = 0
    output_tokens: int = 0


class _Event(Struct):
    type: str
    message: str = ""
    error: dict[str, object] = field(default_factory=dict)
    usage: _Tokens = field(default_factory=_Tokens)


class Codex:
    def __init__(self, model: str) -> None:
        self._model = model
        self.former_identity = identity("codex", model, address("OPENAI_BASE_URL"))

    @cached_property
    def identity(self) -> str:
        with suppress(ReviewerError):
            settings, server = self._settings, address("OPENAI_BASE_URL")
            if settings.own.model_provider not in ("", "openai") or settings.own.openai_base_url:
                server = settings.base_url or settings.provider_name
            return identity("codex", self._model or settings.own.model, server)
        return self.former_identity

    def destination(self) -> str:
        try:
            settings = self._settings
        except ReviewerError:
            return NOWHERE
        if settings.base_url:
            return host_of(settings.base_url)
        if settings.is_built_in and not settings.is_openai:
            return f"Codex's provider {one_line(settings.provider_name, 80)}"
        with suppress(ReviewerError):
            if self._login == _CHATGPT:
                return "chatgpt.com"
        return (host_of(address("OPENAI_BASE_URL")) if settings.is_openai else "") or "api.openai.com"

    def window(self) -> int:
        return MAX_PROMPT_BYTES if self._settings.is_openai else MAX_PROMPT_BYTES_ELSEWHERE

    def ask(self, request: Request) -> Reply:
        if len(request.prompt.encode(errors="replace")) > self.window():
            raise ReviewerError("overflow", "The prompt is longer than Codex is sure to keep whole.")
        if not self._find_login():
            raise ReviewerError("unavailable", f"codex is not logged in. {PROGRAM.login}")
        connection, credentials = self._settings.for_program()
        if self._server_from_variable:
            connection["openai_base_url"] = self._server_from_variable
        with scratch_folder() as scratch:
            (scratch / "empty").mkdir()
            folder = None if request.untrusted else readable_folder(request.tree)
            command = self._command(request, scratch, folder, connection)
            finished = run_reviewer(
                command, request, cwd=scratch / "empty", users_env=credentials, should_stop=_is_hopeless
            )
            usage = _usage_of_finished_turn(finished)
            answer = (scratch / "answer").read_text("utf-8", "replace")
        return Reply(folder.with_project_paths(answer) if folder else answer, usage)

    def readiness(self) -> Readiness:
        return PROGRAM.readiness(self._find_login)

    @cached_property
    def _settings(self) -> CodexSettings:
        return CodexSettings()

    def _find_login(self) -> str | None:
        if variable := self._settings.missing_key():
            raise ReviewerError("unavailable", f"codex has no key for its provider. Set {one_line(variable, 80)}.")
        if not self._settings.needs_openai_login:
            return f"using its provider {one_line(self._settings.provider_name, 80)}"
        if self._login:
            return self._login
        if self._server_from_variable:
            return "using OPENAI_BASE_URL"
        return "using its openai_base_url" if self._settings.is_openai and self._settings.base_url else None

    @cached_property
    def _login(self) -> str | None:
        if not self._settings.needs_openai_login:
            return None
        # `login status` does not know of the variable, which wins over a stored login.
        if os.environ.get("CODEX_API_KEY"):
            return "using CODEX_API_KEY"
        status = PROGRAM.question("login", "status")
        if not status.ok:
            return None
        return _CHATGPT if "ChatGPT" in status.stdout + status.stderr else "logged in"

    @property
    def _server_from_variable(self) -> str:
        # The variable may be there for another tool. Codex's config wins, and a ChatGPT token goes to no stranger.
        if not self._settings.is_openai or self._settings.base_url or self._login == _CHATGPT:
            return ""
        return address("OPENAI_BASE_URL")

    def _command(
        self, request: Request, scratch: Path, folder: ReadableFolder | None, connection: dict[str, object]
    ) -> list[str]:
        instructions = request.system
        if folder and _GLOB_MARK.search(str(folder.root)):
            folder = None
        if folder:
            instructions += f"\n\nThe project is in {folder.root}. Pass that as the workdir of each command."
        (scratch / "instructions.md").write_text(instructions, "utf-8", "replace")
        (scratch / "schema.json").write_text(json.dumps(request.schema))
        settings = {
            **connection,
            **_SETTINGS,
            "model_reasoning_effort": request.effort,
            "model_instructions_file": str(scratch / "instructions.md"),
            "permissions.review.filesystem": _file_access(folder),
        }
        command = [PROGRAM.path(), "exec", *_FLAGS, *(["--model", self._model] if self._model else [])]
        for feature in _FEATURES_OFF if folder else (*_FEATURES_OFF, "shell_tool"):
            command += ["--disable", feature]
        for name, value in settings.items():
            command += ["-c", f"{name}={_toml(value)}"]
        return [*command, "--output-schema", str(scratch / "schema.json"), "-o", str(scratch / "answer"), "-"]


def _file_access(folder: ReadableFolder | None) -> dict[str, str]:
    access = {":minimal": "read", ":workspace_roots": "read"}
    if folder is None:
        return access
    access[str(folder.root)] = "read"
    for path in folder.denied:
        denied = str(folder.root / path)
        if _GLOB_MARK.search(path) or not path.isprintable():
            # A glob matches files only.
            denied = f"{folder.root}/{as_glob(path)}" + "/**" * os.path.isdir(denied)
        access[denied] = "deny"
    return access | {str(_install_folder()): "read"}


def _install_folder() -> Path:
    """Where Codex keeps the helpers that it runs inside its own sandbox."""
    program = Path(PROGRAM.path()).resolve()
    homes = [up for up in program.parents if up.name == "node_modules" or (up / "codex-package.json").exists()]
    return homes[-1] if homes else program


def _toml(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ",".join(f"{_toml(key)}={_toml(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(_toml, value)) + "]"
    return json.dumps(value, ensure_ascii=False, default=str)


def _is_hopeless(output: bytes) -> bool:
    return bool(_HOPELESS.search(output[-2000:]))


def _usage_of_finished_turn(finished: Finished) -> Usage:
    """Raises ReviewerError unless the turn came to its end."""
    events = json_lines(finished.stdout, _Event)
    if finished.ok and (ends := [event.usage for event in events if event.type == "turn.completed"]):
        return Usage(0, ends[-1].input_tokens, ends[-1].output_tokens)
    errors = [str(event.error.get("message", event.message)) for event in events if event.message or event.error]
    if not errors:
        raise PROGRAM.crash(finished)
    said = re.sub(r"^Reconnecting\.\.\. \d+/\d+ \((.*)\)$", r"\1", errors[-1])
    if "max_output_tokens" in said:
        raise cut_off()
    status = re.search(r"status:? (\d{3})", said)
    raise server_failure(int(status[1]) if status else None, said, PROGRAM.login)
