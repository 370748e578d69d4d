import pytest

from support.sandbox import AVERAGE, rule_yaml

BLOCK = """\
first:
  description: One
  match:
    include: ["*.py"]
  review:
    strategy: individual
    instructions: Look.
"""


@pytest.mark.parametrize(
    ("old", "new", "line", "words"),
    [
        ("include", "includes", 4, "Did you mean 'include'?"),
        ("individual", "matches-together", 6, "Did you mean 'matches_together'?"),
        ("  description: One\n", "", 1, "needs the key 'description'"),
        ('["*.py"]', "[]", 4, "at least one glob"),
        ("Look.", "", 7, "no value"),
        ("Look.", "{file: ../../outside.md}", 7, "out of the project"),
        ("Look.", "{file: .git/config}", 7, "out of the project"),
        ("Look.", "Look.\n    review_depth: lightweight", 8, "job.yml"),
    ],
)
def test_a_broken_rule_is_named_and_its_neighbour_loads(repo, old, new, line, words):
    repo.write({".deepreview": BLOCK.replace(old, new) + rule_yaml("second"), "a.py": AVERAGE})
    listed = repo.json("rules")
    [problem] = listed["problems"]
    assert (listed["exit"], problem["path"], problem["line"]) == (2, ".deepreview", line)
    assert words in problem["message"]
    assert [rule["name"] for rule in listed["rules"]] == ["second"]


def test_symlinks_may_stay_in_the_project_and_not_leave_it(repo):
    (repo.scratch / "private.md").write_text("PRIVATE")
    repo.write({"shared.yml": rule_yaml(), "a/x.py": "", "b/x.py": "", "c/x.py": ""})
    repo.write({"c/.deepreview": rule_yaml(instructions={"file": "link/private.md"})})
    (repo.root / "a/.deepreview").symlink_to("../shared.yml")
    (repo.root / "b/.deepreview").symlink_to(repo.scratch / "private.md")
    (repo.root / "c/link").symlink_to(repo.scratch)
    repo.git("add", "--all")
    for scope in ("branch", "staged"):
        plan = repo.json("plan", "--scope", scope)
        assert [task["files"] for task in plan["tasks"]] == [["a/x.py"]]
        assert [problem["path"] for problem in plan["problems"]] == ["b/.deepreview", "c/.deepreview"]


def test_ignored_folders_hold_no_policy(repo):
    repo.write({".gitignore": "build/\n", "build/.deepreview": "broken: ["})
    assert repo.json("rules") == {"version": 1, "rules": [], "problems": [], "exit": 0}


def test_rules_for_a_path_and_a_glob_that_matches_nothing(repo):
    repo.write({".deepreview": rule_yaml() + rule_yaml("docs", "doc/**", lifecycle="pull_request"), "src/a.py": ""})
    listed = repo.json("rules")
    assert [rule["cadence"] for rule in listed["rules"]] == ["change_cycle", "pull_request"]
    assert [(p["level"], p["line"], "doc/**" in p["message"]) for p in listed["problems"]] == [("warning", 2, True)]
    assert [rule["name"] for rule in repo.json("rules", "a.py", cwd="src")["rules"]] == ["style"]


def test_an_unknown_rule_is_a_wrong_call_and_an_idle_cadence_warns(repo):
    repo.write({".deepreview": rule_yaml(), "a.py": AVERAGE})
    done = repo.run("review", "--rule", "stile")
    assert (done.returncode, "Did you mean 'style'?" in done.stderr) == (2, True)
    result = repo.review(repo.reviewer(), "--pr")
    assert (result["verdict"], [p["level"] for p in result["problems"]]) == (None, ["warning"])


def test_a_glob_may_reach_out_of_its_folder_and_not_out_of_the_project(repo):
    rules = rule_yaml(include=["../src/*.py", "*.md"]) + rule_yaml("escapes", "../../*.py")
    repo.write({"[docs]/.deepreview": rules, "[docs]/a.md": "", "d/a.md": "", "src/a.py": ""})
    plan = repo.json("plan")
    assert [task["files"] for task in plan["tasks"]] == [["[docs]/a.md"], ["src/a.py"]]
    assert [problem["line"] for problem in plan["problems"]] == [2]
