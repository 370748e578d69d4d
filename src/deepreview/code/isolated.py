"""Parses in child processes: on some input the parser crashes, or runs for minutes and cannot be stopped."""

import json
import os
import signal
import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Literal, TypeVar

import msgspec

from deepreview.system.parallel import in_parallel
from deepreview.system.process import run_process
from deepreview.text.strings import one_line

T = TypeVar("T")
Failure = Literal["too slow", "crashed"]
# A file's path, its text, and any further arguments that JSON can hold.
Job = Sequence[Any]

_CHARACTERS_PER_CHILD = 300_000
_MAX_CHILDREN = 8
_CRASHES = (signal.SIGSEGV, signal.SIGBUS, signal.SIGABRT)


def parse_in_children(module: str, jobs: Sequence[Job], shape: type[T], cpu_seconds: float) -> list[T | Failure]:
    """What `module`, which calls `serve`, makes of each job. Raises OSError for a fault that is not a file's."""
    characters = sum(len(job[1]) for job in jobs)
    children = min(os.cpu_count() or 1, _MAX_CHILDREN, 1 + characters // _CHARACTERS_PER_CHILD, len(jobs))
    # With -P, and away from the project, no file under review can be imported in place of one of ours.
    command = [sys.executable, "-P", "-m", module, str(cpu_seconds)]
    shares = [jobs[child::children] for child in range(children)]
    done = in_parallel(partial(_in_one_child, command, shape), shares, children)
    return [done[position % children][position // children] for position in range(len(jobs))]


def serve(read: Callable[..., object]) -> None:
    """The child's side: one line of output for each job."""
    for job in json.load(sys.stdin.buffer):
        # Nothing handles the timer's signal, so it ends this process even inside the parser.
        signal.setitimer(signal.ITIMER_PROF, float(sys.argv[1]))
        sys.stdout.buffer.write(msgspec.json.encode(read(*job)) + b"\n")
        sys.stdout.buffer.flush()


def _in_one_child(command: Sequence[str], shape: type[T], jobs: Sequence[Job]) -> list[T | Failure]:
    """A child that a file has ended is followed by another, for the files after that one."""
    results: list[T | Failure] = []
    while ahead := jobs[len(results) :]:
        done = run_process(command, cwd=Path(__file__).parent, timeout=600, stdin=json.dumps(ahead), output_cap=1 << 28)
        results += [msgspec.json.decode(line, type=shape) for line in done.stdout.split("\n")[:-1]]
        if len(results) == len(jobs):
            break
        if -done.status == signal.SIGPROF:
            results.append("too slow")
        elif -done.status in _CRASHES:
            results.append("crashed")
        else:
            raise OSError(one_line(done.stderr)[-200:] or f"it ended with status {done.status}")
    return results
