import json

import pytest

from support.sandbox import AVERAGE, rule_yaml

PROJECT = ".deep-review/config.yaml"
USER = "../home/.config/deepreview/config.yaml"


def names(result):
    return [reviewer["name"] for reviewer in result["reviewers"]]


def test_the_panel_comes_from_the_first_place_that_names_one(repo):
    by_flag, by_variable, by_user = (repo.reviewer() for _ in range(3))
    repo.write({"a.py": AVERAGE, USER: json.dumps({"reviewers": [by_user.spec]})})
    assert names(repo.review()) == [by_user.spec]
    repo.write({PROJECT: "reviewers: claude\nadversaries: [codex]\n"})
    assert names(repo.review("--dry-run")) == ["claude", "codex"]
    repo.env["DEEPREVIEW_REVIEWERS"] = f" {by_variable.spec} ,"
    assert names(repo.review()) == [by_variable.spec]
    assert names(repo.review(by_flag)) == [by_flag.spec]


@pytest.mark.parametrize(
    "text",
    [
        "reviewers: [host]",
        "adversaries: ' Command:true'",
        "rule_reviewers: ['openai:m@http://x']",
        "base_url: http://x",
    ],
)
def test_a_project_names_no_program_and_no_address(repo, text):
    repo.land({PROJECT: text})
    repo.write({"a.py": AVERAGE})
    result = repo.review(repo.reviewer())
    assert (result["verdict"], [p["path"] for p in result["problems"]]) == ("INCOMPLETE", [PROJECT])


def test_the_plugins_keys_stop_nothing_even_in_an_ignored_file(repo):
    text = "review_model: opus\ncodex_notified: false\nlast_review: null\napp_qa:\n  url: null\nmax_calls: 0\n"
    repo.write({".gitignore": ".deep-review/\n", PROJECT: text, "a.py": AVERAGE})
    assert repo.review(repo.reviewer())["verdict"] == "INCOMPLETE"
    result = repo.review(repo.reviewer(), "--max-calls", 1)
    assert (result["verdict"], result["problems"]) == ("APPROVE", [])


def test_a_misspelt_key_warns_and_a_bad_value_is_an_error(repo):
    repo.write({PROJECT: "max-calls: 3\njobs: 0\n"})
    assert [(p["level"], p["line"]) for p in repo.json("plan")["problems"]] == [("warning", 1), ("error", 2)]


def test_rule_reviewers(repo):
    first, second, cheap = (repo.reviewer() for _ in range(3))
    repo.land({".deepreview": rule_yaml()})
    repo.write({"a.py": AVERAGE, USER: json.dumps({"rule_reviewers": [cheap.spec]})})
    repo.review(first, second)
    assert [len(reviewer.prompts) for reviewer in (first, second, cheap)] == [1, 1, 1]
    repo.write({USER: "rule_reviewers: all\n"})
    repo.review(first, second)
    assert [len(reviewer.prompts) for reviewer in (first, second, cheap)] == [2, 2, 1]
