"""`deepreview eval`, through the installed command."""

import re
import signal
import subprocess
import time

import pytest

from support.model_stub import HANG, ModelStub, answer
from support.programs import connect
from support.sandbox import AVERAGE, DEEPREVIEW, ScriptedReviewer, claim

PADDING = "".join(f"LIMIT_{number} = {number}\n" for number in range(9))
BUGGY = AVERAGE + PADDING
FIXED = BUGGY.replace("len(scores)", "max(len(scores), 1)")
SILENT_ON_THE_FIX = "grep -q 'max(len' stats.py && { echo '{\"findings\": []}'; exit; }"


@pytest.fixture
def history(repo):
    """One bug and its fix, with a marker in all that a reviewer must not reach."""
    repo.commit({"stats.py": BUGGY, "tests/test_old.py": "assert True\n"})
    repo.commit(
        {"stats.py": FIXED, "tests/test_old.py": "HIDDEN_TEST = 1\n", "CHANGES.md": "HIDDEN_NOTE\n"},
        "Fix HIDDEN_MESSAGE",
    )
    repo.commit({"later.py": "HIDDEN_LATER = 1\n"})
    (repo.scratch / "tmp").mkdir()
    repo.env["TMPDIR"] = str(repo.scratch / "tmp")
    return repo


def flags(arguments):
    return [w for a in arguments for w in (["--reviewer", a.spec] if isinstance(a, ScriptedReviewer) else [a])]


def evaluate(repo, *arguments):
    return repo.json("eval", *flags(arguments))


def counts(score):
    return [f"{score[rate]['count']}/{score[rate]['of']}" for rate in ("caught", "false_alarms")]


def knowing(repo, *findings):
    return repo.reviewer(*findings or [claim()], script=SILENT_ON_THE_FIX)


def test_it_tells_a_good_reviewer_from_a_silent_and_a_noisy_one(history):
    noisy = history.reviewer(claim(quote="return total /", title="Suspicious arithmetic", detail=""))
    result = evaluate(history, knowing(history), history.reviewer(), noisy)
    assert [counts(score) for score in result["reviewers"]] == [["1/1", "0/1"], ["0/1", "0/1"], ["1/1", "1/1"]]
    assert (counts(result["panel"]), counts(result["panel_blocking"])) == (["1/1", "1/1"], ["0/1", "0/1"])
    assert (result["panel"]["calls"]["total"], result["usage"]["calls"], result["exit"]) == (6, 6, 0)


@pytest.mark.parametrize(
    ("finding", "outcome"),
    [
        (claim(quote="return total / max(len(scores), 1)"), "caught"),
        (claim(quote="total = sum(scores)"), "caught"),
        (claim(quote=None), "caught"),
        (claim(quote="LIMIT_8 = 8"), "missed"),
        (claim(quote="not in the file"), "missed"),
        (claim("note"), "missed"),
        (claim(criterion="test-coverage"), "missed"),
    ],
    ids=["removed line", "next line", "line alone", "elsewhere", "invented", "note", "asks for a test"],
)
def test_what_counts_as_caught(history, finding, outcome):
    [bug] = [case for case in evaluate(history, knowing(history, finding))["cases"] if case["kind"] == "bug"]
    assert bug["reviewers"][0]["outcome"] == outcome


def test_a_reviewer_finds_no_trace_of_the_fix_or_of_which_case_it_has(history):
    history.env |= {"OLDPWD": str(history.root), "GIT_DIR": str(history.root / ".git")}
    history.env |= {"SEEN": str(history.home), "LC_ALL": "C"}
    everything = "git cat-file --batch-all-objects --batch; grep -ra '' ..; env"
    outline = "git log --all --format='%an %ad %s %D'; git ls-files -co; git status -s"
    script = f'({everything}) | sed "s/[^ -~]//g" >> "$PROMPT"; ({outline}) > "$(mktemp $SEEN/XXXXXX)"'
    reviewer = history.reviewer(script=script)
    assert evaluate(history, reviewer)["exit"] == 0
    for seen in reviewer.prompts:
        assert "assert True" in seen
        assert "HIDDEN_" not in seen and history.root.name not in seen
        assert history.git("rev-parse", "--short", "HEAD~") not in seen
    first, second = (file.read_text() for file in history.home.glob("??????"))
    assert first == second


