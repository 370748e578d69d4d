"""What Anthropic's and OpenAI's APIs have in common: a key, and an address at which any server may stand in."""

import os
from abc import ABC, abstractmethod
from contextlib import AbstractAsyncContextManager
from functools import cached_property
from typing import ClassVar

from deepreview.reviewers.address import address, host_of, identity
from deepreview.reviewers.dialogue import Api, Dialogue, review_over
from deepreview.reviewers.ollama_api import OllamaApi, ollama_at
from deepreview.reviewers.protocol import Readiness, Reply, Request
from deepreview.text.secrets import without_credentials

# The SDKs insist on a key, and a local server wants none.
NO_KEY = "none"


class KeyedApi(ABC):
    name: ClassVar[str]
    key_variables: ClassVar[tuple[str, ...]]
    address_variable: ClassVar[str]
    own_server: ClassVar[str]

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
        return review_over(Api(start=self.start, login=self.login), request)

    def readiness(self) -> Readiness:
        return self._ollama.readiness() if self._ollama else self.key_readiness()

    def key_readiness(self) -> Readiness:
        """Whether there is a key, or a server that may need none. Nothing is sent."""
        if not self.key and not self.elsewhere:
            return Readiness(False, "no key", f"Set {self.key_variables[0]}.")
        where = f", for {without_credentials(self.server)}" if self.elsewhere else ""
        return Readiness(True, (f"{self.key_variable} is set" if self.key else "no key") + where)

    @abstractmethod
    def start(self, request: Request) -> AbstractAsyncContextManager[Dialogue]: ...

    @cached_property
    def _ollama(self) -> OllamaApi | None:
        return ollama_at(self.server.removesuffix("/v1"), self.model, self.key, self.remedy) if self.elsewhere else None
