import json
import os
import re
import shutil
import sys

import pytest

from support.programs import add_programs

CHECKS = ["fitness:no-cycles", "architecture:layers", "entropy:duplicate"]


@pytest.fixture
def machine(folder):
    """No git identity, and a temporary folder of its own."""
    (folder.home / ".gitconfig").unlink()
    (folder.scratch / "temp files").mkdir()
    folder.env["TMPDIR"] = str(folder.scratch / "temp files")
    return folder


def samples(machine):
    return list((machine.scratch / "temp files").glob("deepreview-demo-*"))


def test_with_no_model_the_checks_send_the_change_back(machine):
    done = machine.run("demo")
    [sample] = samples(machine)
    assert done.returncode == 0 and list(machine.root.iterdir()) == []
    for told in (*CHECKS, "REQUEST_CHANGES", str(sample), "No model was found", "--reviewer ollama:MODEL"):
        assert told in done.stdout
    assert len(list(sample.glob(".deep-review/reports/*-review.md"))) == 1


def test_the_sample_is_real_so_a_mended_fault_is_gone(machine):
    result = machine.json("demo")
    assert ([finding["rule"] for finding in result["findings"]], result["exit_code"]) == (CHECKS, 1)
    [machine.root] = samples(machine)
    assert machine.git("status", "--short") == "" and machine.json("rules")["problems"] == []
    machine.write({"shop/service/discounts.py": "def discount_for(db, items, code):\n    return 0\n"})
    assert [finding["rule"] for finding in machine.review()["findings"]] == CHECKS[1:]


def test_a_model_is_announced_and_heard(machine):
    injection = {"severity": "critical", "title": "Injection", "path": "shop/storage/codes.py", "quote": "'{code}'"}
    criteria = [{"slice": "SLICE-001", "id": id, "status": status} for id, status in (("C1", "PASS"), ("C2", "FAIL"))]
    reviewer, adversary = machine.reviewer(injection, criteria=criteria), machine.reviewer(criteria=criteria)
    done = machine.run("demo", "--reviewer", reviewer.spec, "--adversary", adversary.spec, "--format", "json")
    result = json.loads(done.stdout)
    assert f"This calls {reviewer.spec}, {adversary.spec} (adversary)" in done.stderr and "unseen" not in done.stderr
    assert {finding["line"] for finding in result["findings"] if finding["title"] == "Injection"} == {7}
    assert [criterion["status"] for criterion in result["contracts"][0]["criteria"]] == ["PASS", "FAIL"]
    assert not any("planted" in prompt for prompt in reviewer.prompts)


def test_an_installed_program_is_announced_and_its_failure_explained(machine):
    machine.add_program(shutil.which("false"), "claude")
    done = machine.run("demo")
    assert done.returncode == 0 and "This calls claude:opus" in done.stdout
    assert "not performed" in done.stdout and "went unseen" in done.stdout


def test_the_users_settings_change_nothing(machine):
    hook = machine.home / "hooks/hook"
    hook.parent.mkdir()
    hook.write_text(f"#!/bin/sh\ntouch '{machine.home}/hooked'\nexit 1\n")
    hook.chmod(0o755)
    for name in ("pre-commit", "post-commit", "post-checkout", "reference-transaction"):
        hook.with_name(name).symlink_to(hook)
    settings = {"core.hooksPath": hook.parent, "commit.gpgSign": "true", "user.useConfigOnly": "true"}
    for name, value in {**settings, "core.autocrlf": "true", "init.defaultBranch": "trunk"}.items():
        machine.git("config", "--global", name, str(value))
    machine.write({"../home/.config/git/ignore": "*.py\n", "../home/.config/deepreview/config.yaml": "base: dev\n"})
    assert [finding["rule"] for finding in machine.json("demo")["findings"]] == CHECKS
    assert not (machine.home / "hooked").exists()


def test_inside_a_git_hook_the_users_repository_is_untouched(repo):
    git = repo.root / ".git"
    before = {path: path.read_bytes() for path in git.rglob("*") if path.is_file()}
    repo.env |= {"GIT_DIR": str(git), "GIT_WORK_TREE": str(repo.root), "GIT_INDEX_FILE": str(git / "index")}
    repo.env |= {"GIT_CONFIG_PARAMETERS": "'commit.gpgsign'='true'", "GIT_AUTHOR_NAME": "", "TMPDIR": str(repo.home)}
    assert [finding["rule"] for finding in repo.json("demo")["findings"]] == CHECKS
    assert {path: path.read_bytes() for path in git.rglob("*") if path.is_file()} == before


def test_a_wrong_reviewer_or_no_git_leaves_no_sample(machine):
    assert machine.run("demo", "--reviewer", "clause").returncode == 2
    (machine.bin / "git").unlink()
    done = machine.run("demo")
    assert done.returncode == 2 and "needs git" in done.stderr and samples(machine) == []


def test_where_a_sandbox_works_a_recorded_proof_really_runs(machine):
    assert "There is no sandbox" in machine.run("demo").stdout
    add_programs(machine, "bwrap")
    machine.add_program(os.path.realpath(sys.executable), "python3")
    shown = machine.run("demo").stdout
    assert all(text in shown for text in ("is recorded", "Proven", "got 100% off"))
    machine.root = max(samples(machine), key=lambda sample: sample.stat().st_ctime_ns)
    assert "With its fix, the script passes" in machine.run("proof", re.search(r"proof (\w{10})", shown)[1]).stdout
