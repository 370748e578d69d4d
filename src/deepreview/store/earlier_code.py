"""The code that reviewers were shown, so that the next round can tell what was edited since, and show only that."""

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from io import BytesIO
from pathlib import Path

from deepreview.findings.today import digest_of
from deepreview.model.change import FileChange
from deepreview.store.records import read_record, write_record
from deepreview.system.blob import Blob, read_blob
from deepreview.system.disk import write_atomically

_MAX_KEPT_BYTES = 500_000
_MAX_KEPT_FILES = 2000


class EarlierCode:
    """All of it may be missing: a round then shows more, and decides the same."""

    def __init__(self, cache_folder: Path) -> None:
        self._states, self._versions = cache_folder / "states", cache_folder / "versions"
        self._read: dict[str, dict[str, str] | None] = {}

    def state(self, fingerprint: str) -> Mapping[str, str] | None:
        if fingerprint not in self._read:
            is_a_name = fingerprint.isalnum()
            self._read[fingerprint] = read_record(self._states / fingerprint, dict[str, str]) if is_a_name else None
        return self._read[fingerprint]

    def blob(self, digest: str) -> Blob | None:
        try:
            data = (self._versions / digest).read_bytes() if digest.isalnum() else b""
        except OSError:
            return None
        blob = read_blob(BytesIO(data), len(data))
        return blob if digest_of(blob) == digest else None

    def keep(self, fingerprint: str, state: Mapping[str, str], files: Iterable[FileChange]) -> None:
        if self.state(fingerprint) is not None:
            return
        with suppress(OSError):
            self._versions.mkdir(parents=True, exist_ok=True)
            kept = set(os.listdir(self._versions))
            blobs = [file.new for file in files if file.new and file.new.kind == "text" and not file.secret]
            for blob in blobs[:_MAX_KEPT_FILES]:
                if blob.size <= _MAX_KEPT_BYTES and digest_of(blob) not in kept:
                    write_atomically(self._versions / digest_of(blob), blob.data)
            write_record(self._states / fingerprint, state)
            self._read[fingerprint] = dict(state)
