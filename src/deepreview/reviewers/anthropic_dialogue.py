"""A dialogue in Anthropic's Messages API."""

import json
import os
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from typing import Any

import anthropic
import httpx2
from anthropic.lib.streaming import AsyncMessageStream
from anthropic.types import Message

from deepreview.model.answers import Usage
from deepreview.reviewers.address import LOOPBACK_WITHOUT_PROXY, host_of
from deepreview.reviewers.dialogue import Dialogue, Ending, Interrupted, Offer, Rejected, ToolCall, Turn
from deepreview.reviewers.failures import said_in, unreachable
from deepreview.reviewers.keyed_api import NO_KEY, KeyedApi
from deepreview.reviewers.project_tools import TOOLS
from deepreview.reviewers.protocol import Request, ReviewerError

# Thinking counts toward this, and every current model allows it.
_MAX_OUTPUT_TOKENS = 32_000
_TOOLS = [{"name": t["name"], "description": t["description"], "input_schema": t["parameters"]} for t in TOOLS]
_CACHED = {"cache_control": {"type": "ephemeral"}}
_OWN_EFFORT = "high"
_DROPPED = "The connection was lost before the answer's end."
# Any other reason leaves the answer unfinished.
_ENDINGS: dict[str | None, Ending] = {
    "end_turn": "finished",
    "tool_use": "finished",
    "refusal": "refused",
    "model_context_window_exceeded": "full",
}


@asynccontextmanager
async def start(api: KeyedApi, request: Request) -> AsyncIterator[Dialogue]:
    # Given no key and no address, the SDK looks in its own variables and profiles.
    async with anthropic.AsyncAnthropic(
        api_key=NO_KEY if api.elsewhere and not api.key else None,
        base_url=api.server if api.address_variable in os.environ else None,
        timeout=request.timeout,
        http_client=anthropic.DefaultAsyncHttpxClient(mounts=LOOPBACK_WITHOUT_PROXY),
    ) as client:
        if not (client.api_key or client.auth_token or client.credentials):
            raise ReviewerError("unavailable", f"There is no key. {api.login}")
        if api.address_variable not in os.environ and (host := host_of(str(client.base_url))) != api.destination():
            raise ReviewerError("unavailable", f"Your profile is for {host}. Set {api.address_variable} to it too.")
        request.trace("command", f"POST {api.server}/v1/messages, model {api.model}")
        try:
            yield _Messages(client, api.model, request)
        except anthropic.APITimeoutError:
            raise TimeoutError from None
        except anthropic.APIConnectionError as error:
            raise unreachable(api.server, error, api.remedy) from None


class _Messages:
    def __init__(self, client: anthropic.AsyncAnthropic, model: str, request: Request) -> None:
        self._client, self._model, self._request = client, model, request
        shared, own = request.prompt[: request.shared_prefix], request.prompt[request.shared_prefix :]
        # The API refuses a blank block.
        blocks = [_text(shared) | _CACHED, _text(own)] if shared.strip() and own.strip() else [_text(request.prompt)]
        self._messages: list[dict[str, Any]] = [{"role": "user", "content": blocks}]

    async def next_turn(self, offer: Offer) -> Turn:
        try:
            async with self._client.messages.stream(**self._body(offer)) as stream:
                message = await _whole_message(stream)
        except anthropic.APIStatusError as error:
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
        body: dict[str, Any] = {"model": self._model, "max_tokens": _MAX_OUTPUT_TOKENS, "system": self._request.system}
        if offer.tools != "none":
            body["tools"] = _TOOLS
        if offer.tools == "closed":
            body["tool_choice"] = {"type": "none"}
        output: dict[str, object] = {}
        if offer.schema:
            output["format"] = {"type": "json_schema", "schema": self._request.schema}
        if offer.effort and self._request.effort != _OWN_EFFORT:
            output["effort"] = self._request.effort
        if output:
            body["output_config"] = output
        return body | {"messages": [*earlier, last]}


def _text(text: str) -> dict[str, Any]:
    return {"type": "text", "text": text}


async def _whole_message(stream: AsyncMessageStream) -> Message:
    """The SDK retries a request only until its stream begins. Raises Interrupted for what goes wrong after that."""
    spent, has_ended = Usage(), False
    try:
        async for event in stream:
            if event.type == "message_start":
                spent = _usage(event.message)
            elif event.type == "message_delta" and event.delta.stop_reason:
                has_ended = True
    except anthropic.APIStatusError as error:
        raise Interrupted(said_in(error.body) or error.message, spent) from None
    except (httpx2.TransportError, anthropic.APIConnectionError):
        # Only the closing event is missing from a stream that has given its stop reason.
        pass
    if not has_ended:
        raise Interrupted(_DROPPED, spent)
    return stream.current_message_snapshot


def _usage(message: Message) -> Usage:
    tokens = message.usage
    read = tokens.input_tokens + (tokens.cache_creation_input_tokens or 0) + (tokens.cache_read_input_tokens or 0)
    return Usage(0, read, tokens.output_tokens)


def _turn(message: Message) -> Turn:
    blocks = message.content
    return Turn(
        "".join(block.text for block in blocks if block.type == "text"),
        [ToolCall(block.id, block.name, json.dumps(block.input)) for block in blocks if block.type == "tool_use"],
        _usage(message),
        _ENDINGS.get(message.stop_reason, "cut_off"),
    )
