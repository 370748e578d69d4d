"""Input at and past the stated size limits, each reviewed under a cap of 2 GB on the address space. Linux only."""

import json
import os
import resource
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

from scratch import empty_repository

DEEPREVIEW = Path(sys.executable).parent / "deepreview"
REVIEWER = """command:sh -c 'cat > /dev/null; echo {\\"findings\\": []}'"""
MB = 1_000_000
CAP = 2000 * MB


def fill(file: Path, unit: bytes, megabytes: int) -> None:
    block = unit * (MB // len(unit))
    with file.open("wb") as stream:
        for _ in range(megabytes):
            stream.write(block)


def sparse_binary(root: Path) -> None:
    with (root / "disk.img").open("wb") as stream:
        stream.truncate(20_000 * MB)


def many(root: Path, files: int, lines: int, width: int = 0) -> None:
    for number in range(files):
        with (root / f"notes{number}.txt").open("w") as stream:
            stream.writelines(f"{number} {line} {'x' * width}\n" for line in range(lines))


CASES: dict[str, Callable[[Path], None]] = {
    "A text file of 1 GB": lambda root: fill(root / "big.txt", b"some text\n", 1000),
    "19 million blank lines": lambda root: fill(root / "big.txt", b"\n", 19),
    "A binary of 20 GB": sparse_binary,
    "A change of 480 MB": lambda root: many(root, 30, 16_000, 990),
    "A policy file of 900 MB": lambda root: fill(root / ".deepreview", b"# comment\n", 900),
    "One line of 19 MB": lambda root: fill(root / "big.txt", b"some text ", 19),
    "1,960,000 new lines": lambda root: many(root, 4, 490_000),
    "20,000 new files": lambda root: many(root, 20_000, 1),
}


def trial(build: Callable[[Path], None]) -> str:
    with empty_repository() as (root, env):
        (root / "small.py").write_text("value = 1\n")
        build(root)
        start = time.perf_counter()
        with subprocess.Popen(
            [DEEPREVIEW, "review", "--format", "json", "--max-calls", "10000", "--reviewer", REVIEWER],
            cwd=root,
            env=env,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (CAP, CAP)),
        ) as child:
            assert child.stdout
            result = json.loads(child.stdout.read() or "{}")
            _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
    outcome = result.get("summary", "Refused.")
    return f"status {os.waitstatus_to_exitcode(status)}, {seconds:.1f} s, {usage.ru_maxrss / 1e3:.0f} MB: {outcome}"


if __name__ == "__main__":
    for case, builder in CASES.items():
        print(f"{case}: {trial(builder)}", flush=True)
