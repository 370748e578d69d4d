"""Runs that overlap, are killed, or cannot write."""

import json
import resource
import signal
import subprocess

import pytest

from support.sandbox import AVERAGE, DEEPREVIEW, claim
from support.waiting import wait_until


@pytest.fixture
def change(repo):
    repo.write({"stats.py": AVERAGE})
    return repo


def start(repo, *arguments, **options):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    return subprocess.Popen([DEEPREVIEW, *arguments], cwd=repo.root, env=repo.env, **pipes, **options)


def start_review(repo, reviewer, *arguments, **options):
    return start(repo, "review", "--format", "json", "--reviewer", reviewer.spec, *arguments, **options)


def result_of(run):
    return json.loads(run.communicate(timeout=120)[0])


def held_while(file):
    file.touch()
    return f"while [ -e '{file}' ]; do sleep 0.05; done"


def with_a_full_disk():
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))


def test_of_eight_identical_runs_one_asks(change):
    reviewer = change.reviewer(claim("critical"), script="sleep 1")
    results = list(map(result_of, [start_review(change, reviewer) for _ in range(8)]))
    assert {(result["verdict"], len(result["findings"])) for result in results} == {("REQUEST_CHANGES", 1)}
    assert len(reviewer.prompts) == 1 and len(change.review(reviewer)["findings"]) == 1


def test_a_killed_run_blocks_nobody(change):
    hold = change.scratch / "hold"
    reviewer = change.reviewer(script=held_while(hold))
    killed = start_review(change, reviewer)
    wait_until(lambda: reviewer.prompts)
    waiting = start_review(change, reviewer)
    killed.kill()
    killed.communicate()
    wait_until(lambda: len(reviewer.prompts) == 2)
    hold.unlink()
    assert result_of(waiting)["verdict"] == "APPROVE"


def test_a_slow_clean_run_does_not_erase_a_later_finding(change):
    hold = change.scratch / "hold"
    slow_and_clean = f"""grep -q FIRST "$PROMPT" && {{ {held_while(hold)}; echo '{{"findings": []}}'; exit; }}"""
    reviewer = change.reviewer(claim("critical"), script=slow_and_clean, resolved=[])
    change.write({"stats.py": f"# FIRST\n{AVERAGE}"})
    slow = start_review(change, reviewer)
    wait_until(lambda: reviewer.prompts)
    change.write({"stats.py": AVERAGE})
    assert change.review(reviewer)["verdict"] == "REQUEST_CHANGES"
    hold.unlink()
    assert "This is for the earlier text" in result_of(slow)["summary"]
    assert change.review(reviewer.answers(resolved=[]))["verdict"] == "REQUEST_CHANGES"


def test_dismissals_made_at_once_are_all_kept(repo):
    repo.write({f"m{number}.py": f"value = {number} / 0\n" for number in range(6)})
    found = [claim(path=f"m{number}.py", quote=f"{number} / 0", title=f"Fault {number}") for number in range(6)]
    reviewer = repo.reviewer(*found)
    runs = [start(repo, "dismiss", f["id"], "--reason", "Meant") for f in repo.review(reviewer)["findings"]]
    assert [run.communicate() and run.returncode for run in runs] == [0] * 6
    assert repo.review(reviewer)["verdict"] == "APPROVE"


def test_a_full_disk_does_not_bring_back_an_overturned_pass(change):
    answer = change.scratch / "answer"
    answer.write_text('{"findings": []}')
    reviewer = change.reviewer()
    reviewer.spec = f"command:cat {answer}"
    assert change.review(reviewer)["verdict"] == "APPROVE"
    answer.write_text(json.dumps({"findings": [claim("critical")]}))
    overturned = result_of(start_review(change, reviewer, "--no-cache", preexec_fn=with_a_full_disk))
    assert overturned["verdict"] == change.review(reviewer)["verdict"] == "REQUEST_CHANGES"
    change.write({"other.py": "x = 1\n"})
    assert result_of(start_review(change, reviewer, "--shard", "1/1", preexec_fn=with_a_full_disk))["exit_code"] == 3


def test_a_run_that_is_stopped_while_verifying_keeps_its_result(change):
    finder = change.reviewer(claim("critical"))
    verifier = change.reviewer(script="grep -q 'divides by zero' \"$PROMPT\" && sleep 60")
    run = start_review(change, finder, "--reviewer", verifier.spec, "--verify")
    wait_until(lambda: len(verifier.prompts) == 2)
    run.send_signal(signal.SIGTERM)
    result = result_of(run)
    assert result["verdict"] == "REQUEST_CHANGES" and (change.root / result["report"]).exists()
