import json
import os
import pty
import subprocess

import pytest
import yaml

from support.sandbox import DEEPREVIEW

RULES, FITNESS = ".deep-review/rules.yaml", ".deep-review/fitness.json"
CONFIG = ".deep-review/config.yaml"
PYTHON = {
    "src/app/__init__.py": "",
    "src/app/web/routes.py": "from app.logic import orders\n\ndef show_order():\n    pass\n",
    "src/app/logic/orders.py": "from app import config\nfrom app.db import rows\n\ndef find_order():\n    pass\n",
    "src/app/db/rows.py": "def read_row():\n    pass\n",
    "src/app/config.py": "",
    "tests/db/test_rows.py": "from app.web import routes\n",
}
TYPESCRIPT = {
    "src/ui/page.ts": "import { loadUser } from '../model/user';\nexport function showPage() {}\n",
    "src/model/user.ts": "export function loadUser() {}\n",
}
GO = {
    "go.mod": "module example.invalid/app\n",
    "server/server.go": 'package server\nimport "example.invalid/app/disk"\nfunc handleRequest() {}\n',
    "disk/disk.go": "package disk\nfunc ReadFile() {}\n",
}


def everything_in(project):
    return {path: path.read_bytes() for path in project.root.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "files, layers, naming, rule",
    [
        (PYTHON, ["web", "logic", "db"], "snake_case", "python_pitfalls"),
        (TYPESCRIPT, ["ui", "model"], "camelCase", "javascript_pitfalls"),
        (GO, ["server", "disk"], "camelCase", "go_pitfalls"),
    ],
)
def test_the_policy_fits_the_project_and_loads_cleanly(repo, files, layers, naming, rule):
    repo.land({**files, "vendor/other/lib.rb": "binding.pry\n"})
    assert repo.run("init", "--yes", cwd="vendor").returncode == 0
    written = yaml.safe_load(repo.read(RULES))
    assert (written["architecture"]["layers"], written["style"]["naming"]) == (layers, naming)
    listing, checked = repo.json("rules"), repo.json("check", "--all")
    assert ([listed["name"] for listed in listing["rules"]], listing["problems"]) == ([rule], [])
    assert (checked["verdict"], checked["problems"]) == ("APPROVE", [])


def test_the_rules_then_catch_what_breaks_them(repo):
    repo.land(PYTHON)
    repo.run("init", "--yes")
    repo.write({"src/app/db/rows.py": "from app.web import routes\nbreakpoint()\n"})
    found = {finding["rule"] for finding in repo.json("check")["findings"]}
    assert found == {"architecture:layers", "fitness:no-import-cycles", "fitness:no-python-debugger"}


def test_every_stock_rule_and_pattern_works(repo):
    endings = ["py", "ts", "go", "rs", "java", "cs", "c", "rb", "php", "swift", "sh"]
    repo.land(dict.fromkeys([*(f"a.{e}" for e in endings), "db/migrations/1.sql", ".github/workflows/a.yml"], "\n"))
    repo.run("init", "--yes")
    listing = repo.json("rules")
    assert (len(listing["rules"]), listing["problems"]) == (13, [])
    faults = {"a.ts": "debugger;\nit.only('a', f);\n", "a.rs": "dbg!(x);\n", "a.rb": "byebug\n", "a.php": "dd($x);\n"}
    repo.write({**faults, "a.py": "import pdb; pdb.set_trace()\n"})
    checked = repo.json("check")
    assert (len({finding["rule"] for finding in checked["findings"]}), checked["problems"]) == (6, [])


@pytest.mark.parametrize("files", [{"a.py": "import b\n", "b.py": "import a\n"}, {"a.py": "import b\ndef (:\n"}])
def test_a_rule_that_would_fail_today_is_advisory(repo, files):
    repo.land(files)
    assert "no-import-cycles: advisory" in repo.run("init", "--yes").stdout
    assert json.loads(repo.read(FITNESS))["rules"][0]["severity"] == "advisory"
    assert repo.run("check", "--all").returncode == 0


def test_mixed_names_declare_no_convention(repo):
    repo.land({"a.py": "def one_way():\n    pass\ndef otherWay():\n    pass\n"})
    repo.run("init", "--yes")
    assert "naming" not in yaml.safe_load(repo.read(RULES))["style"]


@pytest.mark.parametrize("files", [{}, PYTHON])
@pytest.mark.parametrize("in_git", [False, True])
def test_a_project_with_no_commit(folder, files, in_git):
    folder.write(files)
    if in_git:
        folder.git("init", "--quiet")
    before = everything_in(folder)
    assert "max_file_lines: 300" in folder.run("init", "--dry-run", "--yes").stdout
    assert everything_in(folder) == before
    assert folder.run("init", "--yes").returncode == 0
    assert ("architecture" in yaml.safe_load(folder.read(RULES))) == bool(files)
    assert folder.json("check", "--all")["problems"] == []


def test_with_no_terminal_it_says_what_to_do(repo):
    done = repo.run("init", stdin="y\ny\ny\n")
    assert done.returncode == 2 and "--yes" in done.stderr and repo.git("status", "--short") == ""


def test_a_terminal_is_asked_about_each_file(repo):
    repo.land(PYTHON)
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"\nn\ny\n")
    done = subprocess.run(
        [DEEPREVIEW, "init"], cwd=repo.root, env=repo.env, stdin=terminal, stdout=terminal, timeout=60
    )
    os.close(terminal)
    os.close(keyboard)
    assert done.returncode == 0
    assert repo.git("ls-files", "--others").split() == [RULES, ".deepreview"]


