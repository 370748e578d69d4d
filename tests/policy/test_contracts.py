import json

import pytest
import yaml

from support.sandbox import AVERAGE

PATH = ".deep-review/contracts/SLICE-007.yml"
CONTRACT = """\
# Agreed at planning
slice: SLICE-007
title: Averages
created_at: 2026-04-08T10:00:00Z
criteria:
  - id: C1   # the main one
    description: No scores gives zero
    prerequisites: [A_SEEDED_DATABASE]
    status: null  # filled in by review
    evidence:
  - {id: C2, description: Rounds to two places, verification: mixed}
  - id: C3
    description: Reads well aloud
    verification: manual
    status: PASS
    evidence: CONFIRMED_IN_PERSON
"""


def judging(repo, status, evidence="stats.py:3"):
    entries = [
        {"slice": "SLICE-007", "id": name, "status": status, "evidence": evidence} for name in ("C1", "C2", "C3")
    ]
    return repo.reviewer(criteria=entries)


def statuses(result):
    return [criterion["status"] for criterion in result["contracts"][0]["criteria"]]


@pytest.fixture
def change(repo):
    repo.land({PATH: CONTRACT})
    repo.write({"stats.py": AVERAGE})
    return repo


def test_reviewers_that_disagree_give_partial_and_a_skip_abstains(change):
    result = change.review(judging(change, "PASS"), judging(change, "FAIL"))
    assert (result["verdict"], statuses(result)) == ("CONCERN", ["PARTIAL", "PARTIAL", "SKIP"])
    assert change.review(judging(change, "SKIP"), judging(change, "FAIL"))["verdict"] == "REQUEST_CHANGES"


def test_a_contract_that_is_asked_for_cannot_be_skipped(change):
    reviewer = judging(change, "SKIP")
    assert change.review(reviewer)["verdict"] == "APPROVE"
    assert change.review(reviewer, "--contract", "SLICE-007")["verdict"] == "INCOMPLETE"
    assert change.review(reviewer, "--contract")["verdict"] == "INCOMPLETE"
    assert len(reviewer.prompts) == 3
    assert change.review(judging(change, "FAIL"), "--contract", "--pr")["verdict"] == "REQUEST_CHANGES"


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_results_are_written_back_and_reach_no_prompt(change, newline):
    change.land({PATH: "\ufeff" + CONTRACT.replace("\n", newline)})
    change.write({"more.py": "a = 1\n"})
    reviewer = judging(change, "PASS", 'Line 3: "é" # | x')
    assert "Line 3" in change.read(change.review(reviewer, "--update-contracts")["report"])
    text = change.read(PATH)
    assert [(c["status"], c["evidence"]) for c in yaml.safe_load(text)["criteria"]] == [
        ("PASS", 'Line 3: "é" # | x'),
        ("PASS", 'Line 3: "é" # | x'),
        ("PASS", "CONFIRMED_IN_PERSON"),
    ]
    assert all(comment in text for comment in ("# Agreed", "# the main one", "# filled in by review"))
    assert change.review(reviewer, "--update-contracts")["usage"]["calls"] == 0
    assert change.read(PATH) == text
    assert "A_SEEDED_DATABASE" in reviewer.prompts[0]
    assert "CONFIRMED_IN_PERSON" not in reviewer.prompts[0]


def test_missing_fields_are_added_after_a_block_of_text(change):
    change.write({PATH: "criteria:\n- id: C1\n  description: |\n    Two\n    lines\n\n# The end\n"})
    change.review(judging(change, "FAIL"), "--update-contracts")
    [criterion] = yaml.safe_load(change.read(PATH))["criteria"]
    assert criterion == {"id": "C1", "description": "Two\nlines\n", "status": "FAIL", "evidence": "stats.py:3"}


def test_in_a_split_review_the_contract_is_one_task(change):
    change.write({f"f{n}.txt": f"line of file {n}\n" * 9000 for n in range(4)})
    reviewer = judging(change, "PASS")
    result = change.review(reviewer)
    assert (result["verdict"], len(result["contracts"])) == ("APPROVE", 1)
    assert sum("No scores gives zero" in prompt for prompt in reviewer.prompts) == 1 < len(reviewer.prompts)


def test_only_the_newest_receipt_counts(repo):
    head = repo.git("rev-parse", "HEAD")
    receipt = {"payload": {"health_report": {"scan_commit": head, "drift": "DEAD_EXPORTS"}}}
    repo.write({".gitignore": ".deep-work/\n", ".deep-work/one/session-receipt.json": json.dumps(receipt)})
    reviewer = repo.reviewer()
    repo.review(reviewer)
    repo.write({".deep-work/sessions/two/receipt.json": "{ broken"})
    repo.review(reviewer)
    assert ["DEAD_EXPORTS" in prompt for prompt in reviewer.prompts] == [True, False]


@pytest.mark.parametrize("flags", [(), ("--base-policy",)])
def test_a_change_that_breaks_a_contract_is_an_error(repo, flags):
    old_and_broken = PATH.replace("007", "001")
    repo.land({PATH: CONTRACT, old_and_broken: "a: [\n"})
    repo.write({PATH: CONTRACT + "a: [\n", old_and_broken: "b: [\n"})
    result = repo.json("check", *flags)
    assert [(p["level"], p["path"]) for p in result["problems"]] == [("error", PATH), ("warning", old_and_broken)]
    assert result["verdict"] == "INCOMPLETE"
