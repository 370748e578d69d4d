"""`.deep-review/entropy-log.jsonl`: one line for each scan, so that a trend can be drawn."""

import os
from collections import Counter
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path

from deepreview.model.results import Finding
from deepreview.system.disk import generated_file
from deepreview.text.encoding import to_json

_TOP_FILES = 10


def append_scan(root: Path, head: str | None, findings: Iterable[Finding]) -> None:
    """Log the entropy findings among these. Raises OSError if the log cannot be written."""
    found = [finding for finding in findings if finding.rule.partition(":")[0] == "entropy"]
    rules = Counter(finding.rule for finding in found)
    entry = {
        "version": 1,
        "timestamp": datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
        "commit": head,
        "findings": len(found),
        "duplicates": rules["entropy:duplicate"],
        "naming": rules["entropy:naming"],
        "top_files": dict(Counter(finding.path for finding in found if finding.path).most_common(_TOP_FILES)),
    }
    # One appending write keeps overlapping scans apart. A line that a kill cut short is ended first.
    with open(generated_file(root, "entropy-log.jsonl"), "a+b", buffering=0) as log:
        size = os.fstat(log.fileno()).st_size
        cut_short = size > 0 and os.pread(log.fileno(), 1, size - 1) != b"\n"
        log.write(b"\n" * cut_short + to_json(entry).encode() + b"\n")
