"""A model served by Ollama as a reviewer. Left to itself Ollama cuts a long prompt, so it is told not to."""

import json
import os
import re
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from functools import cached_property
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct

from deepreview.model.answers import Usage
from deepreview.reviewers.address import address, host_of, identity
from deepreview.reviewers.dialogue import Api, Dialogue, Ending, Offer, ToolCall, Turn, review_over, said_by_user
from deepreview.reviewers.failures import quoted, server_failure
from deepreview.reviewers.ollama_http import OllamaServer, error_in
from deepreview.reviewers.project_tools import TOOLS
from deepreview.reviewers.protocol import CHARACTERS_PER_TOKEN, Readiness, Reply, Request, ReviewerError

# Memory grows with the context, so a model's full length is used only when the user asks for it.
DEFAULT_CONTEXT_TOKENS = 32_768
_MAX_ANSWER_TOKENS = 8192
_LOGIN = "Set OLLAMA_API_KEY to a valid key."
_REMEDY = "Start it with `ollama serve`, or set OLLAMA_HOST."


class _Model(NamedTuple):
    context_tokens: int
    has_tools: bool


class _Shown(Struct):
    parameters: str | None = None
    model_info: dict[str, Any] | None = None
    capabilities: list[str] | None = None


class _ChatReply(Struct):
    message: dict[str, Any]
    done_reason: str | None = None
    prompt_eval_count: int = 0
    eval_count: int = 0


class OllamaApi:
    def __init__(self, model: str, host: str = "", key: str = "") -> None:
        host = host or address("OLLAMA_HOST")
        self._name = model
        self._server = OllamaServer(host, key or os.environ.get("OLLAMA_API_KEY", "").strip(), _REMEDY)
        self.identity = self.former_identity = identity("ollama", model, host)

    def destination(self) -> str:
        host = host_of(self._server.url)
        # A local Ollama passes the prompt on for such a model.
        return f"Ollama's cloud, through {host}" if self._name.endswith((":cloud", "-cloud")) else host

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
        reply = self._server.question("POST", "/api/show", {"model": self._name})
        if reply.status_code == 404:
            message = f"Ollama has no model '{self._name}'. Get it with `ollama pull {self._name}`."
            raise ReviewerError("unavailable", message)
        if not reply.is_success:
            raise server_failure(reply.status_code, error_in(reply), _LOGIN)
        try:
            shown = msgspec.json.decode(reply.content, type=_Shown)
        except msgspec.DecodeError as error:
            raise ReviewerError("unavailable", f"No Ollama answered: {quoted(str(error))} {_REMEDY}") from None
        facts = shown.model_info or {}
        wanted = _wanted_context(shown.parameters or "")
        longest = facts.get(f"{facts.get('general.architecture')}.context_length") or wanted
        return _Model(min(wanted, longest), "tools" in (shown.capabilities or ()))

    @asynccontextmanager
    async def _start(self, request: Request) -> AsyncIterator[Dialogue]:
        request.trace("command", f"POST {self._server.url}/api/chat, model {self._name}")
        yield _Chat(self._server, self._name, self._model.context_tokens, request)


def ollama_at(host: str, model: str, key: str, remedy: str) -> OllamaApi | None:
    """Ollama's copies of other APIs cut a long prompt and cannot be told not to, so its own API is used for them."""
    reply = OllamaServer(host, key, remedy).question("GET", "/api/version")
    is_ollama = reply.is_success and re.fullmatch(r'\{"version": ?"[^"]+"\}', reply.text.strip())
    return OllamaApi(model, host, key) if is_ollama else None


def _wanted_context(parameters: str) -> int:
    """As in Ollama itself, the model's own `num_ctx` wins over the variable."""
    own = re.search(r"(?m)^num_ctx\s+(\d+)", parameters)
    written = own[1] if own else os.environ.get("OLLAMA_CONTEXT_LENGTH", "").strip() or "0"
    if not written.isdecimal():
        raise ReviewerError("unavailable", "OLLAMA_CONTEXT_LENGTH must be a number of tokens, such as 32768.")
    return int(written) or DEFAULT_CONTEXT_TOKENS


class _Chat:
    def __init__(self, server: OllamaServer, model: str, context_tokens: int, request: Request) -> None:
        self._server, self._model, self._context_tokens, self._request = server, model, context_tokens, request
        self._messages: list[dict[str, Any]] = [
            {"role": "system", "content": request.system},
            {"role": "user", "content": request.prompt},
        ]

    async def next_turn(self, offer: Offer) -> Turn:
        text = await self._server.chat(self._body(offer))
        self._request.trace("output", text)
        reply = msgspec.json.decode(text, type=_ChatReply)
        self._messages.append(reply.message)
        usage = Usage(0, reply.prompt_eval_count, reply.eval_count)
        ending: Ending = "finished" if reply.done_reason == "stop" else "cut_off"
        # A model that rambles until the context is full would do the same with a smaller prompt.
        if (
            ending == "cut_off"
            and usage.tokens >= self._context_tokens - 1
            and usage.input_tokens > usage.output_tokens
        ):
            ending = "full"
        uses = [use["function"] for use in reply.message.get("tool_calls") or ()]
        calls = [ToolCall("", use["name"], json.dumps(use.get("arguments") or {})) for use in uses]
        return Turn(reply.message.get("content") or "", calls, usage, ending)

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
