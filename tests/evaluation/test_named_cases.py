"""`eval --cases FILE`, and the `host` reviewer."""

import json
import shlex
import subprocess
from pathlib import Path

import pytest

from support.sandbox import AVERAGE, claim

HEADER = "".join(f"LIMIT_{number} = {number}\n" for number in range(9))


@pytest.fixture
def shipped(repo):
    """A bug on line 3, which has moved down by the time that it is fixed."""
    repo.commit({"stats.py": "", "old.py": "gone = 1\n"})
    repo.git("rm", "old.py")
    repo.commit({"stats.py": AVERAGE, "tests/test_stats.py": "assert True\n"}, "HIDDEN_MESSAGE")
    change = repo.git("rev-parse", "HEAD")
    repo.commit({"stats.py": HEADER + AVERAGE, "later.py": "HIDDEN_LATER = 1\n"})
    fixed = AVERAGE.replace("len(scores)", "(len(scores) or HIDDEN_FIX)")
    repo.commit({"stats.py": HEADER + fixed, "tests/test_stats.py": "assert 1\n"})
    repo.git("clone", "--bare", ".", str(repo.scratch / "clones/shop/stats"))
    return {"name": "HIDDEN_NAME", "repository": "shop/stats", "change": change, "fix": "HEAD", "bug": "HIDDEN_BUG"}


def arguments(repo, *cases):
    """The file as Windows saves it, with a blank line."""
    file = repo.scratch / "cases.jsonl"
    file.write_text("".join(json.dumps(case) + "\r\n\r\n" for case in cases), encoding="utf-8-sig")
    return "eval", "--cases", file, "--repositories", repo.scratch / "clones"


def test_the_faulty_lines_are_those_that_the_fix_edited_where_they_were_then(repo, shipped):
    given = {"name": "given", "change": shipped["change"], "faults": [{"path": "stats.py", "line": 1}], "note": "Any"}
    control = {"name": "control", "change": "HEAD"}
    result = repo.json(*arguments(repo, shipped, given, control), "--reviewer", repo.reviewer(claim()).spec)
    assert [[fault["line"] for fault in case["faults"]] for case in result["cases"]] == [[3], [1], []]
    assert [case["panel"]["outcome"] for case in result["cases"]] == ["caught", "caught", "false_alarm"]
    assert result["cases"][0]["panel"]["findings"][0]["detail"] == claim()["detail"]


def test_the_host_answers_in_a_checkout_that_holds_nothing_later(repo, shipped):
    command = (*arguments(repo, shipped), "--reviewer", "host", "--reviewer", repo.reviewer().spec)
    first = repo.json(*command)
    [waiting] = first["cases"][0]["reviewers"][0]["waiting"]
    folder = Path(waiting["folder"])
    assert first["exit"] == 3 and "total / len(scores)" in Path(waiting["prompt_file"]).read_text()
    assert (folder / "tests/test_stats.py").exists() and not (folder / "old.py").exists()
    objects = subprocess.check_output(["git", "cat-file", "--batch", "--batch-all-objects"], cwd=folder, env=repo.env)
    files = b"".join(file.read_bytes() for file in folder.rglob("*") if file.is_file())
    assert b"HIDDEN" not in objects + files + json.dumps(waiting).encode() and not folder.is_relative_to(repo.root)

    (folder / "notes.txt").write_text("A subagent is at work.")
    assert waiting["submit"] in repo.run(*command).stdout and (folder / "notes.txt").exists()
    repo.run(*shlex.split(waiting["submit"])[1:], stdin=json.dumps({"findings": [claim()]}))
    for _ in range(2):
        last = repo.json(*command)
        assert [attempt["outcome"] for attempt in last["cases"][0]["reviewers"]] == ["caught", "missed"]
        assert (last["cases"][0]["panel"]["outcome"], last["exit"], folder.exists()) == ("caught", 0, False)


@pytest.mark.parametrize(
    ("fields", "told"),
    [
        ({"repository": "shop/other"}, "git clone https://github.com/shop/other"),
        ({"change": "0" * 40}, "lacks the commit 0000"),
        ({"change": 7}, "$.change"),
        ({"fix": None}, "needs its 'fix'"),
        ({"faults": [{"path": "stats.py", "line": 4}]}, "no lines stats.py:4"),
        ({"name": "HIDDEN_NAME"}, "also named"),
    ],
)
def test_a_bad_case_stops_the_run_before_any_call(repo, shipped, fields, told):
    reviewer = repo.reviewer()
    done = repo.run(*arguments(repo, shipped, {**shipped, "name": "b", **fields}), "--reviewer", reviewer.spec)
    assert done.returncode == 2 and "cases.jsonl:3: " in done.stderr and told in done.stderr and not reviewer.prompts
