"""Our types as JSON, and as digests."""

import json
from contextlib import suppress
from hashlib import sha256

import msgspec


def to_json(value: object, indent: int | None = None) -> str:
    # The standard encoder, since a file name that is not UTF-8 holds surrogates, which msgspec refuses.
    return json.dumps(value, default=msgspec.to_builtins, indent=indent)


def to_compact_json(value: object) -> str:
    """The same JSON, several times faster where nothing in it needs escaping to be ASCII."""
    with suppress(UnicodeError):
        return msgspec.json.encode(value).decode("ascii")
    return to_json(value)


def digest(*parts: object) -> str:
    return sha256(to_json(parts).encode()).hexdigest()
