import subprocess
import sys

SCRIPT = """
import os, pathlib, sys
from deepreview.system.second_core import side_by_side
side_by_side(lambda: pathlib.Path(sys.argv[1]).write_text(str(os.getpid())), lambda: print(os.getpid()))
"""


def run(target):
    return subprocess.run([sys.executable, "-c", SCRIPT, target], capture_output=True, text=True)


def test_each_share_is_done_once_by_its_own_process(tmp_path):
    [ours] = run(tmp_path / "theirs").stdout.split()
    assert int((tmp_path / "theirs").read_text()) != int(ours)


def test_the_twins_failure_is_raised_here(tmp_path):
    done = run(tmp_path / "no such folder/theirs")
    assert (done.returncode, done.stderr.count("FileNotFoundError")) == (1, 1)
