"""A model server on loopback, scripted by a function from a request to a reply.

    def script(call):
        if not call.tool_results:
            return Use("Read", {"file_path": "stats.py"})
        return answer(call, claim())

    with ModelStub(script) as stub:
        ...
    assert "def average" in stub.calls[1].tool_results[0]

A script returns a text, a `Use`, a list of those, a `Say`, a `Fail`, a `Break`, `HANG` or `DRIP`.
"""

import json
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from support.model_wire import ENCODERS, Say, Use

__all__ = ["DRIP", "HANG", "Break", "Call", "Fail", "ModelStub", "Say", "Use", "answer", "answer_object"]

PROTOCOLS = {"/v1/messages": "messages", "/v1/responses": "responses", "/v1/chat/completions": "chat"}
PROTOCOLS["/api/chat"] = "ollama"

# No byte at all, or a byte now and then, until the stub closes.
HANG, DRIP = object(), object()


@dataclass
class Fail:
    """An HTTP error. `error` adds fields, such as `code`, to the body's error object."""

    status: int
    message: str = "The stub was told to fail."
    headers: dict = field(default_factory=dict)
    error: dict = field(default_factory=dict)


@dataclass
class Break:
    """A reply that stops halfway: with an `error` event, with the connection `lost`, or with a clean end."""

    reply: object
    error: str = ""
    lost: bool = False


def _strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)


def _text_of(content):
    if isinstance(content, list):
        return "\n".join(block["text"] for block in content if "text" in block)
    return content or ""


@dataclass
class Call:
    """One request to a model. The properties read the same in every protocol."""

    protocol: str
    headers: dict
    body: dict

    @property
    def model(self):
        return self.body.get("model")

    @property
    def text(self):
        """Every string in the request."""
        return "\n".join(_strings(self.body))

    @property
    def messages(self):
        return self.body.get("messages") or self.body.get("input") or []

    def texts(self, *roles):
        found = (_text_of(message.get("content")) for message in self.messages if message.get("role") in roles)
        return [text for text in found if text]

    @property
    def system(self):
        top = _text_of(self.body.get("system") or self.body.get("instructions"))
        return "\n".join(filter(None, [top, *self.texts("system", "developer")]))

    @property
    def prompt(self):
        """All that was said as the user."""
        return "\n".join(self.texts("user"))

    @property
    def tools(self):
        """The names of the tools on offer."""
        offered = [*self.body.get("tools", []), *(tool for item in self.messages for tool in item.get("tools", []))]
        flat = [inner for tool in offered for inner in tool.get("tools", [tool])]
        return [tool.get("function", tool).get("name", tool.get("type")) for tool in flat]

    @property
    def tool_results(self):
        """What each tool call so far returned, oldest first."""
        results = []
        for message in self.messages:
            content = message.get("content")
            if message.get("role") == "tool":
                results.append(_text_of(content))
            elif message.get("type", "").endswith("_call_output"):
                results.append(_text_of(message["output"]))
            elif isinstance(content, list):
                results += [_text_of(block.get("content")) for block in content if block.get("type") == "tool_result"]
        return results


def answer_object(*findings, **fields):
    """A reviewer's answer, with every field that the strict schema asks for."""
    blank = dict.fromkeys(("path", "line", "quote", "category", "replacement"))
    blank |= {"criterion": "correctness", "detail": "", "fix": ""}
    complete = [blank | finding for finding in findings]
    return {"reviewed": True, "reason": None, "findings": complete, "criteria": [], "resolved": [], **fields}


def answer(call, *findings, **fields):
    """A reviewer's answer, in the form that the caller expects. With no findings it is also a script."""
    content = answer_object(*findings, **fields)
    return Use("StructuredOutput", content) if "StructuredOutput" in call.tools else json.dumps(content)


class ModelStub(ThreadingHTTPServer):
    """`calls` are the requests to a model, and `other_requests` the rest, as "METHOD path".

    `pages` maps a path to the JSON that is served there. The stub can also be named as a proxy: it
    forwards nothing, and notes in `strays` each other host that a program asked for.
    """

    request_queue_size = 128

    def __init__(self, script=answer, tls=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.script = script
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        self.calls, self.other_requests, self.strays = [], [], []
        self.pages = {"/v1/messages/count_tokens": {"input_tokens": 100}}
        self.closing = threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def log_message(self, *_):
        pass

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        path = urlsplit(self.path).path
        if not self.path.startswith("/"):
            self.server.strays.append(self.path)
            self.fail(Fail(403, "The stub forwards nothing."))
        elif self.command == "POST" and path in PROTOCOLS:
            call = Call(PROTOCOLS[path], {k.lower(): v for k, v in self.headers.items()}, json.loads(body))
            self.server.calls.append(call)
            self.reply(call, self.server.script(call))
        else:
            self.server.other_requests.append(f"{self.command} {path}")
            if path in self.server.pages:
                self.send(200, json.dumps(self.server.pages[path]))
            else:
                # 426 is how a server tells Codex to use HTTP in place of a WebSocket.
                self.fail(Fail(426 if "upgrade" in self.headers else 404, f"The stub has no {path}."))

    do_GET = do_HEAD = do_CONNECT = do_POST

    def reply(self, call, reply):
        if reply is HANG or reply is DRIP:
            self.stall(call, dripping=reply is DRIP)
        elif isinstance(reply, Fail):
            self.fail(reply, plain=call.protocol == "ollama")
        elif isinstance(reply, Break):
            self.break_off(call, reply)
        else:
            self.send(200, ENCODERS[call.protocol](call.body, Say.of(reply)), _content_type(call))

    def break_off(self, call, broken):
        whole = ENCODERS[call.protocol](call.body, Say.of(broken.reply))
        half = whole.partition("event: content_block_stop")[0] if call.body.get("stream") else whole[: len(whole) // 2]
        if broken.error:
            event = json.dumps({"type": "error", "error": {"type": "overloaded_error", "message": broken.error}})
            half = f"{half}event: error\ndata: {event}\n\n" if call.body.get("stream") else event
        self.close_connection = True
        self.send(200, half, _content_type(call), {"content-length": len(whole)} if broken.lost else {})

    def stall(self, call, dripping):
        self.close_connection = True
        if dripping:
            self.send_response(200)
            self.send_header("content-type", _content_type(call))
            self.end_headers()
        while not self.server.closing.wait(0.1):
            self.wfile.write(b" " * dripping)

    def fail(self, failure, plain=False):
        kinds = {401: "authentication_error", 404: "not_found_error", 429: "rate_limit_error", 500: "api_error"}
        error = {"type": kinds.get(failure.status, "invalid_request_error"), "message": failure.message}
        body = {"error": failure.message} if plain else {"type": "error", "error": error | failure.error}
        self.send(failure.status, json.dumps(body), headers=failure.headers)

    def send(self, status, text, content_type="application/json", headers=None):
        data = text.encode()
        self.send_response(status)
        for name, value in {"content-type": content_type, "content-length": len(data), **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(data)


def _content_type(call):
    return "text/event-stream" if call.body.get("stream") and call.protocol != "ollama" else "application/json"
