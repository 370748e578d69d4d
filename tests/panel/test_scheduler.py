import json
import signal
import subprocess

import pytest

from support.sandbox import AVERAGE, DEEPREVIEW, claim, rule_yaml
from support.waiting import is_running, wait_until


@pytest.fixture
def change(repo):
    repo.land({".deepreview": rule_yaml()})
    repo.write({"stats.py": AVERAGE, "b.py": "b = 1\n", "c.py": "c = 1\n"})
    return repo


def says_when(text, answer):
    """A script that gives another answer to the prompts that hold some text."""
    return f"grep -q '{text}' \"$PROMPT\" && {{ cat <<EOF\n{json.dumps(answer)}\nEOF\nexit; }}"


def test_rules_go_to_the_first_reviewer_and_general_to_all(change):
    first, second = change.reviewer(), change.reviewer()
    change.review(first, second)
    assert (len(first.prompts), len(second.prompts)) == (4, 1)
    assert [r["status"] for r in change.review(first, second, "--rule", "style")["reviewers"]] == ["done", "unused"]


def test_a_stand_in_answers_and_is_not_asked_again(change):
    broken, second = change.reviewer(script="exit 1"), change.reviewer()
    assert [change.review(broken, second, "--rule", "style")["usage"]["calls"] for _ in range(2)] == [6, 0]


def test_an_unreadable_answer_gets_one_more_try(change):
    reviewer = change.reviewer(script='grep -q "An earlier try failed" "$PROMPT" || { echo Fine.; exit; }')
    result = change.review(reviewer, "--rule", "general")
    assert (result["verdict"], result["usage"]["calls"]) == ("APPROVE", 2)


def test_a_reviewer_that_cannot_start_is_tried_once(change):
    result = change.review("--reviewer", "command:no-such-program", "--jobs", 1)
    assert (result["verdict"], result["usage"]["calls"]) == ("INCOMPLETE", 1)


def test_a_critical_with_a_wrong_quote_is_asked_for_a_better_one(change):
    corrected = says_when("Correct your quote", {"findings": [claim("critical")]})
    reviewer = change.reviewer(claim("critical", quote="total / count"), script=corrected)
    for calls in (2, 0):
        result = change.review(reviewer, "--rule", "general")
        assert (result["verdict"], result["usage"]["calls"]) == ("REQUEST_CHANGES", calls)


def test_a_limit_does_not_cost_a_critical_its_corrected_quote(change):
    corrected = says_when("Correct your quote", {"findings": [claim("critical")]})
    reviewer = change.reviewer(claim("critical", quote="total / count"), script=corrected)
    verdicts = [change.review(reviewer, "--rule", "general", "--max-calls", 1)["verdict"] for _ in range(2)]
    assert verdicts == ["INCOMPLETE", "REQUEST_CHANGES"]


def test_general_gets_the_budget_first(change):
    result = change.review(change.reviewer(), change.reviewer(), "--max-calls", 2)
    assert [task["status"] for task in result["tasks"]] == ["passed", "incomplete", "incomplete", "incomplete"]


def test_a_limit_is_incomplete_even_when_one_reviewer_finished(change):
    result = change.review(change.reviewer(), change.reviewer(), "--rule", "general", "--max-calls", 1)
    assert (result["verdict"], result["exit"]) == ("INCOMPLETE", 3)


