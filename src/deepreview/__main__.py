"""Where the `deepreview` command starts: what must be in place before anything else is imported."""

import gc
import sys


def start() -> int:
    # A run makes many small objects and few cycles, so the default rate of collection is wasted time.
    gc.set_threshold(200_000)
    try:
        if sys.argv[1:2] in (["plan"], ["review"], ["check"]):
            from deepreview.change.status import start_status_early

            start_status_early()
        from deepreview.commands.main import run

        return run()
    except KeyboardInterrupt:
        return 130
    finally:
        # Spares the collector a last walk over everything, just before it is all freed anyway.
        gc.freeze()


if __name__ == "__main__":
    sys.exit(start())
