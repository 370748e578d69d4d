"""Our types as JSON, and as digests."""

import json
from hashlib import sha256

import msgspec


def to_json(value: object, indent: int | None = None) -> str:
    # The standard encoder, since a file name that is not UTF-8 holds surrogates, which msgspec refuses.
    return json.dumps(value, default=msgspec.to_builtins, indent=indent)


def digest(*parts: object) -> str:
    return sha256(to_json(parts).encode()).hexdigest()
