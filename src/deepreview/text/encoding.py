"""Our types as JSON, and as digests."""

import json
import re
from contextlib import suppress
from hashlib import sha256

import msgspec

from deepreview.text.strings import LOG_COMMAND_START


def to_json(value: object, indent: int | None = None) -> str:
    """JSON that is safe to print in a CI log, and decodes to the same text."""
    return _without_log_commands(_encode(value, indent))


def to_compact_json(value: object) -> str:
    """The same JSON, several times faster where nothing in it needs escaping to be ASCII."""
    with suppress(UnicodeError):
        return _without_log_commands(msgspec.json.encode(value).decode("ascii"))
    return to_json(value)


def digest(*parts: object) -> str:
    return sha256(_encode(parts).encode()).hexdigest()


def _encode(value: object, indent: int | None = None) -> str:
    # The standard encoder, since a file name that is not UTF-8 holds surrogates, which msgspec refuses.
    return json.dumps(value, default=msgspec.to_builtins, indent=indent)


def _without_log_commands(encoded: str) -> str:
    """A command can only be inside a string, where any character may be written as its escape."""
    if "##" not in encoded and "section_" not in encoded:
        return encoded
    return re.sub(LOG_COMMAND_START, lambda start: f"{start[0][:-1]}\\u{ord(start[0][-1]):04x}", encoded)
