"""A model served by Ollama as a reviewer. Left to itself Ollama cuts a long prompt, so it is told not to."""

import json
import os
import re
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from deepreview.model.answers import Usage
from deepreview.reviewers.address import address, host_of, identity
from deepreview.reviewers.dialogue import (
    Api,
    Dialogue,
    Ending,
    Offer,
    Rejected,
    ToolCall,
    Turn,
    review_over,
    said_by_user,
)
from deepreview.reviewers.failures import quoted, server_failure, unreachable
from deepreview.reviewers.project_tools import TOOLS
from deepreview.reviewers.protocol import CHARACTERS_PER_TOKEN, Readiness, Reply, Request, ReviewerError

if TYPE_CHECKING:
    from ollama import AsyncClient

# Memory grows with the context, so a model's full length is used only when the user asks for it.
DEFAULT_CONTEXT_TOKENS = 32_768
_MAX_ANSWER_TOKENS = 8192
_QUESTION_SECONDS = 10
_LOGIN = "Set OLLAMA_API_KEY to a valid key."
_REMEDY = "Start it with `ollama serve`, or set OLLAMA_HOST."


class _Model(NamedTuple):
    context_tokens: int
    has_tools: bool


class OllamaApi:
    def __init__(self, model: str, host: str = "", key: str = "") -> None:
        self._name = model
        self._host = host or address("OLLAMA_HOST")
        self._connection: dict[str, Any] = {"host": self._host or None, "headers": _authorization(key)}
        self.identity = self.former_identity = identity("ollama", model, self._host)

    def destination(self) -> str:
        return host_of(self._host or "localhost:11434")

    def window(self) -> int:
        context = self._model.context_tokens
        return (context - min(context // 4, _MAX_ANSWER_TOKENS)) * CHARACTERS_PER_TOKEN

    def ask(self, request: Request) -> Reply:
        tools = self._model.has_tools
        api = Api(start=self._start, login=_LOGIN, window=self.window(), has_tools=tools, schema_with_tools=False)
        return review_over(api, request)

    def readiness(self) -> Readiness:
        tools = "with" if self._model.has_tools else "without"
        return Readiness(True, f"a context of {self._model.context_tokens:,} tokens, {tools} tools")

    @cached_property
    def _model(self) -> _Model:
        import ollama

        try:
            with self._reaching(), ollama.Client(**self._connection, timeout=_QUESTION_SECONDS) as client:
                shown = client.show(self._name)
        except ollama.ResponseError as error:
            if error.status_code != 404:
                raise server_failure(error.status_code, str(error.error), _LOGIN) from None
            message = f"Ollama has no model '{self._name}'. Get it with `ollama pull {self._name}`."
            raise ReviewerError("unavailable", message) from None
        except (ValueError, TypeError, AttributeError) as error:
            raise ReviewerError("unavailable", f"No Ollama answered: {quoted(str(error))} {_REMEDY}") from None
        facts = shown.modelinfo or {}
        wanted = _wanted_context(shown.parameters or "")
        longest = facts.get(f"{facts.get('general.architecture')}.context_length") or wanted
        return _Model(min(wanted, longest), "tools" in (shown.capabilities or ()))

    @asynccontextmanager
    async def _start(self, request: Request) -> AsyncIterator[Dialogue]:
        import ollama

        request.trace("command", f"POST {self._host or 'localhost:11434'}/api/chat, model {self._name}")
        with self._reaching():
            async with ollama.AsyncClient(**self._connection) as client:
                yield _Chat(client, self._name, self._model.context_tokens, request)

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        import httpx

        try:
            yield
        except (ConnectionError, httpx.HTTPError, httpx.InvalidURL) as error:
            raise unreachable(f"Ollama at {self._host or 'localhost:11434'}", error, _REMEDY) from None


def ollama_at(host: str, model: str, key: str, remedy: str) -> OllamaApi | None:
    """Ollama's copies of other APIs cut a long prompt and cannot be told not to, so its own API stands in for them."""
    import httpx

    try:
        reply = httpx.get(f"{host}/api/version", headers=_authorization(key), timeout=_QUESTION_SECONDS)
    except (httpx.HTTPError, httpx.InvalidURL, ValueError) as error:
        raise unreachable(host, error, remedy) from None
    is_ollama = reply.is_success and re.fullmatch(r'\{"version": ?"[^"]+"\}', reply.text.strip())
    return OllamaApi(model, host, key) if is_ollama else None


def _authorization(key: str) -> dict[str, str]:
    return {"authorization": f"Bearer {key}"} if key else {}


def _wanted_context(parameters: str) -> int:
    """As in Ollama itself, the model's own `num_ctx` wins over the variable."""
    own = re.search(r"(?m)^num_ctx\s+(\d+)", parameters)
    written = own[1] if own else os.environ.get("OLLAMA_CONTEXT_LENGTH", "").strip() or "0"
    if not written.isdecimal():
        raise ReviewerError("unavailable", "OLLAMA_CONTEXT_LENGTH must be a number of tokens, such as 32768.")
    return int(written) or DEFAULT_CONTEXT_TOKENS


class _Chat:
    def __init__(self, client: "AsyncClient", model: str, context_tokens: int, request: Request) -> None:
        self._client, self._model, self._context_tokens, self._request = client, model, context_tokens, request
        self._messages: list[dict[str, Any]] = [
            {"role": "system", "content": request.system},
            {"role": "user", "content": request.prompt},
        ]

    async def next_turn(self, offer: Offer) -> Turn:
        from ollama import ChatResponse, ResponseError

        try:
            # The SDK's `chat` cannot pass `truncate` and `shift`.
            reply = await self._client._request(ChatResponse, "POST", "/api/chat", json=self._body(offer))
        except ResponseError as error:
            raise Rejected(error.status_code, str(error.error)) from None
        self._request.trace("output", reply.model_dump_json(exclude_none=True))
        self._messages.append(reply.message.model_dump(exclude_none=True))
        usage = Usage(0, reply.prompt_eval_count or 0, reply.eval_count or 0)
        ending: Ending = "finished" if reply.done_reason == "stop" else "cut_off"
        # A model that rambles until the context is full would do the same with a smaller prompt.
        if (
            ending == "cut_off"
            and usage.tokens >= self._context_tokens - 1
            and usage.input_tokens > usage.output_tokens
        ):
            ending = "full"
        uses = [use.function for use in reply.message.tool_calls or ()]
        calls = [ToolCall("", use.name, json.dumps(dict(use.arguments))) for use in uses]
        return Turn(reply.message.content or "", calls, usage, ending)

    def add(self, results: Sequence[tuple[ToolCall, str]], remark: str) -> None:
        self._messages += [{"role": "tool", "tool_name": call.name, "content": text} for call, text in results]
        self._messages += said_by_user(remark)

    def _body(self, offer: Offer) -> dict[str, Any]:
        body: dict[str, Any] = {"model": self._model, "messages": self._messages, "stream": False}
        body |= {"truncate": False, "shift": False, "options": {"num_ctx": self._context_tokens}}
        if offer.tools == "open":
            body["tools"] = [{"type": "function", "function": tool} for tool in TOOLS]
        if offer.schema:
            body["format"] = self._request.schema
        return body
