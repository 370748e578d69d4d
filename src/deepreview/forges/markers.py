"""The hidden lines of our comments: the first says what the comment is, and the last holds what it remembers."""

import base64
import json
import re
import zlib
from typing import NamedTuple

import msgspec

from deepreview.forges.records import Stored
from deepreview.problems import UsageError
from deepreview.text.encoding import to_json

_VERSION = 1
# Only at the very start: all workflows of a repository share one account, and another may echo what anyone wrote.
_TAG = re.compile(r"<!-- deepreview (summary|thread|reply|review)(?: ([\w-]+))? -->")
_PAYLOAD = re.compile(r"(?m)^<!-- deepreview v([0-9]{1,4}) ([A-Za-z0-9+/=]*) -->")
_MAX_UNPACKED_BYTES = 50_000_000


class Tag(NamedTuple):
    """`detail` is a thread's finding, or the state that a reply announced."""

    kind: str
    detail: str = ""


def marked(tag: Tag, text: str, stored: Stored | None = None) -> str:
    first_line = f"<!-- deepreview {' '.join(tag).strip()} -->"
    if stored is None:
        return f"{first_line}\n{text}"
    packed = base64.b64encode(zlib.compress(to_json(stored).encode())).decode()
    return f"{first_line}\n{text}\n\n<!-- deepreview v{_VERSION} {packed} -->"


def size(text: str) -> int:
    return len(text.encode(errors="replace"))


def tag_of(body: str) -> Tag | None:
    found = _TAG.match(body)
    return Tag(found[1], found[2] or "") if found else None


def is_ours(body: str) -> bool:
    return tag_of(body) is not None


def stored_in(body: str) -> Stored | None:
    """None if it is missing or damaged."""
    # Quoted code may hold such a line, but ours comes after it.
    payloads = _PAYLOAD.findall(body)
    if not payloads:
        return None
    version, packed = payloads[-1]
    if int(version) > _VERSION:
        raise UsageError("A newer deepreview has posted in this pull request. Upgrade, so that no finding is lost.")
    try:
        unpacked = zlib.decompressobj().decompress(base64.b64decode(packed), _MAX_UNPACKED_BYTES)
        return msgspec.convert(json.loads(unpacked), Stored)
    except (ValueError, zlib.error, msgspec.ValidationError, RecursionError):
        return None