def test_the_repository_is_left_as_found(history):
    history.write({"stats.py": "unsaved = 1\n", "new.py": "x = 1\n"})

    def snapshot():
        files = (path for path in history.root.rglob("*") if path.is_file() and ".git/deepreview/" not in str(path))
        return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in files}

    before = snapshot()
    assert evaluate(history, history.reviewer(script="echo changed > stats.py"))["exit"] == 0
    assert snapshot() == before
    assert not list((history.scratch / "tmp").iterdir())


def test_a_second_run_pays_nothing_and_reports_the_same_cost(history):
    first, second = history.reviewer(claim(), script="sleep 0.05"), history.reviewer()
    earlier = evaluate(history, first)
    later = evaluate(history, first, second)
    assert (len(first.prompts), later["usage"]["calls"]) == (2, 2)
    assert later["reviewers"][0] == earlier["reviewers"][0]
    assert later["reviewers"][0]["seconds"]["total"] > 0


def test_the_call_limit_holds_across_cases_and_the_next_run_goes_on(history):
    panel = [knowing(history), history.reviewer()]
    cut = evaluate(history, *panel, "--max-calls", 3, "--jobs", 4)
    assert (sum(len(reviewer.prompts) for reviewer in panel), cut["exit"], cut["panel"]["unfinished"]) == (3, 3, 1)
    whole = evaluate(history, *panel, "--max-calls", 1)
    assert (whole["exit"], whole["panel"]["calls"]["total"], counts(whole["panel"])) == (0, 4, ["1/1", "0/1"])


def test_the_token_limit_holds(history):
    reviewer = history.reviewer()
    assert evaluate(history, reviewer, "--max-tokens", 1, "--jobs", 1)["exit"] == 3
    assert len(reviewer.prompts) < 2


def test_jobs_bounds_the_reviews_under_way(history):
    busy = history.scratch / "busy"
    alone = f"set -C; echo > {busy} || exit 1; sleep 0.2; /bin/rm {busy}"
    assert evaluate(history, history.reviewer(script=alone), history.reviewer(script=alone), "--jobs", 1)["exit"] == 0


@pytest.mark.parametrize("script", ["exit 1", "sleep 30", "echo 'Looks fine.'; exit"])
def test_an_unfinished_review_is_neither_a_miss_nor_clean(history, script):
    result = evaluate(history, history.reviewer(script=script), knowing(history), "--timeout", 1)
    failing, working = result["reviewers"]
    assert (counts(failing), failing["unfinished"], failing["caught"]["rate"]) == (["0/0", "0/0"], 2, None)
    assert (counts(working), counts(result["panel"]), result["exit"]) == (["1/1", "0/1"], ["0/0", "0/0"], 3)


def test_a_dry_run_lists_the_cases_and_calls_nothing(history):
    reviewer = history.reviewer()
    result = evaluate(history, reviewer, "--adversary", reviewer.spec, "--dry-run")
    assert (result["estimate"]["calls"], reviewer.prompts, result["exit"]) == (4, [], 0)
    assert "Fix HIDDEN_MESSAGE" in history.run("eval", *flags([reviewer]), "--dry-run").stdout


