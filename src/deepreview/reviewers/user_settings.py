"""Reads a program's own settings file, which says where its user wants prompts to go."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import msgspec

from deepreview.reviewers.failures import quoted
from deepreview.reviewers.protocol import ReviewerError

T = TypeVar("T")

# The destination of a reviewer that will not be performed.
NOWHERE = "nowhere"


def settings_folder(variable: str, default: str) -> Path:
    return Path(os.path.abspath(os.path.expanduser(os.environ.get(variable) or default)))


def read_settings(path: Path, shape: type[T], parse: Callable[[str], object] = msgspec.json.decode) -> T:
    """A missing or empty file sets nothing. One that cannot be read may name another server, so it is an error."""
    try:
        text = path.read_text("utf-8-sig")
        return msgspec.convert(parse(text) if text.strip() else {}, shape)
    except (FileNotFoundError, NotADirectoryError):
        return msgspec.convert({}, shape)
    except (OSError, ValueError, RecursionError, msgspec.DecodeError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        message = f"{path} may say where prompts go, and it cannot be read: {quoted(str(cause))}"
        raise ReviewerError("unavailable", message) from None
