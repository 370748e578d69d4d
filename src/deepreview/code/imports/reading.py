"""Reads the imports of files, each in its own language."""

from types import ModuleType

from deepreview.code.imports import go, java, javascript, python, rust
from deepreview.code.imports.facts import Facts
from deepreview.code.isolated import parse_in_children, serve
from deepreview.code.languages import language_of
from deepreview.code.readable import MAX_PARSED_BYTES, why_unread
from deepreview.system.blob import Blob

# Each has `read`, a `Resolver`, and `SETTINGS`: the endings of the other files that resolving depends on.
READERS: dict[str, ModuleType] = {"Python": python, "JavaScript": javascript, "Go": go, "Rust": rust, "Java": java}
CPU_SECONDS_PER_FILE = 10


def read_imports(files: list[tuple[str, Blob]]) -> list[Facts]:
    """Raises OSError if the parser fails for a reason other than a file's content."""
    found = {path: Facts(trouble=reason) for path, blob in files if (reason := why_unread(blob, MAX_PARSED_BYTES))}
    texts = [(path, blob.text) for path, blob in files if path not in found]
    troubles = {
        "too slow": f"parsing it takes over {CPU_SECONDS_PER_FILE} s",
        "crashed": "it is nested too deep to parse",
    }
    for (path, _), read in zip(texts, parse_in_children(__name__, texts, Facts, CPU_SECONDS_PER_FILE), strict=True):
        found[path] = read if isinstance(read, Facts) else Facts(trouble=troubles[read])
    return [found[path] for path, _ in files]


if __name__ == "__main__":
    serve(lambda path, text: READERS[language_of(path) or ""].read(path, text))
