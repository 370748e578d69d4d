"""Requests to a forge's API: paging, rate limits, and a second try only where that cannot post twice."""

import itertools
import time
from collections.abc import Callable, Mapping
from email.utils import mktime_tz, parsedate_tz
from typing import TypeVar

import httpx2
import msgspec

from deepreview import __version__
from deepreview.forges.protocol import ForgeError, UnconfirmedError
from deepreview.text.encoding import to_json
from deepreview.text.strings import one_line

T = TypeVar("T")

# Gitea answers a review only when it has stored every thread in it.
TIMEOUT_SECONDS = 180.0
_CONNECT_SECONDS = 15.0
_PAUSES_AFTER_FAILURE = (0.5, 2.0)
# All waits for rate limits together. A limit that lifts later ends the posting at once.
_MAX_WAIT_SECONDS = 600
# What GitHub asks for after a secondary rate limit that names no time.
_UNSTATED_WAIT_SECONDS = 60
_MAX_PAGES = 1000
_MAX_REDIRECTS = 3


class Http:
    """The token is sent to the host of `base_url`, and to no other."""

    def __init__(self, base_url: str, token: str, say: Callable[[str], None]) -> None:
        self._client = httpx2.Client(
            base_url=base_url,
            headers={"Authorization": f"Bearer {token}", "User-Agent": f"deepreview/{__version__}"},
            timeout=httpx2.Timeout(TIMEOUT_SECONDS, connect=_CONNECT_SECONDS),
        )
        self._say = say
        self._waited = 0.0
        self.host = self._client.base_url.netloc.decode()

    def get(self, path: str, shape: type[T]) -> T:
        return self.decode(self.send("GET", path), shape)

    def get_all(self, path: str, shape: type[T]) -> list[T]:
        """Every page. The `Link` header only says that there is another: it may name some other host."""
        rows: list[T] = []
        for page in range(1, _MAX_PAGES + 1):
            response = self.send("GET", path, query={"per_page": 100, "page": page})
            rows += self.decode(response, list[shape])  # type: ignore[valid-type]
            if "next" not in response.links and not response.headers.get("x-next-page"):
                return rows
        raise ForgeError(f"{self.host} has more than {_MAX_PAGES:,} pages of {path}.")

    def decode(self, response: httpx2.Response, shape: type[T]) -> T:
        try:
            return msgspec.json.decode(response.content, type=shape)
        except (msgspec.DecodeError, UnicodeError) as error:
            raise ForgeError(f"{self.host} did not answer {response.url.path} as its API should: {error}.") from None

    def send(
        self,
        method: str,
        path: str,
        body: object = None,
        *,
        query: Mapping[str, int] | None = None,
        repeatable: bool = False,
    ) -> httpx2.Response:
        """Raises UnconfirmedError for a POST that may have arrived, unless it is `repeatable`."""
        content = None if body is None else to_json(body)
        headers = {} if body is None else {"Content-Type": "application/json"}
        request = self._client.build_request(method, path, content=content, headers=headers, params=query)
        for failures in itertools.count():
            try:
                return self._send_within_limits(request)
            except _PassingError as error:
                if error.sent and method == "POST" and not repeatable:
                    raise UnconfirmedError(str(error), error.status) from None
                if failures == len(_PAUSES_AFTER_FAILURE):
                    raise ForgeError(str(error), error.status) from None
                time.sleep(_PAUSES_AFTER_FAILURE[failures])
        raise AssertionError

    def _send_within_limits(self, request: httpx2.Request) -> httpx2.Response:
        while True:
            response = self._send_once(request)
            if response.is_success:
                return response
            said = f"{self.host} answered {response.status_code}: {_message(response)}."
            seconds = _rate_limit_wait(response)
            if seconds is None and response.is_server_error:
                raise _PassingError(said, response.status_code, sent=True)
            if seconds is None:
                raise ForgeError(said, response.status_code)
            if self._waited + seconds > _MAX_WAIT_SECONDS:
                raise ForgeError(f"{said} Its rate limit lifts in {seconds:,.0f} s, which is too long to wait.", 429)
            self._say(f"{self.host} limits the rate of requests. Waiting {seconds:.0f} s.")
            self._waited += seconds
            time.sleep(seconds)

    def _send_once(self, request: httpx2.Request) -> httpx2.Response:
        try:
            response = self._client.send(request)
            # A renamed repository answers with its new address.
            for _ in range(_MAX_REDIRECTS):
                moved = response.next_request
                if not moved or moved.method != request.method or _origin(moved) != _origin(request):
                    break
                response = self._client.send(moved)
            return response
        except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError) as error:
            raise _PassingError(f"{self.host} could not be reached: {error}.", None, sent=False) from None
        except httpx2.RequestError as error:
            cause = "it timed out" if isinstance(error, httpx2.TimeoutException) else str(error).rstrip(".")
            raise _PassingError(f"{self.host} gave no answer: {cause}.", None, sent=True) from None


class _PassingError(ForgeError):
    def __init__(self, message: str, status: int | None, *, sent: bool) -> None:
        super().__init__(message, status)
        self.sent = sent


def _origin(request: httpx2.Request) -> tuple[str, bytes]:
    return request.url.scheme, request.url.netloc


def _rate_limit_wait(response: httpx2.Response) -> float | None:
    """For how many seconds the forge wants no request. None if this refusal is no rate limit."""
    headers, status = response.headers, response.status_code
    if status in (403, 429, 503) and (asked := _seconds_in(headers.get("retry-after", ""))):
        return asked
    reset = headers.get("x-ratelimit-reset", "")
    if status in (403, 429) and headers.get("x-ratelimit-remaining") == "0" and reset.isdecimal():
        return max(int(reset) - time.time(), 0) + 1
    said = _message(response).lower()
    if status == 429 or (status == 403 and "rate limit" in said) or (status == 422 and "too quickly" in said):
        return _UNSTATED_WAIT_SECONDS
    return None


def _seconds_in(retry_after: str) -> float | None:
    """At least one, so that waits add up to their limit."""
    if retry_after.isdecimal():
        return max(int(retry_after), 1)
    date = parsedate_tz(retry_after)
    return max(mktime_tz(date) - time.time(), 1) if date else None


def _message(response: httpx2.Response) -> str:
    if response.has_redirect_location:
        return f"it has moved to {one_line(response.headers['location'], 200)}"
    try:
        said = msgspec.json.decode(response.content, type=dict[str, object])
    except (msgspec.DecodeError, UnicodeError):
        said = {}
    parts = [str(said[key]) for key in ("message", "error", "errors") if said.get(key)]
    return one_line(" ".join(parts) or response.reason_phrase, 300).rstrip(".")
