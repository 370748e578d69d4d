"""The content of one file at one revision."""

import os
import stat
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from hashlib import sha256
from typing import IO, Literal

from msgspec import Struct

MAX_FILE_BYTES = 20_000_000
MAX_FILE_LINES = 500_000
_MAX_HASHED_BYTES = 200_000_000
_MAX_KEPT_BINARY_BYTES = 2_100_000
_SNIFFED_BYTES = 8000
# Text may hold a few control characters, as in a string of its code.
_MAX_SHARE_OF_CONTROLS = 0.1
_CONTROLS = bytes(code for code in (*range(32), 127) if code not in b"\t\n\f\r")
_ESCAPES = {code: f"\\x{code:02x}" for code in _CONTROLS}

Kind = Literal["text", "binary", "oversized", "symlink", "submodule", "unreadable"]


class Blob(Struct, frozen=True):
    """`data` is a symlink's target, and is empty for what is too large to hold."""

    kind: Kind
    digest: str
    size: int = 0
    data: bytes = b""
    executable: bool = False
    # Git stores the file encrypted, so `data` must reach no reviewer.
    encrypted: bool = False

    @property
    def text(self) -> str:
        """Each byte that is not text is an escape such as `\\xf6`, so that an edit of it can be seen."""
        text = self.data.decode(_encoding(self.data), "backslashreplace").removeprefix("\ufeff")
        return text.translate(_ESCAPES) if _count_controls(self.data) else text


def _encoding(data: bytes) -> str:
    # With no NUL after it, the mark is two stray bytes before a script that a shell would still run.
    return "utf-16" if data.startswith((BOM_UTF16_LE, BOM_UTF16_BE)) and 0 in data else "utf-8"


def _count_controls(data: bytes) -> int:
    return len(data) - len(data.translate(None, _CONTROLS))


def _is_binary(data: bytes) -> bool:
    """It has a NUL near its start, as git asks, and does not read as text either."""
    if data.find(0, 0, _SNIFFED_BYTES) < 0:
        return False
    encoding = _encoding(data)
    # The cut may have split the last character.
    text = data[:_SNIFFED_BYTES].decode(encoding, "replace").removesuffix("\ufffd")
    has_lines = "\n" in text or encoding == "utf-16"
    return "\ufffd" in text or not has_lines or _count_controls(text.encode()) > _MAX_SHARE_OF_CONTROLS * len(text)


def link_blob(target: bytes) -> Blob:
    return Blob("symlink", "link:" + sha256(target).hexdigest(), len(target), target)


def _unhashed_blob(stream: IO[bytes], size: int, stamp: int) -> Blob:
    """For a file that would take too long to read. Nobody is shown it, and `stamp` tells one version from the next."""
    return Blob("binary" if _is_binary(stream.read(_SNIFFED_BYTES)) else "oversized", f"{size}@{stamp}", size)


def read_blob(stream: IO[bytes], size: int, executable: bool = False) -> Blob:
    """Read exactly `size` bytes, in bounded memory."""
    data = stream.read(size if size <= MAX_FILE_BYTES else _SNIFFED_BYTES)
    hashed, left = sha256(data), size - len(data)
    while left > 0 and (chunk := stream.read(min(left, 1 << 20))):
        hashed.update(chunk)
        left -= len(chunk)
    if _is_binary(data):
        return Blob("binary", hashed.hexdigest(), size, data if size <= _MAX_KEPT_BINARY_BYTES else b"", executable)
    if size > MAX_FILE_BYTES or (size > MAX_FILE_LINES and data.count(b"\n") > MAX_FILE_LINES):
        return Blob("oversized", hashed.hexdigest(), size, b"", executable)
    return Blob("text", hashed.hexdigest(), size, data, executable)


def read_from_disk(path: str) -> Blob | None:
    try:
        status = os.lstat(path)
        if stat.S_ISLNK(status.st_mode):
            return link_blob(os.fsencode(os.readlink(path)))
        if not stat.S_ISREG(status.st_mode):
            return None
        with open(path, "rb", buffering=0) as file:
            if status.st_size > _MAX_HASHED_BYTES:
                return _unhashed_blob(file, status.st_size, status.st_mtime_ns)
            return read_blob(file, status.st_size, executable=bool(status.st_mode & stat.S_IXUSR))
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        return Blob("unreadable", f"unreadable:{error.errno}")
