"""Runs every child process that can hang, with a time limit, an output cap and a process group of its own."""

import os
import resource
import selectors
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Literal

from msgspec import Struct

from deepreview.text.strings import decode

OUTPUT_CAP = 16_000_000
_POLL_SECONDS = 0.05
# Open files: those that we ask the system to allow, those kept for all else, and those that a running child takes.
_WANTED_FILES = 1024
_RESERVED_FILES = 128
_FILES_PER_CHILD = 4
_live_groups: set[int] = set()
# Starting a child takes twice as many files for a moment, so one starts at a time.
_starting = threading.Lock()

Ending = Literal["exited", "timed_out", "flooded", "stopped"]


class Finished(Struct, frozen=True):
    ending: Ending
    status: int
    stdout: str
    stderr: str

    @property
    def ok(self) -> bool:
        return self.ending == "exited" and self.status == 0


def run_process(
    command: Sequence[str],
    *,
    cwd: Path,
    timeout: float,
    stdin: str = "",
    env: Mapping[str, str] | None = None,
    output_cap: int = OUTPUT_CAP,
    should_stop: Callable[[bytes], bool] | None = None,
) -> Finished:
    """Run a program to its end. Nothing that it started outlives this call. Raises OSError if it cannot start.

    Past `output_cap`, standard output ends the program, and of standard error only the end is kept.
    `should_stop` sees the standard output so far, and ends the program early by returning true.
    """
    pipe = subprocess.PIPE
    with _starting:
        room = _room_for_children()
    with room, ExitStack() as stack:
        with _starting:
            group = stack.enter_context(_process_group())
            child = stack.enter_context(
                subprocess.Popen(
                    command, cwd=cwd, env=env, stdin=pipe, stdout=pipe, stderr=pipe, bufsize=0, process_group=group
                )
            )
        try:
            ending, stdout, stderr = _exchange(child, stdin.encode(errors="replace"), timeout, output_cap, should_stop)
        finally:
            _end_group(group)
            child.kill()
        return Finished(ending, child.wait(), decode(stdout[:output_cap]), decode(stderr[-output_cap:]))


@cache
def _room_for_children() -> threading.Semaphore:
    """Raises a low limit on open files, such as the 256 of macOS. Where that is not allowed, children take turns."""
    allowed, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _WANTED_FILES if most == resource.RLIM_INFINITY else min(_WANTED_FILES, most)
    if allowed == resource.RLIM_INFINITY:
        allowed = wanted
    elif allowed < wanted:
        with suppress(OSError, ValueError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, most))
            allowed = wanted
    return threading.Semaphore(max(2, (allowed - _RESERVED_FILES) // _FILES_PER_CHILD))


def end_all_children() -> None:
    for group in list(_live_groups):
        _end_group(group)


def _end_group(group: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(group, signal.SIGKILL)


@contextmanager
def _process_group() -> Iterator[int]:
    """A new group, led by a guard that ends it when our pipe closes: so even when we die of SIGKILL."""
    quiet = subprocess.DEVNULL
    script = ["/bin/sh", "-c", "trap '' HUP INT TERM; read _; kill -s KILL 0"]
    with subprocess.Popen(script, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, process_group=0) as guard:
        _live_groups.add(guard.pid)
        try:
            yield guard.pid
        finally:
            _live_groups.discard(guard.pid)
            _end_group(guard.pid)


def _exchange(
    child: subprocess.Popen[bytes], stdin: bytes, timeout: float, cap: int, should_stop: Callable[[bytes], bool] | None
) -> tuple[Ending, bytes, bytes]:
    assert child.stdin and child.stdout and child.stderr
    deadline = time.monotonic() + timeout
    unsent, stdout, stderr = memoryview(stdin), bytearray(), bytearray()
    os.set_blocking(child.stdin.fileno(), False)
    ending: Ending | None = None
    with selectors.PollSelector() as selector:
        selector.register(child.stdin, selectors.EVENT_WRITE)
        selector.register(child.stdout, selectors.EVENT_READ, stdout)
        selector.register(child.stderr, selectors.EVENT_READ, stderr)
        while ending is None:
            # A grandchild may hold the pipes open, so the end is the child's exit and not the end of its output.
            exited = child.poll() is not None
            ready = selector.select(0 if exited else _POLL_SECONDS if selector.get_map() else 0.002)
            for key, _ in ready:
                if key.data is None:
                    unsent = _send(key.fd, unsent)
                    if not unsent:
                        selector.unregister(child.stdin)
                        child.stdin.close()
                elif chunk := os.read(key.fd, 1 << 16):
                    key.data.extend(chunk)
                else:
                    selector.unregister(key.fileobj)
            if len(stderr) > 2 * cap:
                del stderr[:-cap]
            if len(stdout) > cap:
                ending = "flooded"
            elif exited and not ready:
                ending = "exited"
            elif time.monotonic() > deadline:
                ending = "timed_out"
            elif ready and should_stop and should_stop(bytes(stdout)):
                ending = "stopped"
    return ending, bytes(stdout), bytes(stderr)


def _send(descriptor: int, unsent: memoryview) -> memoryview:
    try:
        return unsent[os.write(descriptor, unsent[: 1 << 16]) :]
    except BlockingIOError:
        return unsent
    except BrokenPipeError:
        return unsent[:0]
