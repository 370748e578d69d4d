"""OpenAI's API as a reviewer, and every server that copies it."""

import os
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from functools import cached_property
from typing import TYPE_CHECKING

from deepreview.reviewers.address import NO_KEY, address, identity, key_readiness
from deepreview.reviewers.dialogue import Api, Dialogue, Offer, Rejected, ToolCall, Turn, review_over
from deepreview.reviewers.failures import said_in, unreachable
from deepreview.reviewers.ollama_api import OllamaApi, ollama_at
from deepreview.reviewers.openai_dialogues import ChatCompletions, Responses
from deepreview.reviewers.protocol import Readiness, Reply, Request, ReviewerError

if TYPE_CHECKING:
    from openai import AsyncOpenAI

KEYS = ("OPENAI_API_KEY",)
_OWN_SERVER = "https://api.openai.com/v1"
_LOGIN = "Set OPENAI_API_KEY to a valid key."
_REMEDY = "Check that the server is running, and OPENAI_BASE_URL."


class OpenAiApi:
    def __init__(self, model: str) -> None:
        self._model = model
        self._server = address("OPENAI_BASE_URL")
        self._key = os.environ.get("OPENAI_API_KEY", "").strip()
        self.identity = identity("openai", model, self._server)

    def window(self) -> int | None:
        return self._ollama.window() if self._ollama else None

    def ask(self, request: Request) -> Reply:
        if not self._key and not self._server:
            raise ReviewerError("unavailable", f"There is no key. {_LOGIN} For a local server, set OPENAI_BASE_URL.")
        if self._ollama:
            return self._ollama.ask(request)
        return review_over(Api(start=self._start, login=_LOGIN), request)

    def readiness(self) -> Readiness:
        return self._ollama.readiness() if self._ollama else key_readiness(KEYS, self._server)

    @cached_property
    def _ollama(self) -> OllamaApi | None:
        host = self._server.removesuffix("/v1")
        return None if self._server in (host, _OWN_SERVER) else ollama_at(host, self._model, self._key, _REMEDY)

    @asynccontextmanager
    async def _start(self, request: Request) -> AsyncIterator[Dialogue]:
        import openai

        server = self._server or _OWN_SERVER
        async with openai.AsyncOpenAI(api_key=self._key or NO_KEY, base_url=server, timeout=request.timeout) as client:
            try:
                yield _EitherProtocol(client, self._model, request, own_server=server == _OWN_SERVER)
            except openai.APITimeoutError:
                raise TimeoutError from None
            except openai.APIConnectionError as error:
                raise unreachable(server, error, _REMEDY) from None


class _EitherProtocol:
    """OpenAI's reasoning models take tools only through Responses, and most other servers lack it."""

    def __init__(self, client: "AsyncOpenAI", model: str, request: Request, own_server: bool) -> None:
        self._responses = Responses(client, model, request)
        self._chosen: Dialogue = self._responses if own_server else ChatCompletions(client, model, request)

    async def next_turn(self, offer: Offer) -> Turn:
        from openai import APIStatusError

        try:
            return await self._chosen.next_turn(offer)
        except APIStatusError as error:
            said = said_in(error.body) or error.message
            if self._chosen is self._responses or "v1/responses" not in said:
                raise Rejected(error.status_code, said) from None
        # A gateway has passed on OpenAI's request for the other protocol.
        self._chosen = self._responses
        return await self.next_turn(offer)

    def add(self, results: Sequence[tuple[ToolCall, str]], remark: str) -> None:
        self._chosen.add(results, remark)
