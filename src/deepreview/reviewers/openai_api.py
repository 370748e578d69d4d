"""OpenAI's API as a reviewer, and every server that copies it."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING

from deepreview.reviewers.dialogue import Dialogue, Offer, Rejected, ToolCall, Turn
from deepreview.reviewers.failures import said_in, unreachable
from deepreview.reviewers.keyed_api import NO_KEY, KeyedApi
from deepreview.reviewers.openai_dialogues import ChatCompletions, Responses
from deepreview.reviewers.protocol import Request, ReviewerError

if TYPE_CHECKING:
    from openai import AsyncOpenAI


class OpenAiApi(KeyedApi):
    name = "openai"
    key_variables = ("OPENAI_API_KEY",)
    address_variable = "OPENAI_BASE_URL"
    own_server = "https://api.openai.com/v1"

    @asynccontextmanager
    async def start(self, request: Request) -> AsyncIterator[Dialogue]:
        if not self.key and not self.elsewhere:
            raise ReviewerError("unavailable", f"There is no key. {self.login} A local server needs OPENAI_BASE_URL.")
        import openai

        client = openai.AsyncOpenAI(api_key=self.key or NO_KEY, base_url=self.server, timeout=request.timeout)
        try:
            yield _EitherProtocol(client, self.model, request, own_server=not self.elsewhere)
        except openai.APITimeoutError:
            raise TimeoutError from None
        except openai.APIConnectionError as error:
            raise unreachable(self.server, error, self.remedy) from None
        finally:
            await client.close()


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
