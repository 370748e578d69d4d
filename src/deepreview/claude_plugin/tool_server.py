"""The plugin's tools, as an MCP server on standard input and output. Each call is one run of the engine."""

import json
import subprocess
import sys
import threading
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from deepreview import __version__
from deepreview.claude_plugin.memory import Caller, take_caller
from deepreview.text.encoding import to_json
from deepreview.text.strings import decode

_PROTOCOL_VERSION = "2025-06-18"
_METHOD_NOT_FOUND, _PARSE_ERROR = -32601, -32700
_EXIT_WRONG_CALL = 2
_INSTRUCTIONS = (
    "Independent code reviews, and the project's step-by-step workflows (.deepwork/jobs). "
    "Where a message names a deepwork_* or deepreview_* tool, it means this server's."
)


class _Request(Struct):
    method: str
    id: int | str | None = None
    params: dict[str, Any] = {}


class ToolServer:
    def __init__(self, definitions: Path) -> None:
        tools = json.loads(definitions.read_bytes())
        self._tools = {name: tool for name, tool in tools.items() if not tool.get("only_in_pi")}
        self._running: dict[object, subprocess.Popen[bytes]] = {}
        self._writing = threading.Lock()

    def serve(self) -> None:
        """Until Claude Code closes our input."""
        try:
            for line in sys.stdin.buffer:
                try:
                    self._handle(msgspec.convert(json.loads(line), _Request))
                except ValueError as error:
                    self._send(None, error={"code": _PARSE_ERROR, "message": str(error)})
        finally:
            for child in list(self._running.values()):
                child.terminate()

    def _handle(self, request: _Request) -> None:
        match request.method:
            case "initialize":
                server = {"serverInfo": {"name": "deepreview", "version": __version__}, "instructions": _INSTRUCTIONS}
                self._send(
                    request.id, result={"protocolVersion": _PROTOCOL_VERSION, "capabilities": {"tools": {}}, **server}
                )
            case "ping":
                self._send(request.id, result={})
            case "tools/list":
                self._send(request.id, result={"tools": [_listed(name, tool) for name, tool in self._tools.items()]})
            case "tools/call":
                self._start(request)
            case "notifications/cancelled":
                if child := self._running.pop(request.params.get("requestId"), None):
                    child.terminate()
            case _ if request.id is not None:
                self._send(request.id, error={"code": _METHOD_NOT_FOUND, "message": f"No method {request.method}."})

    def _start(self, request: _Request) -> None:
        try:
            name, arguments = request.params.get("name", ""), dict(request.params.get("arguments") or {})
            caller = take_caller(request.params.get("_meta", {}).get("claudecode/toolUseId", ""))
            words, given = self._engine_call(name, arguments, caller)
            pipe = subprocess.PIPE
            child = subprocess.Popen([sys.argv[0], *words], cwd=caller.cwd, stdin=pipe, stdout=pipe, stderr=pipe)
        except (ValueError, OSError) as error:
            self._answer(request.id, str(error), failed=True)
            return
        self._running[request.id] = child
        threading.Thread(target=self._finish, args=(request.id, child, given), daemon=True).start()

    def _engine_call(self, name: str, arguments: dict[str, Any], caller: Caller) -> tuple[list[str], str]:
        """The engine's arguments and its standard input. Raises ValueError."""
        if name not in self._tools:
            raise ValueError(f"There is no tool {name}.")
        if name == "deepreview_review":
            words = msgspec.convert(arguments.get("arguments", []), list[str])
            return ["hook", "review", *([] if caller.is_user else ["--by-agent"]), *words], ""
        if self._tools[name].get("per_conversation"):
            arguments |= {"session_id": caller.session_id, "agent_id": caller.agent_id}
        return ["tool", name], to_json(arguments)

    def _finish(self, request_id: object, child: subprocess.Popen[bytes], given: str) -> None:
        stdout, stderr = child.communicate(given.encode())
        # A call that was cancelled gets no answer.
        if self._running.pop(request_id, None):
            failed = child.returncode == _EXIT_WRONG_CALL or not stdout
            self._answer(request_id, decode(stdout or stderr).strip(), failed=failed)

    def _answer(self, request_id: object, text: str, *, failed: bool) -> None:
        self._send(request_id, result={"content": [{"type": "text", "text": text}], "isError": failed})

    def _send(self, request_id: object, **fields: object) -> None:
        with self._writing:
            print(to_json({"jsonrpc": "2.0", "id": request_id, **fields}), flush=True)


def _listed(name: str, tool: dict[str, Any]) -> dict[str, object]:
    title = {"title": tool["label"]}
    return {
        "name": name,
        **title,
        "annotations": title,
        "description": tool["description"],
        "inputSchema": tool["parameters"],
    }
