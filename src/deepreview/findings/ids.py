"""The ids of findings. Users have stored them, so how they are made never changes."""

from collections.abc import Container
from itertools import count

from deepreview.model.answers import Claim
from deepreview.text.encoding import digest
from deepreview.text.strings import squeeze


def own_id(rule: str, claim: Claim) -> str:
    """It holds no line number, so it survives edits elsewhere in the file."""
    return digest(rule, claim.path, squeeze(claim.quote or ""), squeeze(claim.title).lower())[:10]


def unused_id(wanted: str, taken: Container[str]) -> str:
    """The same words may be said of two copies of some code."""
    others = (digest(wanted, copy)[:10] for copy in count(2))
    return next(other for other in others if other not in taken) if wanted in taken else wanted


def reviewer_digest(key: str) -> str:
    """A reviewer's key may hold a command line or an address, and events are posted in pull requests."""
    return digest(key)[:16]
