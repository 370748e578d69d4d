"""`/review`, `/deep-review` and the review tools in the real Pi, with no pi-subagents."""

import json
import re
import shutil

from support.hosts import in_turn
from support.model_stub import Use
from support.sandbox import AVERAGE, claim, rule_yaml

AWKWARD = "a b; $(touch planted) `x` *.py"


def listed_tasks(call):
    return json.loads(re.search(r'\{"next".*', call.prompt)[0])["tasks"]


def test_the_model_reviews_in_the_conversation_and_the_engine_judges(pi):
    pi.project.land({".deepreview": rule_yaml(instructions="THE_RULE")})
    pi.project.write({"a.py": "x = 1\n", "stats.py": AVERAGE})
    long = claim("critical", line=1, detail="A long explanation. " * 30 + "THE_END")

    def submit(position, *findings):
        answer = json.dumps({"findings": findings, "resolved": []})
        return lambda call: Use(
            "deepreview_submit", {"review_id": listed_tasks(call)[position]["review_id"], "answer": answer}
        )

    pi.stub.script = in_turn(
        lambda call: Use("read", {"path": listed_tasks(call)[0]["prompt_file"]}), submit(0), submit(1, long)
    )
    done = pi.ask("/review")

    assert "THE_RULE" in pi.stub.calls[-1].tool_results[0]
    for shown in ("2 reviews to do in this conversation", "stats.py:3", "THE_END", "REQUEST_CHANGES", "run `/review`"):
        assert shown in done.stdout
    assert (done.returncode, pi.pending()) == (1, ["stats.py"])
    calls = len(pi.stub.calls)
    finding_id = re.search(r"id (\w{10})", done.stdout)[1]
    done = pi.ask(f"/review dismiss {finding_id} Never empty", "/review")
    assert "APPROVE" in done.stdout and (len(pi.stub.calls), pi.pending()) == (calls, [])


def test_the_model_records_its_own_pass_with_the_tools(pi):
    pi.project.land({".deepreview": rule_yaml()})
    pi.project.write({"a.py": "x = 1\n", "b.py": "x = 2\n"})

    def mark_first(call):
        first = json.loads(call.tool_results[0])["tasks"][0]
        return Use("deepwork_mark_review_as_passed", {"review_id": first["review_id"]})

    pi.stub.script = in_turn(
        Use("deepwork_get_review_instructions"),
        mark_first,
        Use("deepwork_mark_review_as_passed", {"review_id": "never-planned"}),
        Use("deepwork_get_configured_reviews", {"only_rules_matching_files": ["a.py"]}),
    )
    pi.ask("Apply the rules.")

    _, passed, refused, rules = pi.stub.calls[-1].tool_results
    assert "passed" in json.loads(passed) and "never-planned" in refused and "Traceback" not in refused
    assert [rule["name"] for rule in json.loads(rules)] == ["style"]
    assert pi.pending() == ["b.py"]


def test_review_takes_a_cadence_and_file_names_that_stay_text(pi):
    files = [AWKWARD, "it's.py", "picked.py"]
    rules = rule_yaml("daily") + rule_yaml("release", lifecycle="pull_request")
    pi.project.land({".deepreview": rules, "other.py": "x = 0\n", **dict.fromkeys(files, "x = 1\n")})
    pi.ask(f"""/review --pr '{AWKWARD}' "it's.py" @picked.py""")

    tasks = listed_tasks(pi.stub.calls[0])
    assert sorted((task["rule"], *task["files"]) for task in tasks) == [("release", file) for file in files]
    assert pi.project.git("status", "--short") == ""


def test_wrong_calls_and_broken_rules_reach_the_user_and_no_model(pi):
    pi.project.write({".deepreview": rule_yaml(strategy="individal"), "a.py": "x = 1\n"})
    done = pi.ask("/review --rp", "/review it's.py", "/review missing.py", "/deep-review --entrpy", "/review")

    for message in ("--rp", "A quote is not closed", "missing.py", "--entrpy"):
        assert message in done.stderr
    assert "hook review" not in done.stderr
    assert "INCOMPLETE" in done.stdout and "error: .deepreview:1" in done.stdout
    assert done.returncode == 3
    assert not pi.stub.calls


def test_deep_review_names_the_reviewers_then_gives_the_verdict(pi):
    reviewer = pi.use_reviewer(claim("critical"))
    pi.project.commit({"earlier.py": "COMMITTED = 1\n"})
    pi.project.write({"stats.py": AVERAGE})
    done = pi.ask("/deep-review", "What was found?")

    assert reviewer.spec in done.stderr
    assert "REQUEST_CHANGES" in done.stdout and done.returncode == 1
    assert (pi.project.root / re.search(r"\.deep-review/reports/\S+\.md", done.stdout)[0]).exists()
    assert "def average" in reviewer.prompts[0] and "COMMITTED" not in reviewer.prompts[0]
    assert claim()["title"] in pi.stub.calls[0].prompt


def test_outside_git_deep_review_asks_for_files_and_runs_in_the_background(pi):
    shutil.rmtree(pi.project.root / ".git")
    reviewer = pi.use_reviewer()
    pi.project.write({AWKWARD: AVERAGE})
    lines = pi.converse("/deep-review", "APPROVE", {"Which files": {"value": f"'{AWKWARD}'"}})

    assert any(json.loads(line).get("command") == "prompt" for line in lines[:-1])
    assert "def average" in reviewer.prompts[0]


def test_one_deep_review_runs_at_a_time_and_can_be_stopped(pi):
    pi.use_reviewer(script="sleep 100")
    pi.project.write({"stats.py": AVERAGE})
    replies = {"Reviewing 1 file": {"message": "/deep-review"}, "already running": {"message": "/deep-review stop"}}
    lines = pi.converse("/deep-review", "Review stopped", replies)
    assert sum("Reviewing 1 file" in line for line in lines) == 1


def test_init_writes_only_once_the_user_agrees(pi):
    pi.project.land({"stats.py": AVERAGE})
    assert "init --yes" in pi.ask("/deep-review init").stderr
    pi.converse("/deep-review init", "Cancelled", {'"select"': {"cancelled": True}})
    assert pi.project.git("status", "--short") == ""

    replies = {
        "Write .deep-review/rules.yaml (": {"value": "Write it"},
        "Write .deep-review/fitness.json (": {"value": "Skip it"},
        "Write .deepreview (": {"value": "Skip it"},
    }
    pi.converse("/deep-review init", "Wrote ", replies)
    assert pi.project.git("status", "--short", "-uall") == "?? .deep-review/rules.yaml"
