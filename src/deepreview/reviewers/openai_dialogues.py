"""A dialogue in each of OpenAI's two protocols."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from deepreview.model.answers import Usage
from deepreview.reviewers.dialogue import Ending, Offer, Rejected, ToolCall, Turn, said_by_user
from deepreview.reviewers.failures import said_in
from deepreview.reviewers.project_tools import TOOLS
from deepreview.reviewers.protocol import Request, ReviewerError
from deepreview.text.encoding import digest

if TYPE_CHECKING:
    from openai import AsyncOpenAI
    from openai.types.chat import ChatCompletion

_TOOL_CHOICE = {"open": "auto", "closed": "none"}
_CHAT_ENDINGS: dict[str, Ending] = {"length": "cut_off", "error": "cut_off", "content_filter": "refused"}
# No tokenizer packs code this tightly, and no context is smaller than this.
_IMPLAUSIBLE_CHARACTERS_PER_TOKEN = 8
_SMALLEST_CONTEXT = 2000


class Responses:
    def __init__(self, client: "AsyncOpenAI", model: str, request: Request) -> None:
        self._client, self._model, self._request = client, model, request
        self._items: list[dict[str, Any]] = [{"role": "user", "content": request.prompt}]

    async def next_turn(self, offer: Offer) -> Turn:
        self._request.trace("command", f"POST {self._client.base_url}responses, model {self._model}")
        response = await self._client.responses.create(**self._body(offer))
        self._request.trace("output", response.to_json(indent=None, warnings=False))
        if response.error:
            raise Rejected(500, response.error.message)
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
        body: dict[str, Any] = {"model": self._model, "instructions": request.system, "input": self._items}
        # Nothing is left on the server, so the model's reasoning must travel with each turn.
        body |= {"store": False, "include": ["reasoning.encrypted_content"], "truncation": "disabled"}
        body["prompt_cache_key"] = digest(request.prompt[: request.shared_prefix])[:32]
        if offer.tools != "none":
            body["tools"] = [{"type": "function", "strict": False, **tool} for tool in TOOLS]
            body["tool_choice"] = _TOOL_CHOICE[offer.tools]
        if offer.schema:
            body["text"] = {"format": {"type": "json_schema", **_format(request)}}
        return body


class ChatCompletions:
    """Sends only what every server knows. Those that cache prompts do so unasked."""

    def __init__(self, client: "AsyncOpenAI", model: str, request: Request) -> None:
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
            raise Rejected(502, said_in(completion.to_dict(warnings=False)) or "The reply holds no answer.")
        choice, usage = completion.choices[0], _chat_usage(completion)
        if _SMALLEST_CONTEXT <= usage.input_tokens < len(self._request.prompt) / _IMPLAUSIBLE_CHARACTERS_PER_TOKEN:
            raise ReviewerError("overflow", "The server cut the prompt short without saying so.", usage)
        message = choice.message
        self._messages.append({"content": None, **message.to_dict(exclude_none=True, warnings=False)})
        uses = [use for use in message.tool_calls or () if use.type != "custom"]
        calls = [ToolCall(use.id, use.function.name, use.function.arguments) for use in uses]
        ending = "refused" if message.refusal else _CHAT_ENDINGS.get(choice.finish_reason, "finished")
        return Turn(message.refusal or message.content or "", calls, usage, ending)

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
        if self._client.base_url.host == "openrouter.ai":
            # Otherwise it may drop the middle of a long prompt.
            body["extra_body"] = {"plugins": [{"id": "context-compression", "enabled": False}]}
        return body


def _format(request: Request) -> dict[str, Any]:
    return {"name": "review", "strict": True, "schema": request.schema}


def _chat_usage(completion: "ChatCompletion") -> Usage:
    if not completion.usage:
        return Usage()
    # Only OpenRouter and some gateways give a cost.
    cost = getattr(completion.usage, "cost", None)
    tokens = completion.usage.prompt_tokens or 0, completion.usage.completion_tokens or 0
    return Usage(0, *tokens, cost if isinstance(cost, int | float) else None)
