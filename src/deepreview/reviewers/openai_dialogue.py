"""A dialogue with OpenAI, or a server that copies it, in either of its two protocols."""

import json
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from typing import Any

import openai
from openai import AsyncOpenAI
from openai.types.chat import ChatCompletion

from deepreview.model.answers import Usage
from deepreview.reviewers.address import LOOPBACK_WITHOUT_PROXY
from deepreview.reviewers.dialogue import Dialogue, Ending, Interrupted, Offer, Rejected, ToolCall, Turn, said_by_user
from deepreview.reviewers.failures import said_in, unreachable
from deepreview.reviewers.keyed_api import NO_KEY, KeyedApi
from deepreview.reviewers.project_tools import TOOLS
from deepreview.reviewers.protocol import Request, ReviewerError
from deepreview.text.encoding import digest

_TOOL_CHOICE = {"open": "auto", "closed": "none"}
_CHAT_ENDINGS: dict[str, Ending] = {"length": "cut_off", "content_filter": "refused"}
# No tokenizer packs code this tightly, and no context is smaller than this.
_IMPLAUSIBLE_CHARACTERS_PER_TOKEN = 8
_SMALLEST_CONTEXT = 2000


@asynccontextmanager
async def start(api: KeyedApi, request: Request) -> AsyncIterator[Dialogue]:
    if not api.key and not api.elsewhere:
        raise ReviewerError("unavailable", f"There is no key. {api.login} A local server needs OPENAI_BASE_URL.")
    async with AsyncOpenAI(
        api_key=api.key or NO_KEY,
        base_url=api.server,
        timeout=request.timeout,
        http_client=openai.DefaultAsyncHttpxClient(mounts=LOOPBACK_WITHOUT_PROXY),
    ) as client:
        try:
            yield _EitherProtocol(client, api.model, request, own_server=not api.elsewhere)
        except openai.APITimeoutError:
            raise TimeoutError from None
        except openai.APIConnectionError as error:
            raise unreachable(api.server, error, api.remedy) from None


class _EitherProtocol:
    """OpenAI's reasoning models take tools only through Responses, and most other servers lack it."""

    def __init__(self, client: AsyncOpenAI, model: str, request: Request, own_server: bool) -> None:
        self._responses = _Responses(client, model, request)
        self._chosen: Dialogue = self._responses if own_server else _ChatCompletions(client, model, request)

    async def next_turn(self, offer: Offer) -> Turn:
        try:
            return await self._chosen.next_turn(offer)
        except openai.APIStatusError as error:
            said = said_in(error.body) or error.message
            if self._chosen is self._responses or "v1/responses" not in said:
                raise Rejected(error.status_code, said) from None
        # A gateway has passed on OpenAI's request for the other protocol.
        self._chosen = self._responses
        return await self.next_turn(offer)

    def add(self, results: Sequence[tuple[ToolCall, str]], remark: str) -> None:
        self._chosen.add(results, remark)


class _Responses:
    def __init__(self, client: AsyncOpenAI, model: str, request: Request) -> None:
        self._client, self._model, self._request = client, model, request
        # What follows the prompt.
        self._items: list[dict[str, Any]] = []

    async def next_turn(self, offer: Offer) -> Turn:
        self._request.trace("command", f"POST {self._client.base_url}responses, model {self._model}")
        response = await self._client.responses.create(**self._body(offer))
        self._request.trace("output", response.to_json(indent=None, warnings=False))
        if response.error:
            raise Interrupted(response.error.message)
        self._items += [item.to_dict(warnings=False) for item in response.output]
        parts = [part for item in response.output if item.type == "message" for part in item.content]
        refusal = "".join(part.refusal for part in parts if part.type == "refusal")
        ending: Ending = "finished" if response.status == "completed" else "cut_off"
        if refusal or (response.incomplete_details and response.incomplete_details.reason == "content_filter"):
            ending = "refused"
        uses = [item for item in response.output if item.type == "function_call"]
        usage = Usage(0, response.usage.input_tokens, response.usage.output_tokens) if response.usage else Usage()
        calls = [ToolCall(use.call_id, use.name, use.arguments) for use in uses]
        return Turn(refusal or response.output_text, calls, usage, ending)

    def add(self, results: Sequence[tuple[ToolCall, str]], remark: str) -> None:
        self._items += [{"type": "function_call_output", "call_id": call.id, "output": text} for call, text in results]
        self._items += said_by_user(remark)

    def _body(self, offer: Offer) -> dict[str, Any]:
        request = self._request
        body: dict[str, Any] = {"model": self._model, "instructions": request.system}
        body["input"] = [{"role": "user", "content": self._prompt(offer)}, *self._items]
        if offer.effort:
            body["reasoning"] = {"effort": request.effort}
        # Nothing is left on the server, so the model's reasoning must travel with each turn.
        body |= {"store": False, "include": ["reasoning.encrypted_content"], "truncation": "disabled"}
        body["prompt_cache_key"] = digest(request.prompt[: request.shared_prefix])[:32]
        if offer.tools != "none":
            body["tools"] = [{"type": "function", "strict": False, **tool} for tool in TOOLS]
            body["tool_choice"] = _TOOL_CHOICE[offer.tools]
        if offer.schema:
            body["text"] = {"format": {"type": "json_schema", **_format(request)}}
        return body

    def _prompt(self, offer: Offer) -> str | list[dict[str, Any]]:
        """From GPT-5.6 on the cache matches only at a breakpoint, and OpenAI's own comes after the whole prompt."""
        request = self._request
        shared, own = request.prompt[: request.shared_prefix], request.prompt[request.shared_prefix :]
        if not (offer.cache_breakpoint and shared and own):
            return request.prompt
        marked = {"type": "input_text", "text": shared, "prompt_cache_breakpoint": {"mode": "explicit"}}
        return [marked, {"type": "input_text", "text": own}]


