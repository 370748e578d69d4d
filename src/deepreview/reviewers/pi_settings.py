"""The part of the user's own Pi settings that says which model gets a prompt, and on which server."""

import os
import re
from contextlib import suppress
from typing import Any

import msgspec
from msgspec import Struct, field

from deepreview.reviewers.address import host_of
from deepreview.reviewers.protocol import ReviewerError
from deepreview.reviewers.user_settings import read_settings, settings_folder
from deepreview.text.strings import one_line

_LLAMA = "llama.cpp"
_STRING = r'("(?:\\.|[^"\\])*")'


class _File(Struct, rename="camel"):
    default_provider: str | None = None
    default_model: str | None = None
    extensions: list[str] = field(default_factory=list)
    packages: list[Any] = field(default_factory=list)


class _Model(Struct, rename="camel"):
    id: str = ""
    base_url: str = ""


class _Provider(Struct, rename="camel"):
    base_url: str = ""
    models: list[_Model] = field(default_factory=list)


class _Models(Struct):
    providers: dict[str, _Provider] = field(default_factory=dict)


class _Login(Struct):
    env: dict[str, str] = field(default_factory=dict)


class PiSettings:
    """Making one reads the user's settings.json, and raises ReviewerError if it cannot."""

    def __init__(self) -> None:
        self._folder = settings_folder("PI_CODING_AGENT_DIR", "~/.pi/agent")
        self._file = read_settings(self._folder / "settings.json", _File)
        self.default_provider = self._file.default_provider or ""
        self.default_model = self._file.default_model or ""

    @property
    def has_extensions(self) -> bool:
        named = [name for name in self._file.extensions if "builtin:" not in name]
        return bool(named or self._file.packages or any(self._folder.glob("extensions/*")))

    @property
    def provider_extensions(self) -> list[str]:
        """Flags for the one provider that Pi itself ships as an extension."""
        return [] if f"-builtin:{_LLAMA}" in self._file.extensions else ["--extension", f"builtin:{_LLAMA}"]

    def destination(self, provider: str, model: str) -> str:
        with suppress(ReviewerError):
            if server := self._server(provider, model):
                return host_of(server)
        return f"Pi's provider {one_line(provider, 80)}"

    def _server(self, provider: str, model: str) -> str:
        if provider == _LLAMA:
            login = read_settings(self._folder / "auth.json", dict[str, _Login]).get(_LLAMA, _Login())
            if server := login.env.get("LLAMA_BASE_URL") or os.environ.get("LLAMA_BASE_URL"):
                return server
        own = read_settings(self._folder / "models.json", _Models, _with_comments).providers.get(provider, _Provider())
        return next((entry.base_url for entry in own.models if entry.id == model), "") or own.base_url


def _with_comments(text: str) -> object:
    """Pi allows `//` comments and trailing commas in models.json."""
    without_comments = re.sub(rf"{_STRING}|//[^\n]*", r"\1", text)
    return msgspec.json.decode(re.sub(rf"{_STRING}|,(?=\s*[}}\]])", r"\1", without_comments))
