from support.sandbox import AVERAGE, rule_yaml


def test_plan_pass_and_plan_again(repo):
    repo.land({".deepreview": rule_yaml() + rule_yaml("wide", lifecycle="pull_request"), "old.py": AVERAGE})
    repo.write({"stats.py": AVERAGE})
    planned = repo.tool("get_review_instructions", autostart_reviews_if_possible=False, files=None)
    assert {**planned, "exit": 0} == repo.json("plan")
    [task] = planned["tasks"]
    assert repo.tool("mark_review_as_passed", review_id=task["id"]) == {"passed": task["id"]}
    assert repo.tool("get_review_instructions", files=[])["tasks"] == []
    [task] = repo.tool("get_review_instructions", files="old.py", review_cadence="pull_request")["tasks"]
    assert (task["rule"], task["files"]) == ("wide", ["old.py"])


def test_an_id_or_a_file_that_does_not_exist_is_an_error(repo):
    assert "planned here" in repo.tool("mark_review_as_passed", review_id="made-up")["error"]
    assert "does not exist" in repo.tool("get_review_instructions", files=["gone.py"])["error"]


def test_rules_of_every_cadence_are_listed_and_so_is_a_broken_file(repo):
    rules = rule_yaml() + rule_yaml("prose", "*.md", lifecycle="pull_request")
    repo.write({".deepreview": rules, "src/.deepreview": "["})
    style, prose, broken = repo.tool("get_configured_reviews")
    assert [rule["name"] for rule in (style, prose, broken)] == ["style", "prose", "PARSE_ERROR:src/.deepreview"]
    assert broken.keys() == style.keys()
    assert repo.tool("get_configured_reviews", only_rules_matching_files=["planned.py"]) == [style, broken]
