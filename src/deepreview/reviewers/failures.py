"""Sorts what a model's server or program said went wrong into the kinds that the panel acts on."""

import re

from deepreview.model.answers import Usage
from deepreview.reviewers.protocol import Request, ReviewerError
from deepreview.text.secrets import without_credentials
from deepreview.text.strings import one_line

# No two servers share a code for this, but nearly all name the context or call the input too long.
_OVERFLOW = re.compile(
    r"context[ _](length|window|size)|(prompt|input|request)[ _](is )?too[ _](long|large)"
    r"|maximum (prompt |input |model )?length|input token count.*exceeds",
    re.IGNORECASE,
)
_OUT_OF_CREDIT = re.compile("insufficient_quota|current quota|credit balance|usage limit", re.IGNORECASE)


def quoted(said: str) -> str:
    """Another's words, fit to end one of our sentences."""
    return one_line(without_credentials(said), 300).rstrip(".") + "."


def server_failure(status: int | None, said: str, login: str, usage: Usage | None = None) -> ReviewerError:
    """`status` is the HTTP status, where it is known. `login` says how to mend a refused login."""
    words = quoted(said if status is None or str(status) in said else f"{status} {said}")
    if status == 401:
        return ReviewerError("unavailable", f"The login was refused: {words} {login}", usage)
    if status == 413 or (status != 429 and _OVERFLOW.search(said)):
        return ReviewerError("overflow", f"The prompt does not fit the model: {words}", usage)
    if status == 404:
        return ReviewerError("unavailable", f"The model was not found: {words} Check its name and address.", usage)
    if status in (402, 403) or _OUT_OF_CREDIT.search(said):
        return ReviewerError("unavailable", f"The account may not use the model: {words}", usage)
    return ReviewerError("failed", f"The model call failed: {words}", usage)


def timed_out(request: Request, usage: Usage | None = None) -> ReviewerError:
    return ReviewerError("failed", f"It timed out after {request.timeout:g} s. Allow it longer with --timeout.", usage)


def cut_off(usage: Usage | None = None) -> ReviewerError:
    return ReviewerError("unreadable", "The answer was cut off before its end.", usage)


def refused(said: str, usage: Usage | None = None) -> ReviewerError:
    reason = f": {quoted(said)}" if said.strip() else "."
    return ReviewerError("failed", f"The model refused to review{reason}", usage)


def unreachable(server: str, error: BaseException, remedy: str) -> ReviewerError:
    """A connection that broke midway may work for the next task. One that was never made will not."""
    cause = type(error.__cause__ or error).__name__
    if cause.startswith(("Read", "Write", "RemoteProtocol")):
        return ReviewerError("failed", f"The connection was lost: {quoted(server)}")
    if "certificate" in str(error.__cause__ or error).lower():
        remedy = "Its certificate is not trusted. Add its issuer to the system's store, or set SSL_CERT_FILE."
    return ReviewerError("unavailable", f"Could not reach {quoted(server)} {remedy}")


def said_in(body: object) -> str:
    """The message in an error's JSON body, however the server nests it."""
    if isinstance(body, dict):
        return said_in(body.get("error") or body.get("message") or body.get("detail"))
    return str(body or "")