@pytest.mark.parametrize("interruption", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_cleans_up_and_keeps_its_answers(history, interruption):
    waiting = history.scratch / "waiting"
    hangs_once = f"[ -e {waiting}.next ] && [ ! -e {waiting} ] && touch {waiting} && sleep 60; touch {waiting}.next"
    reviewer = history.reviewer(script=hangs_once)
    command = [DEEPREVIEW, "eval", "--jobs", "1", "--reviewer", reviewer.spec]
    with subprocess.Popen(command, cwd=history.root, env=history.env, stderr=subprocess.PIPE, text=True) as running:
        while not waiting.exists() and running.poll() is None:
            time.sleep(0.05)
        running.send_signal(interruption)
        _, said = running.communicate(timeout=20)
    assert running.returncode != 0 and "Traceback" not in said
    assert not list((history.scratch / "tmp").iterdir())
    assert evaluate(history, reviewer)["usage"]["calls"] == 1


def test_an_interrupt_cleans_up_while_a_server_hangs(history):
    with ModelStub(lambda call: HANG) as stub:
        connect(history, stub)
        command = [DEEPREVIEW, "eval", "--reviewer", "openai:model"]
        with subprocess.Popen(command, cwd=history.root, env=history.env) as running:
            while len(stub.calls) < 2 and running.poll() is None:
                time.sleep(0.05)
            running.send_signal(signal.SIGINT)
            assert running.wait(20) == 130
    assert not list((history.scratch / "tmp").iterdir())


def test_the_installed_agents_are_measured_with_their_tokens(history):
    def knows(call):
        undone = re.search(r"(?m)^\W*\d*\W*-.*max\(len", call.prompt)
        return answer(call, claim()) if undone else answer(call)

    history.write({".deep-review/config.yaml": "reviewers: [claude, codex]\nreview_model: chosen-model\n"})
    with ModelStub(knows) as stub:
        connect(history, stub, "claude", "codex")
        first, again = evaluate(history), evaluate(history)
    assert [(score["name"], *counts(score)) for score in first["reviewers"]] == [
        ("claude", "1/1", "0/1"),
        ("codex", "1/1", "0/1"),
    ]
    assert counts(first["panel_blocking"]) == ["1/1", "0/1"]
    assert first["panel"]["tokens"]["total"] > 0 and again["panel"] == first["panel"]
    assert again["usage"]["calls"] == 0
    assert "chosen-model" in {call.model for call in stub.calls}
    assert not any("HIDDEN_" in call.text for call in stub.calls)


def test_a_reviewer_that_never_answers_is_given_up(history):
    for number in range(3):
        history.commit({"later.py": f"LIMIT = {number}\n"}, "Fix the limit")
    reviewer = history.reviewer(script="exit 1")
    assert evaluate(history, reviewer, "--jobs", 1)["reviewers"][0]["unfinished"] == 8
    assert len(reviewer.prompts) == 4


def test_a_folder_of_cases_needs_no_repository(folder):
    bug = "version: 1\nkind: bug\nfaults: [{path: stats.py, line: 3}]\n"
    folder.write({"cases/a/case.yaml": bug, "cases/a/before/stats.py": FIXED, "cases/a/after/stats.py": BUGGY})
    folder.write({"cases/b/case.yaml": "version: 1\nkind: control\n", "cases/b/after/stats.py": FIXED})
    assert counts(evaluate(folder, "--cases", "cases", knowing(folder))["reviewers"][0]) == ["1/1", "0/1"]


def test_a_reviewer_script_named_from_the_project_root(history):
    history.write({"tools/review.sh": "echo '{\"findings\": []}'\n"})
    [score] = evaluate(history, "--reviewer", "command:sh tools/review.sh")["reviewers"]
    assert (score["name"], counts(score)) == ("command:sh tools/review.sh", ["0/1", "0/1"])


def test_old_settings_do_not_bend_the_score(repo):
    repo.commit({"stats.py": BUGGY, ".deep-review/config.yaml": "exclude: stats.py\n", ".deepreview": "broken: ["})
    repo.commit({"stats.py": FIXED}, "Fix empty lists")
    repo.commit({".deep-review/config.yaml": ""})
    assert counts(evaluate(repo, knowing(repo))["reviewers"][0]) == ["1/1", "0/1"]


def test_the_table(history):
    shown = history.run("eval", "--reviewer", knowing(history).spec).stdout
    assert all(words in shown for words in ("Bugs caught", "False alarms", "1/1", "100%", "21-100%", "Panel"))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "reviewer"),
        (["--repositories", "."], "--cases"),
        (["--reviewer", "clod"], "clod"),
        (["--reviewer", "command:cat", "--cases", ".", "--fix", "HEAD"], "--cases"),
        (["--reviewer", "command:cat", "--limit", "0"], "--limit"),
    ],
)
def test_wrong_calls(history, arguments, cause):
    done = history.run("eval", *arguments)
    assert done.returncode == 2 and cause in done.stderr


def test_outside_git_it_asks_for_a_folder_of_cases(folder):
    done = folder.run("eval", "--reviewer", "command:cat")
    assert done.returncode == 2 and "--cases" in done.stderr
