"""Which files can be read as source text."""

from deepreview.system.blob import MAX_FILE_BYTES, Blob

MAX_PARSED_BYTES = 1_000_000


def why_unread(blob: Blob, limit: int = MAX_FILE_BYTES) -> str:
    """Why a check cannot read this file as text, or "" if it can."""
    if blob.kind == "unreadable":
        return "it cannot be read (check its permissions)"
    if blob.kind == "binary":
        return "it holds NUL bytes (save it as UTF-8)"
    return f"it is over {limit // 1_000_000} MB" if blob.size > limit else ""
