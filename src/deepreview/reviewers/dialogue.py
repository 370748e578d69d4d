"""One review over a model's API: the turns, the tools between them, and the limits on both."""

import asyncio
import re
from collections.abc import Callable, Sequence
from contextlib import AbstractAsyncContextManager
from typing import Literal, NamedTuple, Protocol

from msgspec import Struct
from msgspec.structs import replace

from deepreview.model.answers import Usage
from deepreview.reviewers.failures import cut_off, quoted, refused, server_failure, timed_out
from deepreview.reviewers.project_tools import use_tool
from deepreview.reviewers.protocol import CHARACTERS_PER_TOKEN, Reply, Request, ReviewerError

MAX_TURNS = 12
MAX_TOOL_CHARACTERS = 150_000
# With less room than this, a tool can say nothing of use.
_LEAST_TOOL_CHARACTERS = 1000
_MAX_TOOL_CALLS_A_TURN = 16
_ANSWER_NOW = "Use no more tools. Give your answer now, in the answer format."
# As the SDKs do for a request that fails before its reply begins.
RETRY_PAUSES = (0.5, 1.0)
_ABOUT_EFFORT = re.compile(r"effort|\breasoning\b", re.IGNORECASE)
_ABOUT_CACHE = re.compile("prompt_cache|breakpoint", re.IGNORECASE)
_ABOUT_TOOLS = re.compile("tool|function|grammar", re.IGNORECASE)
_ABOUT_SCHEMA = re.compile("schema|response_format|output_config|structured|output format", re.IGNORECASE)


# Why the model stopped. "full" means that the context had no room for the rest.
Ending = Literal["finished", "cut_off", "full", "refused"]


class ToolCall(NamedTuple):
    id: str
    name: str
    arguments: str


class Turn(Struct, frozen=True):
    text: str
    calls: Sequence[ToolCall]
    usage: Usage
    ending: Ending


class Offer(Struct, frozen=True):
    """What a turn may use. "closed" tools are still described, since earlier turns name them."""

    tools: Literal["open", "closed", "none"]
    schema: bool = True
    effort: bool = True
    cache_breakpoint: bool = True


class Rejected(Exception):
    """The server's answer to a request was an error."""

    def __init__(self, status: int | None, said: str) -> None:
        super().__init__(said)
        self.status = status


class Interrupted(Rejected):
    """A failure that may pass, and that no SDK has retried. `pause` is the wait that the server asked for."""

    def __init__(self, said: str, usage: Usage | None = None, status: int | None = None, pause: float = 0) -> None:
        super().__init__(status, said)
        self.usage = usage or Usage()
        self.pause = pause


class Dialogue(Protocol):
    """The messages so far, in one API's form. It starts with the request's system prompt and prompt."""

    async def next_turn(self, offer: Offer) -> Turn:
        """Send the messages and add the model's. Raises ReviewerError, or Rejected with nothing added."""

    def add(self, results: Sequence[tuple[ToolCall, str]], remark: str) -> None:
        """Add the tools' results, and a remark of the user's if there is one."""


def said_by_user(remark: str) -> list[dict[str, str]]:
    return [{"role": "user", "content": remark}] if remark else []


class Api(Struct, frozen=True, kw_only=True):
    start: Callable[[Request], AbstractAsyncContextManager[Dialogue]]
    login: str
    # The most characters for the prompt and the tools' results together.
    window: int | None = None
    has_tools: bool = True
    # Where a schema makes tool calls impossible, it is held back until the tools are closed.
    schema_with_tools: bool = True


def review_over(api: Api, request: Request) -> Reply:
    """The SDKs' own time limits are for one read, so the whole call runs as a task that can be cancelled."""
    request = replace(request, prompt=_sendable(request.prompt))
    review = _Review(api, request)
    try:
        return Reply(asyncio.run(asyncio.wait_for(review.answer(), request.timeout)), review.usage)
    except TimeoutError:
        raise timed_out(request, review.usage) from None
    except Rejected as error:
        request.trace("output", f"{error.status} {error}" if error.status else str(error))
        raise server_failure(error.status, str(error), api.login, review.usage) from None
    except ReviewerError as error:
        raise ReviewerError(error.kind, str(error), review.usage + error.usage) from None
    except Exception as error:
        # The SDKs trust a server to speak their protocol, and fail in any way at all when it does not.
        said = quoted(f"{type(error).__name__}: {error}")
        raise ReviewerError("failed", f"The server's reply could not be used: {said}", review.usage) from None


def _sendable(text: str) -> str:
    """A file name that is not UTF-8 holds surrogates, which JSON over HTTP cannot."""
    return text.encode(errors="replace").decode()


