"""The part of the user's own Codex config that says where prompts go and how to log in there."""

import os
import re
import tomllib
from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec import Struct, field

from deepreview.reviewers.protocol import ReviewerError
from deepreview.reviewers.user_settings import read_settings, settings_folder
from deepreview.text.strings import one_line

SYSTEM_FOLDER = Path("/etc/codex")
_BUILT_IN_PROVIDERS = re.compile(r"openai|ollama|lmstudio|amazon-bedrock[\w-]*")
_CONNECTION_FEATURES = ("secret_auth_storage", "respect_system_proxy", "system_proxy_fallback")


class _Connection(Struct):
    """Each of these goes to Codex as the user wrote it."""

    model: str = ""
    model_provider: str = ""
    model_catalog_json: str = ""
    model_context_window: int = 0
    openai_base_url: str = ""
    chatgpt_base_url: str = ""
    cli_auth_credentials_store: str = ""
    forced_login_method: str = ""
    forced_chatgpt_workspace_id: str | list[str] = ""


class _File(_Connection):
    model_providers: dict[str, dict[str, Any]] = field(default_factory=dict)
    features: dict[str, Any] = field(default_factory=dict)
    profile: str = ""


class CodexSettings:
    """Making one reads the user's config.toml, and raises ReviewerError if it cannot be used."""

    def __init__(self) -> None:
        self._home = settings_folder("CODEX_HOME", "~/.codex")
        path = self._home / "config.toml"
        self.own = read_settings(path, _File, tomllib.loads)
        if self.own.profile:
            message = f"{path} selects a `profile`, which Codex no longer reads. Move its settings to the top level."
            raise ReviewerError("unavailable", message)
        # Codex reads an administrator's files whatever flags it gets. The last one wins.
        self._layers = [_administrators("config.toml"), self.own, _administrators("managed_config.toml")]
        self.provider_name = self._setting("model_provider") or "openai"
        self.provider: dict[str, Any] = {}
        for layer in self._layers:
            self.provider |= layer.model_providers.get(self.provider_name, {})
        if not self.provider and not self.is_built_in:
            name = one_line(self.provider_name, 80)
            raise ReviewerError("unavailable", f"{path} has no [model_providers.{name}] for its `model_provider`.")

    @property
    def is_openai(self) -> bool:
        return self.provider_name == "openai"

    @property
    def base_url(self) -> str:
        url = self._setting("openai_base_url") if self.is_openai else str(self.provider.get("base_url", ""))
        return url.strip().rstrip("/")

    @property
    def needs_openai_login(self) -> bool:
        has_own_key = any(name in self.provider for name in ("env_key", "experimental_bearer_token", "auth"))
        return self.is_openai or (self.provider.get("requires_openai_auth") is True and not has_own_key)

    @property
    def is_built_in(self) -> bool:
        return bool(_BUILT_IN_PROVIDERS.fullmatch(self.provider_name))

    def missing_key(self) -> str:
        """The variable from which the provider takes its key, if it is not set."""
        name = str(self.provider.get("env_key", ""))
        with suppress(OSError):
            if os.fsencode(name) in (self._home / ".env").read_bytes():
                return ""
        return "" if os.environ.get(name) else name

    def for_program(self) -> tuple[dict[str, object], dict[str, str]]:
        """Settings for `-c`, and variables for the credentials among them: anyone can read a command line."""
        written = {name: getattr(self.own, name) for name in _Connection.__struct_fields__}
        settings: dict[str, object] = {name: value for name, value in written.items() if value}
        if self.own.model_catalog_json:
            settings["model_catalog_json"] = self._from_home(self.own.model_catalog_json)
        for name in _CONNECTION_FEATURES:
            if name in self.own.features:
                settings[f"features.{name}"] = self.own.features[name]
        provider = dict(self.own.model_providers.get(self.provider_name, {}))
        if isinstance(provider.get("auth"), dict):
            provider["auth"] = provider["auth"] | {"cwd": self._from_home(str(provider["auth"].get("cwd", ".")))}
        # Codex lets a config change only a few fields of a built-in provider.
        variables = {} if self.is_built_in else _move_credentials(provider)
        if provider:
            settings["model_providers"] = {self.provider_name: provider}
        return settings, variables

    def _setting(self, name: str) -> str:
        values = [getattr(layer, name) for layer in self._layers]
        return next(filter(None, reversed(values)), "")

    def _from_home(self, path: str) -> str:
        return str(self._home / os.path.expanduser(path))


def _administrators(name: str) -> _File:
    with suppress(ReviewerError):
        return read_settings(SYSTEM_FOLDER / name, _File, tomllib.loads)
    return _File()


def _move_credentials(provider: dict[str, Any]) -> dict[str, str]:
    """Makes the provider take its token and its headers from variables, and returns those."""
    variables = {}
    token = provider.pop("experimental_bearer_token", None)
    if token and "env_key" not in provider:
        provider["env_key"] = "DEEPREVIEW_PROVIDER_TOKEN"
        variables["DEEPREVIEW_PROVIDER_TOKEN"] = str(token)
    if isinstance(provider.get("http_headers"), dict):
        from_variables = dict(provider.get("env_http_headers", {}))
        for number, (header, value) in enumerate(provider.pop("http_headers").items()):
            if not os.environ.get(from_variables.get(header, "")):
                from_variables[header] = f"DEEPREVIEW_PROVIDER_HEADER_{number}"
                variables[from_variables[header]] = str(value)
        provider["env_http_headers"] = from_variables
    return variables