def test_a_dry_run_foretells_the_calls_and_the_token_limit_holds(change):
    reviewer = change.reviewer()
    estimate = change.review(reviewer, "--dry-run")["estimate"]
    assert (estimate["calls"], reviewer.prompts) == (4, [])
    assert change.review(reviewer, "--max-tokens", estimate["input_tokens"] * 2 // 3)["verdict"] == "INCOMPLETE"
    assert change.review(reviewer, "--dry-run")["estimate"]["calls"] == 4 - len(reviewer.prompts) == 2


def test_a_shard_gives_no_verdict_and_fails_if_it_did_not_finish(change):
    good, broken = change.reviewer(claim("critical")), change.reviewer(script="exit 1")
    shards = [change.review(good, "--shard", f"{n}/2") for n in (1, 2)]
    assert [(shard["verdict"], shard["exit"]) for shard in shards] == [(None, 0)] * 2
    assert sum(len(shard["tasks"]) for shard in shards) == len(good.prompts) == 4
    assert change.review(broken, "--shard", "1/1")["exit"] == 3
    assert change.run("review", "--shard", "3/2").returncode == 2


@pytest.mark.parametrize(("disproof", "verdict"), [("The caller checks.", "APPROVE"), ("", "REQUEST_CHANGES")])
def test_verify(change, disproof, verdict):
    answer = {"findings": [], "resolved": [{"id": "$(sed -n 's/^id: //p' $PROMPT)", "why": disproof}]}
    panel = (change.reviewer(claim("critical")), change.reviewer(script=says_when("try to disprove", answer)))
    for calls in (3, 0):
        result = change.review(*panel, "--verify", "--rule", "general")
        assert (result["verdict"], result["usage"]["calls"]) == (verdict, calls)
    assert (result["findings"][0]["remark"] or "").endswith(disproof)


def test_a_failed_verification_changes_nothing(change):
    doubter = change.reviewer(script='grep -q "try to disprove" "$PROMPT" && exit 1')
    result = change.review(change.reviewer(claim("critical")), doubter, "--verify", "--rule", "general")
    assert (result["verdict"], [p["level"] for p in result["problems"]]) == ("REQUEST_CHANGES", ["warning"])


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_ends_every_reviewer_and_keeps_the_answers(change, number):
    hang = '[ -e ../hang ] && grep -q "Look closely" "$PROMPT" && { echo $$ >> ../pids; sleep 60; }'
    reviewer, pids = change.reviewer(script=hang), change.scratch / "pids"
    change.write({"../hang": "", "../pids": ""})
    command = [DEEPREVIEW, "review", "--jobs", "2", "--format", "json", "--reviewer", reviewer.spec]
    with subprocess.Popen(command, cwd=change.root, env=change.env, stdout=subprocess.PIPE) as run:
        wait_until(lambda: len(pids.read_text().split()) == 2)
        run.send_signal(number)
        result = json.loads(run.communicate()[0])
    assert (run.returncode, result["verdict"], result["tasks"][0]["status"]) == (128 + number, "INCOMPLETE", "passed")
    assert [is_running(pid) for pid in pids.read_text().split()] == [False, False]
    (change.scratch / "hang").unlink()
    assert change.review(reviewer)["usage"]["calls"] == 3


def test_the_host_answers_through_submit(change):
    host = ("--reviewer", "host", "--rule", "general")
    [task] = change.review(*host)["tasks"]
    assert task["status"] == "incomplete"
    assert "len(scores)" in change.read(task["prompt_file"])
    assert change.run("submit", "general--unknown", stdin='{"findings": []}').returncode == 2
    assert change.run("submit", task["id"], stdin="Looks fine.").returncode == 2
    assert change.run("pass", task["id"]).returncode == 2
    assert change.run("submit", task["id"], stdin=json.dumps({"findings": [claim("critical")]})).returncode == 0
    assert [change.review(*host)["verdict"] for _ in range(2)] == ["REQUEST_CHANGES"] * 2
    assert change.review(change.reviewer(script="exit 1"), "--rule", "general")["verdict"] == "INCOMPLETE"


def test_verbose_shows_the_command_and_keeps_the_answer_without_keys(change):
    change.env["SOME_API_KEY"] = "sk-0123456789"
    reviewer = change.reviewer(script="echo $SOME_API_KEY")
    done = change.run("review", "--rule", "general", "-v", "--reviewer", reviewer.spec)
    [raw] = (change.root / ".deepwork/tmp/raw_answers").glob("*.txt")
    assert "runs: sh" in done.stderr
    assert "findings" in raw.read_text()
    assert "sk-0123456789" not in raw.read_text() + done.stderr


def test_a_new_first_reviewer_is_asked_though_the_second_once_passed_the_task(change):
    lenient = change.reviewer()
    change.review(lenient, "--rule", "style")
    assert change.review(change.reviewer(claim("critical")), lenient, "--rule", "style")["verdict"] == "REQUEST_CHANGES"


def test_a_task_that_waits_for_the_host_is_not_passed_by_another(change):
    assert change.review(change.reviewer(), "--reviewer", "host", "--rule", "general")["verdict"] == "INCOMPLETE"
