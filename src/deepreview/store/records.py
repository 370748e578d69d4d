"""Small versioned JSON files. One that is damaged, or of another version, reads as absent."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import msgspec

from deepreview.system.disk import write_atomically
from deepreview.text.encoding import digest, to_json

T = TypeVar("T")

FORMAT_VERSION = 1


def read_record(path: Path | str, shape: type[T]) -> T | None:
    try:
        with open(path, "rb") as file:
            record = json.load(file)
        # The checksum covers the file's name, so a record cannot be mistaken for another's.
        if record["version"] != FORMAT_VERSION or record["checksum"] != digest(os.path.basename(path), record["value"]):
            return None
        value = msgspec.convert(record["value"], shape)
    except (OSError, ValueError, LookupError, TypeError, RecursionError):
        return None
    # Pruning goes by age, which is the time since a record was last used.
    with suppress(OSError):
        os.utime(path)
    return value


def write_record(path: Path, value: object) -> None:
    plain = msgspec.to_builtins(value)
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, to_json({"version": FORMAT_VERSION, "checksum": digest(path.name, plain), "value": plain}))


def remove_record(path: Path) -> None:
    with suppress(FileNotFoundError, NotADirectoryError):
        path.unlink()
