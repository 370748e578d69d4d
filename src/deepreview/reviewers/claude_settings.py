"""The part of the user's own Claude Code settings that says where prompts go and how to log in there."""

import json
import os
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct, field

from deepreview.reviewers.address import host_of
from deepreview.reviewers.protocol import ReviewerError
from deepreview.reviewers.user_settings import read_settings, settings_folder

MANAGED_FOLDER = Path("/Library/Application Support/ClaudeCode" if sys.platform == "darwin" else "/etc/claude-code")
_FORGE_TOKENS = ("GH_TOKEN", "GITHUB_TOKEN", "GITLAB_TOKEN", "GITEA_TOKEN", "CI_JOB_TOKEN")


class _Cloud(NamedTuple):
    name: str
    switch: str
    address_variable: str


_CLOUDS = (
    _Cloud("Amazon Bedrock", "CLAUDE_CODE_USE_BEDROCK", "ANTHROPIC_BEDROCK_BASE_URL"),
    _Cloud("Microsoft Foundry", "CLAUDE_CODE_USE_FOUNDRY", "ANTHROPIC_FOUNDRY_BASE_URL"),
    _Cloud("Claude Platform on AWS", "CLAUDE_CODE_USE_ANTHROPIC_AWS", "ANTHROPIC_AWS_BASE_URL"),
    _Cloud("Claude on Google Cloud", "CLAUDE_CODE_USE_ANTHROPIC_GOOGLE_CLOUD", "ANTHROPIC_GOOGLE_CLOUD_BASE_URL"),
    _Cloud("Amazon Bedrock", "CLAUDE_CODE_USE_MANTLE", "ANTHROPIC_BEDROCK_MANTLE_BASE_URL"),
    _Cloud("Google Vertex AI", "CLAUDE_CODE_USE_VERTEX", "ANTHROPIC_VERTEX_BASE_URL"),
)


class _File(Struct, rename="camel"):
    env: dict[str, str | int | float | bool | None] = field(default_factory=dict)
    model_overrides: dict[str, str] = field(default_factory=dict)
    api_key_helper: str | None = None
    aws_auth_refresh: str | None = None
    aws_credential_export: str | None = None
    custom_headers_helper: str | None = None
    gcp_auth_refresh: str | None = None
    proxy_auth_helper: str | None = None

    @property
    def variables(self) -> dict[str, str]:
        written = {name: value for name, value in self.env.items() if value is not None}
        return {name: value if isinstance(value, str) else json.dumps(value) for name, value in written.items()}

    @property
    def helpers(self) -> dict[str, str]:
        commands = {
            "apiKeyHelper": self.api_key_helper,
            "awsAuthRefresh": self.aws_auth_refresh,
            "awsCredentialExport": self.aws_credential_export,
            "customHeadersHelper": self.custom_headers_helper,
            "gcpAuthRefresh": self.gcp_auth_refresh,
            "proxyAuthHelper": self.proxy_auth_helper,
        }
        return {name: command for name, command in commands.items() if command}


class ClaudeSettings:
    """Making one reads the user's settings.json, and raises ReviewerError if it cannot."""

    def __init__(self) -> None:
        self._file = read_settings(settings_folder("CLAUDE_CONFIG_DIR", "~/.claude") / "settings.json", _File)
        self.variables = {name: value for name, value in self._file.variables.items() if name not in _FORGE_TOKENS}

    def for_program(self, our_variables: Mapping[str, str]) -> dict[str, object]:
        """The content of a `--settings` file: no hook, permission, plugin or instruction of the user's is in it."""
        settings: dict[str, object] = {"env": {**self.variables, **our_variables}}
        if self._file.model_overrides:
            settings["modelOverrides"] = self._file.model_overrides
        for name, command in self._file.helpers.items():
            # Claude Code runs a helper in the project, where `./token.sh` or `npm run token` is the project's code.
            settings[name] = f"cd || exit\n{command}"
        return settings

    def model(self, name: str) -> str:
        """The model that an alias such as `opus` stands for, where these settings say."""
        return self.variables.get(f"ANTHROPIC_DEFAULT_{name.upper()}_MODEL") or name

    def server(self) -> str:
        """The address or cloud, where it is these settings that choose it. Otherwise ""."""
        chosen = _route({**os.environ, **self.variables})
        return "" if chosen == _route(os.environ) else chosen.address or chosen.cloud or "https://api.anthropic.com"

    def destination(self) -> str:
        """Claude Code reads its own state file and an administrator's settings, whatever flags it gets."""
        state = _variables_in(settings_folder("CLAUDE_CONFIG_DIR", "~") / ".claude.json")
        variables = {**os.environ, **state, **self.variables}
        additions = sorted(MANAGED_FOLDER.glob("managed-settings.d/*.json"))
        for path in (MANAGED_FOLDER / "managed-settings.json", *additions):
            variables |= _variables_in(path)
        cloud, address = _route(variables)
        if cloud and address:
            return f"{cloud} at {host_of(address)}"
        return cloud or host_of(address) or "api.anthropic.com"


class _Route(NamedTuple):
    cloud: str
    address: str


def _route(variables: Mapping[str, str]) -> _Route:
    for cloud in _CLOUDS:
        if variables.get(cloud.switch, "").strip().lower() in ("1", "true", "yes", "on"):
            return _Route(cloud.name, variables.get(cloud.address_variable, "").strip().rstrip("/"))
    return _Route("", variables.get("ANTHROPIC_BASE_URL", "").strip().rstrip("/"))


def _variables_in(path: Path) -> dict[str, str]:
    with suppress(ReviewerError):
        return read_settings(path, _File).variables
    return {}
