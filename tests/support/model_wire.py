"""A model's turn, and how each protocol puts it on the wire."""

import json
from dataclasses import dataclass, field
from itertools import count

_serial = count(1)


@dataclass
class Use:
    """A tool call."""

    name: str
    arguments: dict = field(default_factory=dict)
    id: str = field(default_factory=lambda: f"call_{next(_serial)}")


@dataclass
class Say:
    """`stop` is None for a finished turn, "length" for one that was cut off, "refusal", or Codex's "compaction"."""

    text: str = ""
    uses: tuple = ()
    stop: str | None = None
    # None stands for a token for every four characters of the request.
    input_tokens: int | None = None
    output_tokens: int = 20

    @classmethod
    def of(cls, reply):
        if isinstance(reply, cls):
            return reply
        parts = reply if isinstance(reply, list) else [reply]
        return cls("".join(p for p in parts if isinstance(p, str)), tuple(p for p in parts if isinstance(p, Use)))

    def tokens_read(self, request):
        return len(json.dumps(request)) // 4 if self.input_tokens is None else self.input_tokens


def _named_events(events):
    return "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)


def _messages(request, say):
    blocks = [{"type": "text", "text": say.text}] if say.text or not say.uses else []
    blocks += [{"type": "tool_use", "id": use.id, "name": use.name, "input": use.arguments} for use in say.uses]
    stop = {None: "tool_use" if say.uses else "end_turn", "length": "max_tokens"}.get(say.stop, say.stop)
    ending = {"stop_reason": stop, "stop_sequence": None}
    usage = {"input_tokens": say.tokens_read(request), "output_tokens": say.output_tokens}
    message = {"id": f"msg_{next(_serial)}", "type": "message", "role": "assistant", "model": request["model"]}
    if not request.get("stream"):
        return json.dumps({**message, **ending, "content": blocks, "usage": usage})
    opening = {**message, "content": [], "stop_reason": None, "usage": {**usage, "output_tokens": 0}}
    events = [{"type": "message_start", "message": opening}]
    for index, block in enumerate(blocks):
        if block["type"] == "text":
            empty, delta = {"text": ""}, {"type": "text_delta", "text": block["text"]}
        else:
            empty, delta = {"input": {}}, {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        events += [
            {"type": "content_block_start", "index": index, "content_block": block | empty},
            {"type": "content_block_delta", "index": index, "delta": delta},
            {"type": "content_block_stop", "index": index},
        ]
    events += [{"type": "message_delta", "delta": ending, "usage": usage}, {"type": "message_stop"}]
    return _named_events(events)


def _responses(request, say):
    part = {"type": "output_text", "text": say.text, "annotations": []}
    if say.stop == "refusal":
        part = {"type": "refusal", "refusal": say.text}
    message = {"type": "message", "id": f"msg_{next(_serial)}", "role": "assistant", "content": [part]}
    items = [message] if say.text or not say.uses else []
    if say.stop == "compaction":
        items = [{"type": "compaction", "encrypted_content": "A summary."}]
    for use in say.uses:
        if "input" in use.arguments and len(use.arguments) == 1:
            items.append({"type": "custom_tool_call", "call_id": use.id, "name": use.name, **use.arguments})
        else:
            arguments = json.dumps(use.arguments)
            items.append({"type": "function_call", "call_id": use.id, "name": use.name, "arguments": arguments})
    read = say.tokens_read(request)
    usage = {"input_tokens": read, "output_tokens": say.output_tokens, "total_tokens": read + say.output_tokens}
    response = {"id": f"resp_{next(_serial)}", "status": "completed", "output": items, "usage": usage}
    if say.stop == "length":
        response |= {"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}}
    if not request.get("stream"):
        return json.dumps(response)
    return _named_events(
        [
            {"type": "response.created", "response": {"id": response["id"]}},
            *({"type": "response.output_item.done", "output_index": n, "item": item} for n, item in enumerate(items)),
            {"type": f"response.{response['status']}", "response": response},
        ]
    )


def _chat(request, say):
    message = {"role": "assistant", "refusal" if say.stop == "refusal" else "content": say.text or None}
    for index, use in enumerate(say.uses):
        function = {"name": use.name, "arguments": json.dumps(use.arguments)}
        message.setdefault("tool_calls", []).append(
            {"index": index, "id": use.id, "type": "function", "function": function}
        )
    stop = {None: "tool_calls" if say.uses else "stop", "refusal": "stop"}.get(say.stop, say.stop)
    read = say.tokens_read(request)
    usage = {"prompt_tokens": read, "completion_tokens": say.output_tokens, "total_tokens": read + say.output_tokens}
    head = {"id": f"chat_{next(_serial)}", "created": 0, "model": request["model"]}
    if not request.get("stream"):
        choice = {"index": 0, "message": message, "finish_reason": stop}
        return json.dumps({**head, "object": "chat.completion", "choices": [choice], "usage": usage})
    head["object"] = "chat.completion.chunk"
    chunks = [
        {**head, "choices": [{"index": 0, "delta": message, "finish_reason": None}]},
        {**head, "choices": [{"index": 0, "delta": {}, "finish_reason": stop}], "usage": usage},
    ]
    return "".join(f"data: {data}\n\n" for data in [*map(json.dumps, chunks), "[DONE]"])


def _ollama(request, say):
    uses = [{"function": {"name": use.name, "arguments": use.arguments}} for use in say.uses]
    message = {"role": "assistant", "content": say.text, "tool_calls": uses or None}
    counts = {"prompt_eval_count": say.tokens_read(request), "eval_count": say.output_tokens}
    ending = {"done": True, "done_reason": say.stop or "stop"}
    return json.dumps({"model": request["model"], "message": message, **ending, **counts})


ENCODERS = {"messages": _messages, "responses": _responses, "chat": _chat, "ollama": _ollama}
