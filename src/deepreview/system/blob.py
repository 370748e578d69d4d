"""The content of one file at one revision."""

from hashlib import sha256
from typing import IO, Literal

from msgspec import Struct

from deepreview.text.strings import decode

MAX_FILE_BYTES = 20_000_000
MAX_FILE_LINES = 500_000
MAX_HASHED_BYTES = 200_000_000
_MAX_KEPT_BINARY_BYTES = 2_100_000
_SNIFFED_BYTES = 8000

Kind = Literal["text", "binary", "oversized", "symlink", "submodule", "unreadable"]


class Blob(Struct, frozen=True):
    """`data` is a symlink's target, and is empty for what is too large to hold."""

    kind: Kind
    digest: str
    size: int = 0
    data: bytes = b""
    executable: bool = False

    @property
    def text(self) -> str:
        return decode(self.data)


def link_blob(target: bytes) -> Blob:
    return Blob("symlink", "link:" + sha256(target).hexdigest(), len(target), target)


def unhashed_blob(stream: IO[bytes], size: int, stamp: int) -> Blob:
    """For a file that would take too long to read. Nobody is shown it, and `stamp` tells one version from the next."""
    return Blob("binary" if 0 in stream.read(_SNIFFED_BYTES) else "oversized", f"{size}@{stamp}", size)


def read_blob(stream: IO[bytes], size: int, executable: bool = False) -> Blob:
    """Read exactly `size` bytes, in bounded memory."""
    data = stream.read(size if size <= MAX_FILE_BYTES else _SNIFFED_BYTES)
    hashed, left = sha256(data), size - len(data)
    while left > 0 and (chunk := stream.read(min(left, 1 << 20))):
        hashed.update(chunk)
        left -= len(chunk)
    if data.find(0, 0, _SNIFFED_BYTES) >= 0:
        return Blob("binary", hashed.hexdigest(), size, data if size <= _MAX_KEPT_BINARY_BYTES else b"", executable)
    if size > MAX_FILE_BYTES or (size > MAX_FILE_LINES and data.count(b"\n") > MAX_FILE_LINES):
        return Blob("oversized", hashed.hexdigest(), size, b"", executable)
    return Blob("text", hashed.hexdigest(), size, data, executable)
