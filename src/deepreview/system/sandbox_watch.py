"""Watches what a bubblewrap sandbox uses, from outside, and ends it at a limit.

The kernel's own limits do not serve: most count one process at a time, the one on processes does not hold for root,
and a script that runs into one sees an ordinary error, which could pass for the symptom.
"""

import os
import re
import signal
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from deepreview.system.sandbox import Limits, megabytes

# A mount that only the finished sandbox has. Until it is there, the sandbox's root is still this machine's.
MARKER = "/.sandbox"
_POLL_SECONDS = 0.02
_SECONDS_TO_DIE = 5
_BYTES_PER_INODE = 1024


class Watch:
    """`status_file` is bubblewrap's report. `writable` has one folder on each file system that a script can fill."""

    def __init__(self, status_file: Path, writable: Sequence[str], limits: Limits, already_written: int) -> None:
        self.limit: str | None = None
        self._status_file, self._writable = status_file, writable
        self._limits, self._already_written = limits, already_written
        self._over = threading.Event()
        self._thread = threading.Thread(target=self._watch, daemon=True)

    def __enter__(self) -> "Watch":
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._over.set()
        self._thread.join()

    def _watch(self) -> None:
        first_process = self._wait_for_start()
        if first_process is None:
            return
        folders: list[int] = []
        try:
            for folder in ("/proc", *self._writable):
                folders.append(os.open(f"/proc/{first_process}/root{folder}", os.O_RDONLY | os.O_DIRECTORY))
            proc = f"/proc/self/fd/{folders[0]}"
            while not self.limit and not self._over.wait(_POLL_SECONDS):
                self.limit = self._process_limit(proc) or self._disk_limit(folders[1:])
            if self.limit:
                _end(first_process)
            deadline = time.monotonic() + _SECONDS_TO_DIE
            while len(_processes(proc)) > 1 and time.monotonic() < deadline:
                time.sleep(0.002)
        except OSError:
            if os.path.exists(f"/proc/{first_process}/root{MARKER}"):
                self.limit = "could not be kept to its limits"
                _end(first_process)
        finally:
            for descriptor in folders:
                os.close(descriptor)

    def _wait_for_start(self) -> int | None:
        while not self._over.wait(0.002):
            started = re.search(r'"child-pid": (\d+)\D', _read(self._status_file))
            if started and os.path.exists(f"/proc/{started[1]}/root{MARKER}"):
                return int(started[1])
        return None

    def _process_limit(self, proc: str) -> str | None:
        limits, processes = self._limits, _processes(proc)
        if len(processes) > limits.processes:
            return f"started more than {limits.processes} processes"
        statuses = [_read(f"{process}/status") for process in processes]
        if sum(_total(status, "Threads") for status in statuses) > limits.threads:
            return f"started more than {limits.threads} threads"
        room = limits.memory - _in_memory_files(processes)
        # The quick sum counts a page once for each process that shares it, so the slow one has the last word.
        quick = 1024 * sum(_total(status, "RssAnon|RssShmem|VmSwap") for status in statuses)
        if quick > room and 1024 * sum(map(_share_of_memory, processes)) > room:
            return f"used more than {megabytes(limits.memory)} of memory"
        return None

    def _disk_limit(self, folders: Sequence[int]) -> str | None:
        used = 0
        for usage in map(os.fstatvfs, folders):
            used += (usage.f_blocks - usage.f_bfree) * usage.f_frsize
            used += (usage.f_files - usage.f_ffree) * _BYTES_PER_INODE
        if used - self._already_written > self._limits.written:
            return f"wrote more than {megabytes(self._limits.written)}"
        return None


def _end(first_process: int) -> None:
    """The kernel then ends every other process of the sandbox, and lets none start."""
    with suppress(ProcessLookupError):
        os.kill(first_process, signal.SIGKILL)


def _processes(proc: str) -> list[str]:
    return [f"{proc}/{name}" for name in os.listdir(proc) if name.isdigit()]


def _share_of_memory(process: str) -> int:
    shares = _total(_read(f"{process}/smaps_rollup"), "Pss|SwapPss")
    return shares or _total(_read(f"{process}/status"), "VmRSS|VmSwap")


def _in_memory_files(processes: Sequence[str]) -> int:
    """Files from `memfd_create` are on no file system, and in no process's own memory."""
    sizes = {}
    for process in processes:
        with suppress(OSError):
            for name in os.listdir(f"{process}/fd"):
                if os.readlink(f"{process}/fd/{name}").startswith("/memfd:"):
                    status = os.stat(f"{process}/fd/{name}")
                    sizes[status.st_ino] = status.st_blocks * 512
    return sum(sizes.values())


def _total(text: str, fields: str) -> int:
    return sum(map(int, re.findall(rf"(?m)^(?:{fields}):\s+(\d+)", text)))


def _read(path: str | Path) -> str:
    """A process may end at any moment, and its files with it."""
    try:
        with open(path, errors="replace") as file:
            return file.read()
    except OSError:
        return ""