def test_nothing_is_overwritten(repo):
    repo.land({**PYTHON, RULES: "# ours\n"})
    (repo.root / ".deepreview").symlink_to("missing")
    assert f"{RULES} exists" in repo.run("init", "--yes").stdout
    assert repo.read(RULES) == "# ours\n" and repo.git("ls-files", "--others").split() == [FITNESS, ".deepreview"]
    before = everything_in(repo)
    assert "Nothing was written" in repo.run("init", "--yes").stdout and everything_in(repo) == before


def test_nothing_is_written_through_a_symlink(repo):
    (repo.root / ".deep-review").symlink_to(repo.home)
    done = repo.run("init", "--yes")
    assert done.returncode == 2 and "symlink" in done.stderr and not (repo.home / "rules.yaml").exists()


def test_files_that_git_ignores_are_pointed_out(repo):
    repo.land({".gitignore": ".deep-review/\n"})
    assert f"Git ignores {RULES}" in repo.run("init", "--yes").stdout


def lines(number):
    return "".join(f"x{n} = {n}\n" for n in range(number))


def proposal(repo):
    return {file["path"]: file for file in repo.json("init", "--dry-run")["files"]}


def test_it_says_how_often_each_rule_would_have_spoken(repo):
    repo.land(PYTHON)
    repo.land({"src/app/db/rows.py": "from app.web import routes\n"})
    repo.land({"README.md": "No source changes.\n"})
    repo.land(PYTHON)
    assert "architecture:layers would have warned in 1 of 3 commits" in repo.run("init", "--dry-run").stdout
    assert {"rule": "fitness:no-import-cycles", "effect": "blocked", "commits": 1} in proposal(repo)[FITNESS]["trials"]


def test_rules_that_recent_commits_broke_are_not_proposed(repo):
    for _ in range(2):
        repo.land({**PYTHON, "src/app/db/rows.py": "from app.web import routes\n", "long.py": lines(350)})
        repo.land({**PYTHON, "long.py": ""})
    files = proposal(repo)
    rules = yaml.safe_load(files[RULES]["text"])
    assert "architecture" not in rules and rules["style"]["max_file_lines"] == 400
    assert "no-import-cycles" not in files[FITNESS]["text"] and "no-python-debugger" in files[FITNESS]["text"]


def test_tests_and_generated_files_neither_set_the_limit_nor_break_it(repo):
    others = dict.fromkeys(["test_a.py", "a_pb2.py", "migrations/0001_a.py"], lines(900))
    repo.land({"a.py": "", **others})
    repo.run("init", "--yes")
    repo.land(dict.fromkeys(others, ""))
    repo.write({**others, "a.py": lines(301)})
    assert [finding["path"] for finding in repo.json("check")["findings"]] == ["a.py"]


def test_a_fixture_that_does_not_parse_leaves_the_rule_required(repo):
    repo.land({"a.py": "", "tests/fixtures/broken.py": "def (:\n"})
    rule = json.loads(proposal(repo)[FITNESS]["text"])["rules"][0]
    assert (rule["severity"], rule["exclude"]) == ("required", ["tests/fixtures/broken.py"])


def test_a_host_gets_the_proposal_as_json_and_writes_the_chosen_files(repo):
    repo.land(PYTHON)
    files = proposal(repo)
    assert list(files) == [RULES, FITNESS, ".deepreview"] and repo.git("status", "--short") == ""
    assert repo.json("init", "--yes", "--only", f"./{FITNESS}")["written"] == [FITNESS]
    assert repo.git("ls-files", "--others") == FITNESS and repo.read(FITNESS) == files[FITNESS]["text"]
    assert repo.json("init", "--dry-run")["existing"] == [FITNESS]
    wrong = repo.run("init", "--yes", "--only", ".deep-review/rules.yml")
    assert wrong.returncode == 2 and f"Did you mean '{RULES}'" in wrong.stderr


def test_written_standards_are_offered_as_guidelines_and_reach_the_prompt(repo):
    standards = {"AGENTS.md": "Money is whole cents.\n", "docs/STYLE.md": "No globals.\n"}
    (repo.root / "CLAUDE.md").symlink_to("AGENTS.md")
    (repo.root / "GEMINI.md").symlink_to(repo.home / "elsewhere.md")
    repo.land({**standards, "CONTRIBUTING.md": "\n", "REVIEW.md": "Applies unlisted.\n", "a.py": ""})
    assert repo.json("init", "--yes", "--only", CONFIG)["written"] == [CONFIG]
    assert yaml.safe_load(repo.read(CONFIG)) == {"guidelines": list(standards)}
    repo.land({})
    repo.write({"a.py": "price = 0.1\n"})
    reviewer = repo.reviewer()
    repo.review("--reviewer", reviewer.spec)
    assert "Money is whole cents." in reviewer.prompts[0]


def test_a_config_that_exists_gets_advice_and_no_edit(repo):
    repo.land({"AGENTS.md": "Money is whole cents.\n", CONFIG: "jobs: 2\n"})
    assert "add `guidelines: [AGENTS.md]`" in repo.run("init", "--yes").stdout and repo.read(CONFIG) == "jobs: 2\n"
    repo.write({CONFIG: "guidelines: AGENTS.md\n"})
    assert repo.json("init", "--dry-run")["advice"] is None


def test_the_workflow_for_the_remote_is_offered_once(repo):
    workflow = ".github/workflows/deepreview.yml"
    repo.git("remote", "add", "origin", "git@github.com:team/project.git")
    assert repo.json("init", "--yes", "--only", workflow)["written"] == [workflow]
    assert "pull_request" in repo.read(workflow) and workflow not in proposal(repo)
