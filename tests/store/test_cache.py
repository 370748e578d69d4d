import json
import os
import time

import pytest

from support.sandbox import AVERAGE, claim, rule_yaml


@pytest.fixture
def change(repo):
    repo.land({".deepreview": rule_yaml()})
    repo.write({"stats.py": AVERAGE})
    return repo


def records(repo):
    return [file for file in (repo.root / ".git/deepreview").rglob("*") if file.is_file()]


@pytest.mark.parametrize(
    "damage", [lambda text: text[:40], lambda text: text.replace("critical", "note"), lambda _: "[]"]
)
def test_a_damaged_entry_is_a_miss(change, damage):
    reviewer = change.reviewer(claim("critical"))
    change.review(reviewer)
    for file in records(change):
        file.write_text(damage(file.read_text()))
    result = change.review(reviewer)
    assert (result["verdict"], result["usage"]["calls"]) == ("REQUEST_CHANGES", 2)


def test_a_stance_has_its_own_answers(change):
    reviewer = change.reviewer()
    change.review(reviewer, "--rule", "general")
    assert change.review("--adversary", reviewer.spec, "--rule", "general")["usage"]["calls"] == 1


def test_plan_skips_a_task_only_while_its_last_review_was_clean(change):
    change.review(change.reviewer(claim("note")))
    assert change.json("plan")["passed"] == 1
    change.review(change.reviewer(claim()))
    assert change.json("plan")["passed"] == 0


def test_plan_skips_a_split_task_whose_parts_were_all_clean(repo):
    repo.land({".deepreview": rule_yaml(include="*.txt", strategy="matches_together")})
    repo.write({f"f{n}.txt": f"line of file {n}\n" * 9000 for n in range(4)})
    reviewer = repo.reviewer()
    repo.review(reviewer, "--rule", "style", "--max-calls", 1)
    assert repo.json("plan")["passed"] == 0
    repo.review(reviewer, "--rule", "style")
    assert repo.json("plan")["passed"] == 1


def test_an_answer_counts_even_if_the_cache_cannot_be_written(change):
    change.write({".git/deepreview": "in the way"})
    result = change.review(change.reviewer())
    assert (result["verdict"], [p["level"] for p in result["problems"]]) == ("APPROVE", ["warning"])


def test_what_is_unused_for_a_month_is_pruned_and_what_is_used_stays(change):
    old, current = change.reviewer(), change.reviewer()
    change.review(old)
    change.review(current)
    change.write({".git/deepreview/not-ours.txt": "kept"})
    for file in records(change):
        os.utime(file, (time.time() - 40 * 86_400,) * 2)
    assert [change.review(reviewer)["usage"]["calls"] for reviewer in (current, current, old)] == [0, 0, 2]
    assert change.read(".git/deepreview/not-ours.txt") == "kept"


def test_a_cache_folder_in_the_project_is_ignored_by_git(change):
    change.write({"ci/run.sh": "true\n"})
    reviewer = change.reviewer()
    assert [change.review(reviewer, "--cache-dir", "ci")["usage"]["calls"] for _ in range(2)] == [2, 0]
    assert change.git("status", "--porcelain", "-uall") == "?? ci/run.sh\n?? stats.py"
    (change.root / "ci/.gitignore").unlink()
    assert change.review(reviewer, "--cache-dir", "ci")["changed_files"] == ["ci/run.sh", "stats.py"]


def test_recurring_patterns_reach_general_and_no_cache_key(repo):
    repo.land({".deep-review/.gitignore": "# The team's own\n"})
    reviewers = {name: repo.reviewer(claim(path=name, category="Error handling")) for name in ("a.py", "b.py", "c.py")}
    repo.write(dict.fromkeys(reviewers, AVERAGE))
    for reviewer in (*reviewers.values(), reviewers["a.py"]):
        result = repo.review(reviewer)
    [entry] = json.loads(repo.read(".deep-review/recurring-findings.json"))["findings"]
    assert (entry["category"], entry["occurrences"], result["usage"]["calls"]) == ("error-handling", 3, 0)
    assert ".deep-review" not in repo.git("status", "--porcelain")
    fresh = repo.reviewer()
    repo.review(fresh)
    assert "error-handling, 3 times" in fresh.prompts[0]
