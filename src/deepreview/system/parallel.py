"""Threads that wait on child processes and sockets, and that an interrupt does not have to wait for."""

import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from typing import TypeVar

from deepreview.system.process import end_all_children

Item = TypeVar("Item")
Done = TypeVar("Done")

# Long enough for a worker to save an answer that it has, and to remove its temporary files.
_GRACE_SECONDS = 0.5


def in_parallel(
    work: Callable[[Item], Done], items: Sequence[Item], at_once: int, on_interrupt: Callable[[], None] = lambda: None
) -> list[Done]:
    """Starts the items in order. An interrupt drops those that are queued, ends every child, and is raised again."""
    queue = deque(enumerate(items))
    results: dict[int, Done] = {}
    errors: list[Exception] = []

    def drain() -> None:
        while not errors:
            try:
                position, item = queue.popleft()
            except IndexError:
                return
            try:
                results[position] = work(item)
            except Exception as error:
                errors.append(error)

    # Daemons, unlike those of concurrent.futures: the process must be able to exit while one is blocked on a socket.
    threads = [threading.Thread(target=drain, daemon=True) for _ in range(min(at_once, len(items)))]
    try:
        for thread in threads:
            thread.start()
        while any(thread.is_alive() for thread in threads):
            time.sleep(0.005)
    except KeyboardInterrupt:
        queue.clear()
        on_interrupt()
        deadline = time.monotonic() + _GRACE_SECONDS
        while any(thread.is_alive() for thread in threads) and time.monotonic() < deadline:
            end_all_children()
            time.sleep(0.02)
        raise
    if errors:
        raise errors[0]
    return [results[position] for position in range(len(items))]
