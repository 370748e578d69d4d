import subprocess
import sys

from deepreview.system.process import run_process
from support.waiting import is_running, wait_until


def shell(script, folder, **options):
    return run_process(["sh", "-c", script], cwd=folder, **{"timeout": 30, **options})


def test_input_larger_than_a_pipe_comes_back(tmp_path):
    done = shell("cat; echo oops >&2; exit 4", tmp_path, stdin="é" * 500_000)
    assert (done.ending, done.status, done.stdout, done.stderr) == ("exited", 4, "é" * 500_000, "oops\n")


def test_a_child_that_reads_no_input(tmp_path):
    assert shell("echo early", tmp_path, stdin="x" * 500_000).stdout == "early\n"


def test_a_flood_is_cut_off(tmp_path):
    done = shell("yes", tmp_path, output_cap=1000)
    assert (done.ending, done.ok, len(done.stdout)) == ("flooded", False, 1000)


def test_a_time_out_ends_the_whole_group(tmp_path):
    done = shell("sleep 60 & echo $!; sleep 60", tmp_path, timeout=0.5)
    assert done.ending == "timed_out"
    wait_until(lambda: not is_running(int(done.stdout)))


def test_what_a_finished_child_left_behind_is_ended(tmp_path):
    done = shell("sleep 60 & echo $!", tmp_path)
    assert done.ok
    wait_until(lambda: not is_running(int(done.stdout)))


def test_children_end_when_we_are_killed(tmp_path):
    code = "from deepreview.system.process import run_process as r\n"
    code += "r(['sh', '-c', 'echo $$ > pid.new; mv pid.new pid; sleep 60'], cwd='.', timeout=60)"
    with subprocess.Popen([sys.executable, "-c", code], cwd=tmp_path) as parent:
        wait_until((tmp_path / "pid").exists)
        parent.kill()
    wait_until(lambda: not is_running(int((tmp_path / "pid").read_text())))


def test_a_flood_on_standard_error_loses_no_answer(tmp_path):
    done = shell("yes | head -c 900000 >&2; echo last >&2; echo answer", tmp_path, output_cap=1000)
    assert (done.ok, done.stdout, len(done.stderr), done.stderr[-5:]) == (True, "answer\n", 1000, "last\n")


def test_many_children_under_a_low_limit_on_open_files(tmp_path):
    code = "from deepreview.system.parallel import in_parallel\nfrom deepreview.system.process import run_process\n"
    code += "work = lambda _: run_process(['sleep', '0.5'], cwd='.', timeout=60, stdin='x' * 200_000).ok\n"
    code += "assert all(in_parallel(work, range(64), 64))"
    subprocess.run(["sh", "-c", 'ulimit -n 256; exec "$0" -c "$1"', sys.executable, code], cwd=tmp_path, check=True)
