"""Reads imports in child processes: on some input the parser crashes, or runs for minutes and cannot be stopped."""

import json
import os
import signal
import sys
from pathlib import Path
from types import ModuleType

import msgspec

from deepreview.code.imports import go, java, javascript, python, rust
from deepreview.code.imports.facts import Facts
from deepreview.code.languages import language_of
from deepreview.code.readable import MAX_PARSED_BYTES, why_unread
from deepreview.system.blob import Blob
from deepreview.system.parallel import in_parallel
from deepreview.system.process import run_process
from deepreview.text.strings import one_line

# Each has `read`, a `Resolver`, and `SETTINGS`: the endings of the other files that resolving depends on.
READERS: dict[str, ModuleType] = {"Python": python, "JavaScript": javascript, "Go": go, "Rust": rust, "Java": java}
CPU_SECONDS_PER_FILE = 10

_BYTES_PER_CHILD = 300_000
_MAX_CHILDREN = 8
_CRASHES = (signal.SIGSEGV, signal.SIGBUS, signal.SIGABRT)


def read_imports(files: list[tuple[str, Blob]]) -> list[Facts]:
    """Raises OSError if the parser fails for a reason other than a file's content."""
    found = {path: Facts(trouble=reason) for path, blob in files if (reason := why_unread(blob, MAX_PARSED_BYTES))}
    texts = [(path, blob.text) for path, blob in files if path not in found]
    children = min(os.cpu_count() or 1, _MAX_CHILDREN, 1 + sum(len(text) for _, text in texts) // _BYTES_PER_CHILD)
    for share in in_parallel(_read_in_child, [texts[child::children] for child in range(children)], children):
        found |= share
    return [found[path] for path, _ in files]


def _read_in_child(texts: list[tuple[str, str]]) -> dict[str, Facts]:
    # With -P, and away from the project, no file under review can be imported in place of one of ours.
    command = [sys.executable, "-P", "-m", __name__, str(CPU_SECONDS_PER_FILE)]
    read: list[Facts] = []
    while ahead := texts[len(read) :]:
        done = run_process(command, cwd=Path(__file__).parent, timeout=600, stdin=json.dumps(ahead), output_cap=1 << 28)
        read += [msgspec.json.decode(line, type=Facts) for line in done.stdout.split("\n")[:-1]]
        if len(read) == len(texts):
            break
        if -done.status == signal.SIGPROF:
            read.append(Facts(trouble=f"parsing it takes over {CPU_SECONDS_PER_FILE} s"))
        elif -done.status in _CRASHES:
            read.append(Facts(trouble="it is nested too deep to parse"))
        else:
            raise OSError(one_line(done.stderr)[-200:] or f"it ended with status {done.status}")
    return {path: facts for (path, _), facts in zip(texts, read, strict=True)}


def _serve(seconds: float) -> None:
    for path, text in json.load(sys.stdin.buffer):
        # Nothing handles the timer's signal, so it ends this process even inside the parser.
        signal.setitimer(signal.ITIMER_PROF, seconds)
        facts = READERS[language_of(path) or ""].read(path, text)
        sys.stdout.buffer.write(msgspec.json.encode(facts) + b"\n")
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    _serve(float(sys.argv[1]))
