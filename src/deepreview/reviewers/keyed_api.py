"""Anthropic's and OpenAI's APIs as reviewers: each takes a key, and an address at which any server may answer."""

import os
from functools import cached_property, partial
from importlib import import_module
from typing import ClassVar

from deepreview.reviewers.address import address, host_of, identity
from deepreview.reviewers.dialogue import Api, review_over
from deepreview.reviewers.ollama_api import OllamaApi, ollama_at
from deepreview.reviewers.protocol import Readiness, Reply, Request

# The SDKs insist on a key, and a local server wants none.
NO_KEY = "none"


class KeyedApi:
    name: ClassVar[str]
    key_variables: ClassVar[tuple[str, ...]]
    address_variable: ClassVar[str]
    own_server: ClassVar[str]
    # The module whose `start` opens a dialogue. Its SDK takes a second to load, which a cached review need not pay.
    dialogue_module: ClassVar[str]

    def __init__(self, model: str) -> None:
        self.model = model
        self.server = address(self.address_variable) or self.own_server
        self.elsewhere = self.server != self.own_server
        self.identity = self.former_identity = identity(self.name, model, self.server if self.elsewhere else "")
        self.key_variable = next(filter(os.environ.get, self.key_variables), "")
        self.key = os.environ.get(self.key_variable, "").strip()
        self.login = f"Set {self.key_variables[0]} to a valid key."
        self.remedy = f"Check the network, the server and {self.address_variable}."

    def destination(self) -> str:
        return host_of(self.server)

    def window(self) -> int | None:
        return self._ollama.window() if self._ollama else None

    def ask(self, request: Request) -> Reply:
        if self._ollama:
            return self._ollama.ask(request)
        start = import_module(f"deepreview.reviewers.{self.dialogue_module}").start
        return review_over(Api(start=partial(start, self), login=self.login), request)

    def readiness(self) -> Readiness:
        return self._ollama.readiness() if self._ollama else self.key_readiness()

    def key_readiness(self) -> Readiness:
        """Whether there is a key, or a server that may need none. Nothing is sent."""
        if self.key:
            return Readiness(True, f"{self.key_variable} is set")
        if self.elsewhere:
            return Readiness(True, "no key")
        return Readiness(False, "no key", f"Set {self.key_variables[0]}.")

    @cached_property
    def _ollama(self) -> OllamaApi | None:
        return ollama_at(self.server.removesuffix("/v1"), self.model, self.key, self.remedy) if self.elsewhere else None


class AnthropicApi(KeyedApi):
    name = "anthropic"
    key_variables = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN")
    address_variable = "ANTHROPIC_BASE_URL"
    own_server = "https://api.anthropic.com"
    dialogue_module = "anthropic_dialogue"


class OpenAiApi(KeyedApi):
    name = "openai"
    key_variables = ("OPENAI_API_KEY",)
    address_variable = "OPENAI_BASE_URL"
    own_server = "https://api.openai.com/v1"
    dialogue_module = "openai_dialogue"
