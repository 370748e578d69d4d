"""Requests to an Ollama server. Like the SDKs' own, they trust the system's certificate store."""

import re
import time
from typing import Any

import httpx2

from deepreview.reviewers.address import LOOPBACK_WITHOUT_PROXY
from deepreview.reviewers.dialogue import RETRY_PAUSES, Interrupted, Rejected
from deepreview.reviewers.failures import said_in, unreachable

_QUESTION_SECONDS = 10
_BROKEN_CONNECTION = (httpx2.ReadError, httpx2.WriteError, httpx2.RemoteProtocolError)
_NO_CONNECTION = (httpx2.HTTPError, httpx2.InvalidURL, ValueError, ImportError)


class OllamaServer:
    """`host` is written as in OLLAMA_HOST. `remedy` is for a server that cannot be reached."""

    def __init__(self, host: str, key: str, remedy: str) -> None:
        self.url = _as_url(host)
        self._remedy = remedy
        headers = {"authorization": f"Bearer {key}"} if key else {}
        self._options: dict[str, Any] = {"headers": headers, "mounts": LOOPBACK_WITHOUT_PROXY, "follow_redirects": True}

    def question(self, method: str, path: str, body: object = None) -> httpx2.Response:
        """A request that calls no model. Raises ReviewerError if the server cannot be reached."""
        pauses = list(RETRY_PAUSES)
        while True:
            try:
                with httpx2.Client(**self._options, timeout=_QUESTION_SECONDS) as client:
                    reply = client.request(method, self.url + path, json=body)
                if not pauses or reply.status_code not in (429, 502, 503):
                    return reply
            except _NO_CONNECTION as error:
                if not pauses or not isinstance(error, _BROKEN_CONNECTION):
                    raise unreachable(self.url, error, self._remedy) from None
            time.sleep(pauses.pop(0))

    async def chat(self, body: object) -> str:
        """The reply's JSON. Raises Interrupted for a failure that may pass, else Rejected or ReviewerError."""
        try:
            # The caller limits the time: a local model may take minutes to its first byte.
            async with httpx2.AsyncClient(**self._options, timeout=None) as client:
                reply = await client.post(f"{self.url}/api/chat", json=body)
        except _BROKEN_CONNECTION:
            raise Interrupted("The connection was lost before the answer's end.") from None
        except _NO_CONNECTION as error:
            raise unreachable(self.url, error, self._remedy) from None
        if reply.status_code in (408, 429) or reply.is_server_error:
            asked = re.fullmatch(r"\d+(\.\d+)?", reply.headers.get("retry-after", ""))
            raise Interrupted(error_in(reply), status=reply.status_code, pause=float(asked[0]) if asked else 0)
        if not reply.is_success:
            raise Rejected(reply.status_code, error_in(reply))
        return reply.text


def error_in(reply: httpx2.Response) -> str:
    try:
        return said_in(reply.json())
    except ValueError:
        return reply.text


def _as_url(host: str) -> str:
    """As Ollama reads it: with no scheme, the server is plain HTTP, on this machine and port 11434 unless named."""
    if "://" in host:
        return host
    server, slash, path = host.partition("/")
    if re.fullmatch(r"[0-9a-fA-F]*(:[0-9a-fA-F]*){2,}", server):
        server = f"[{server}]"
    if not server or server.startswith(":"):
        server = f"127.0.0.1{server}"
    if not re.search(r":\d+$", server):
        server += ":11434"
    return f"http://{server}{slash}{path}"
