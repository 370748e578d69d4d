"""Where the `deepreview` command starts: what must be in place before anything else is imported."""

import gc
import os
import sys


def start() -> int:
    # A run makes many small objects and few cycles, so the default rate of collection is wasted time.
    gc.set_threshold(200_000)
    try:
        if sys.argv[1:2] in (["plan"], ["review"], ["check"]):
            from deepreview.change.status import start_status_early

            start_status_early()
        from deepreview.commands.main import run

        status = run()
        if sys.argv[1:2] == ["plan"] and status == 0:
            # Its output is flushed, and it leaves nothing to clean up. Tearing Python down would add a twentieth.
            os._exit(0)
        return status
    except KeyboardInterrupt:
        return 130
    finally:
        # Spares the collector a last walk over everything, just before it is all freed anyway.
        gc.freeze()


if __name__ == "__main__":
    sys.exit(start())