class _Review:
    def __init__(self, api: Api, request: Request) -> None:
        self.api, self.request = api, request
        self.usage = Usage()
        self.room = MAX_TOOL_CHARACTERS
        if api.window is not None:
            self.room = min(self.room, api.window - len(request.prompt))
        tools = api.has_tools and self._can_go_on(len(request.prompt) // CHARACTERS_PER_TOKEN)
        self.offer = Offer("open", api.schema_with_tools) if tools else Offer("none")

    async def answer(self) -> str:
        async with self.api.start(self.request) as dialogue:
            turn = await self._first_turn(dialogue)
            for number in range(2, MAX_TURNS + 1):
                if self.offer.tools != "open" or not (turn.calls or self._needs_schema(turn)):
                    break
                results = await self._use_tools(turn.calls)
                if not results or number == MAX_TURNS or not self._can_go_on(turn.usage.tokens):
                    self.offer = self._with_tools("closed")
                dialogue.add(results, _ANSWER_NOW if self.offer.tools == "closed" else "")
                turn = await self._turn(dialogue)
        if turn.calls:
            raise ReviewerError("failed", "The model kept calling tools, and gave no answer.")
        return turn.text

    async def _first_turn(self, dialogue: Dialogue) -> Turn:
        """A model or server that says it lacks something that was offered is asked again without it."""
        while True:
            try:
                return await self._turn(dialogue)
            except Rejected as error:
                said = str(error)
                if error.status in (401, 403, 429) or server_failure(error.status, said, "").kind == "overflow":
                    raise
                if (plainer := self._offer_without(said)) is None:
                    raise
                self.offer = plainer

    def _offer_without(self, complaint: str) -> Offer | None:
        offer = self.offer
        if offer.cache_breakpoint and _ABOUT_CACHE.search(complaint):
            return replace(offer, cache_breakpoint=False)
        if offer.effort and _ABOUT_EFFORT.search(complaint):
            return replace(offer, effort=False)
        if offer.tools == "open" and _ABOUT_TOOLS.search(complaint):
            return self._with_tools("none")
        if offer.schema and _ABOUT_SCHEMA.search(complaint):
            return replace(offer, schema=False)
        return None

    def _with_tools(self, tools: Literal["closed", "none"]) -> Offer:
        return replace(self.offer, tools=tools, schema=self.offer.schema or not self.api.schema_with_tools)

    async def _turn(self, dialogue: Dialogue) -> Turn:
        turn = await self._send_with_retries(dialogue)
        self.usage += turn.usage
        if turn.ending == "refused":
            raise refused(turn.text)
        if turn.ending == "cut_off":
            raise cut_off()
        if turn.ending == "full":
            raise ReviewerError("overflow", "The prompt left the model no room for its answer.")
        return turn

    async def _send_with_retries(self, dialogue: Dialogue) -> Turn:
        pauses = list(RETRY_PAUSES)
        while True:
            left = self.request.tokens_left
            if left is not None and self.usage.tokens >= max(left, 1):
                raise ReviewerError("failed", "It reached --max-tokens before it had an answer.")
            try:
                return await dialogue.next_turn(self.offer)
            except Interrupted as error:
                self.usage += error.usage
                if not pauses or server_failure(error.status, str(error), "").kind != "failed":
                    raise
                self.request.trace("output", f"{error} Trying again.")
                await asyncio.sleep(max(pauses.pop(0), error.pause))

    async def _use_tools(self, calls: Sequence[ToolCall]) -> list[tuple[ToolCall, str]]:
        results: list[tuple[ToolCall, str]] = []
        for call in calls:
            if len(results) >= _MAX_TOOL_CALLS_A_TURN or self.room <= 0:
                result = "Error: there is no room for this result."
            else:
                result = _sendable(use_tool(self.request.tree, call.name, call.arguments, self.room))
            self.room -= len(result)
            results.append((call, result))
            # A search blocks, so this is where the deadline gets its say.
            await asyncio.sleep(0)
        return results

    def _can_go_on(self, tokens_a_turn: int) -> bool:
        """Whether there is room for a turn with tools, and for the answer after it."""
        left = self.request.tokens_left
        return self.room >= _LEAST_TOOL_CHARACTERS and (left is None or self.usage.tokens + 2 * tokens_a_turn < left)

    def _needs_schema(self, turn: Turn) -> bool:
        if self.api.schema_with_tools:
            return False
        try:
            self.request.parse(turn.text)
        except ReviewerError as error:
            return error.kind == "unreadable"
        return False
