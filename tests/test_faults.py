import subprocess
import sys

from support.sandbox import CHECKOUT


def test_a_quick_share_of_the_seeded_fault_runs():
    done = subprocess.run([sys.executable, CHECKOUT / "benchmarks/faults.py", "24"], capture_output=True, text=True)
    assert done.stdout.endswith("\n0 broken promises in 24 runs\n"), done.stdout + done.stderr
