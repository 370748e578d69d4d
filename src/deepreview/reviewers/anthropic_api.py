"""Anthropic's Messages API as a reviewer."""

import json
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING, Any

from deepreview.model.answers import Usage
from deepreview.reviewers.dialogue import Dialogue, Ending, Offer, Rejected, ToolCall, Turn
from deepreview.reviewers.failures import said_in, unreachable
from deepreview.reviewers.keyed_api import NO_KEY, KeyedApi
from deepreview.reviewers.project_tools import TOOLS
from deepreview.reviewers.protocol import Request, ReviewerError

if TYPE_CHECKING:
    from anthropic import AsyncAnthropic
    from anthropic.types import Message

# Thinking counts toward this, and every current model allows it.
_MAX_OUTPUT_TOKENS = 32_000
_TOOLS = [{"name": t["name"], "description": t["description"], "input_schema": t["parameters"]} for t in TOOLS]
_CACHED = {"cache_control": {"type": "ephemeral"}}
# Any other reason, or none, leaves the answer unfinished.
_ENDINGS: dict[str | None, Ending] = {
    "end_turn": "finished",
    "tool_use": "finished",
    "refusal": "refused",
    "model_context_window_exceeded": "full",
}


class AnthropicApi(KeyedApi):
    name = "anthropic"
    key_variables = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN")
    address_variable = "ANTHROPIC_BASE_URL"
    own_server = "https://api.anthropic.com"

    @asynccontextmanager
    async def start(self, request: Request) -> AsyncIterator[Dialogue]:
        import anthropic

        # Given no key, the SDK looks in its own variables and profiles.
        key = NO_KEY if self.elsewhere and not self.key else None
        async with anthropic.AsyncAnthropic(api_key=key, base_url=self.server, timeout=request.timeout) as client:
            if not (client.api_key or client.auth_token or client.credentials):
                raise ReviewerError("unavailable", f"There is no key. {self.login}")
            request.trace("command", f"POST {self.server}/v1/messages, model {self.model}")
            try:
                yield _Messages(client, self.model, request)
            except anthropic.APITimeoutError:
                raise TimeoutError from None
            except anthropic.APIConnectionError as error:
                raise unreachable(self.server, error, self.remedy) from None


class _Messages:
    def __init__(self, client: "AsyncAnthropic", model: str, request: Request) -> None:
        self._client, self._model, self._request = client, model, request
        shared, own = request.prompt[: request.shared_prefix], request.prompt[request.shared_prefix :]
        # The API refuses a blank block.
        blocks = [_text(shared) | _CACHED, _text(own)] if shared.strip() and own.strip() else [_text(request.prompt)]
        self._messages: list[dict[str, Any]] = [{"role": "user", "content": blocks}]

    async def next_turn(self, offer: Offer) -> Turn:
        from anthropic import APIStatusError

        try:
            async with self._client.messages.stream(**self._body(offer)) as stream:
                message = await stream.get_final_message()
        except APIStatusError as error:
            raise Rejected(error.status_code, said_in(error.body) or error.message) from None
        self._request.trace("output", message.to_json(indent=None))
        # Thinking blocks go back as they came, or the next turn is refused.
        said = [block for block in message.content if block.type != "text" or block.text.strip()]
        self._messages.append({"role": "assistant", "content": said})
        return _turn(message)

    def add(self, results: Sequence[tuple[ToolCall, str]], remark: str) -> None:
        blocks = [{"type": "tool_result", "tool_use_id": call.id, "content": result} for call, result in results]
        self._messages.append({"role": "user", "content": blocks + [_text(remark)] * bool(remark)})

    def _body(self, offer: Offer) -> dict[str, Any]:
        *earlier, last = self._messages
        if offer.tools == "open":
            # Another turn may follow, and would read all of this from the cache.
            last = {**last, "content": [*last["content"][:-1], last["content"][-1] | _CACHED]}
        body = {"model": self._model, "max_tokens": _MAX_OUTPUT_TOKENS, "system": self._request.system}
        if offer.tools != "none":
            body["tools"] = _TOOLS
        if offer.tools == "closed":
            body["tool_choice"] = {"type": "none"}
        if offer.schema:
            body["output_config"] = {"format": {"type": "json_schema", "schema": self._request.schema}}
        return body | {"messages": [*earlier, last]}


def _text(text: str) -> dict[str, Any]:
    return {"type": "text", "text": text}


def _turn(message: "Message") -> Turn:
    blocks, tokens = message.content, message.usage
    read = tokens.input_tokens + (tokens.cache_creation_input_tokens or 0) + (tokens.cache_read_input_tokens or 0)
    return Turn(
        "".join(block.text for block in blocks if block.type == "text"),
        [ToolCall(block.id, block.name, json.dumps(block.input)) for block in blocks if block.type == "tool_use"],
        Usage(0, read, tokens.output_tokens),
        _ENDINGS.get(message.stop_reason, "cut_off"),
    )