class _ChatCompletions:
    """Sends only what every server knows. Those that cache prompts do so unasked."""

    def __init__(self, client: AsyncOpenAI, model: str, request: Request) -> None:
        self._client, self._model, self._request = client, model, request
        self._messages: list[dict[str, Any]] = [
            {"role": "system", "content": request.system},
            {"role": "user", "content": request.prompt},
        ]

    async def next_turn(self, offer: Offer) -> Turn:
        self._request.trace("command", f"POST {self._client.base_url}chat/completions, model {self._model}")
        completion: ChatCompletion = await self._client.chat.completions.create(**self._body(offer))
        self._request.trace("output", completion.to_json(indent=None, warnings=False))
        if not completion.choices:
            # OpenRouter reports a provider's failure with status 200.
            raise Interrupted(said_in(completion.to_dict(warnings=False)) or "The reply holds no answer.")
        choice, usage = completion.choices[0], _chat_usage(completion)
        if str(choice.finish_reason) == "error":
            raise Interrupted(said_in(choice.to_dict(warnings=False).get("error")) or "It broke off.", usage)
        if _SMALLEST_CONTEXT <= usage.input_tokens < len(self._request.prompt) / _IMPLAUSIBLE_CHARACTERS_PER_TOKEN:
            raise ReviewerError("overflow", "The server cut the prompt short without saying so.", usage)
        message = choice.message
        self._messages.append({"content": None, **message.to_dict(exclude_none=True, warnings=False)})
        uses = [use for use in message.tool_calls or () if use.type != "custom"]
        calls = [ToolCall(use.id, use.function.name, _json_text(use.function.arguments)) for use in uses]
        ending = "refused" if message.refusal else _CHAT_ENDINGS.get(choice.finish_reason, "finished")
        return Turn(message.refusal or _answer_text(message.content), calls, usage, ending)

    def add(self, results: Sequence[tuple[ToolCall, str]], remark: str) -> None:
        self._messages += [{"role": "tool", "tool_call_id": call.id, "content": text} for call, text in results]
        self._messages += said_by_user(remark)

    def _body(self, offer: Offer) -> dict[str, Any]:
        body: dict[str, Any] = {"model": self._model, "messages": self._messages}
        if offer.tools != "none":
            body["tools"] = [{"type": "function", "function": tool} for tool in TOOLS]
            body["tool_choice"] = _TOOL_CHOICE[offer.tools]
        if offer.schema:
            body["response_format"] = {"type": "json_schema", "json_schema": _format(self._request)}
        # Not every server knows the field, so it is sent only for a user who has asked for less.
        if offer.effort and self._request.effort != "high":
            body["reasoning_effort"] = self._request.effort
        if self._client.base_url.host == "openrouter.ai":
            # Otherwise it may drop the middle of a long prompt.
            body["extra_body"] = {"plugins": [{"id": "context-compression", "enabled": False}]}
        return body


def _answer_text(content: object) -> str:
    """Some servers give a list of parts, with the model's thinking among them."""
    if isinstance(content, list):
        return "".join(map(_answer_text, content))
    if isinstance(content, dict) and content.get("type", "text") in ("text", "output_text"):
        return _answer_text(content.get("text"))
    return content if isinstance(content, str) else ""


def _json_text(arguments: object) -> str:
    """Some servers give a tool's arguments already parsed."""
    return arguments if isinstance(arguments, str) else json.dumps(arguments or {})


def _format(request: Request) -> dict[str, Any]:
    return {"name": "review", "strict": True, "schema": request.schema}


def _chat_usage(completion: ChatCompletion) -> Usage:
    if not completion.usage:
        return Usage()
    # Only OpenRouter and some gateways give a cost.
    cost = getattr(completion.usage, "cost", None)
    tokens = completion.usage.prompt_tokens or 0, completion.usage.completion_tokens or 0
    return Usage(0, *tokens, cost if isinstance(cost, int | float) else None)
