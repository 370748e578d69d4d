"""A long run of the state machine that the tests run briefly.

fix_loop_machine.py HISTORIES [SEED]          it should find nothing
fix_loop_machine.py HISTORIES [SEED] --faults  it should find each fault that is put back
"""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support.loop_faults import FAULTS, first_failure
from support.loop_machine import counts

STEPS = 30

if __name__ == "__main__":
    histories, seed, *_ = [int(word) for word in sys.argv[1:] if word.isdigit()] + [0]
    if "--faults" in sys.argv:
        for name, fault in FAULTS.items():
            counts.clear()
            with fault():
                failure = first_failure(histories, STEPS, seed)
            print(f"{name}: {f'found after {counts.total()} reviews' if failure else 'NOT FOUND'}. {failure or ''}")
    elif failure := first_failure(histories, STEPS, seed):
        raise failure
    else:
        print(f"No broken promise in {histories} histories of up to {STEPS} steps, with {counts.total():,} reviews.")
