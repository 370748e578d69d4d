"""Uses a second core for Python's own work, which threads cannot."""

import os
import signal
import threading
from collections.abc import Callable


def side_by_side(theirs: Callable[[], None], ours: Callable[[], None]) -> None:
    """Run `theirs` in a forked twin of this process, and `ours` here.

    `theirs` must only write files, and be safe to repeat: if the twin fails it runs again here, to raise its error.
    """
    try:
        # A fork copies the locks that other threads hold, but not the threads.
        twin = os.fork() if threading.active_count() == 1 else None
    except OSError:
        twin = None
    if twin == 0:
        status = 1
        try:
            theirs()
            status = 0
        finally:
            os._exit(status)
    try:
        ours()
    except BaseException:
        if twin:
            os.kill(twin, signal.SIGKILL)
        raise
    finally:
        done = twin is not None and os.waitpid(twin, 0)[1] == 0
    if not done:
        theirs()
