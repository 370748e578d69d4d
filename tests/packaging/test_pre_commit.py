"""Both hooks, installed from a repository by the real pre-commit, and run by real commits."""

import json
import subprocess
import sys

import pytest

from support.ci import installer_env
from support.sandbox import AVERAGE, claim

NO_TODO = {"id": "no-todo", "type": "forbidden-pattern", "pattern": "TODO", "severity": "required"}


@pytest.fixture
def install(repo, release, tmp_path_factory):
    def install_hook(hook):
        source = {"repo": str(release.root), "rev": release.git("rev-parse", "HEAD"), "hooks": [{"id": hook}]}
        policy = {".pre-commit-config.yaml": {"repos": [source]}, ".deep-review/fitness.json": {"rules": [NO_TODO]}}
        repo.land({"a.py": "a = 1\n", **{path: json.dumps(content) for path, content in policy.items()}})
        # One store for all the tests, so that deepreview is built once.
        store = {"PRE_COMMIT_HOME": str(tmp_path_factory.getbasetemp() / "pre-commit")}
        repo.env |= store
        command = [sys.executable, "-m", "pre_commit", "install", "--install-hooks"]
        unhooked = {"GIT_CONFIG_GLOBAL": str(repo.home / ".gitconfig")}
        subprocess.run(command, cwd=repo.root, env=installer_env() | store | unhooked, check=True, timeout=600)

    return install_hook


def commit(repo, *arguments):
    done = subprocess.run(
        ["git", "commit", "--message", "Work", *arguments], cwd=repo.root, env=repo.env, capture_output=True, text=True
    )
    print(done.stdout, done.stderr)
    return done.returncode, done.stderr


def test_the_check_judges_just_what_is_committed(repo, install):
    install("deepreview-check")
    repo.write({"a.py": "a = 2  # TODO\n", "untracked.py": "# TODO\n", "b.py": "b = 1\n"})
    for arguments in (["--all"], ["a.py"]):
        status, output = commit(repo, *arguments)
        assert status == 1 and "a.py:1" in output and "untracked.py" not in output
    repo.git("add", "b.py")
    assert commit(repo)[0] == 0 and "TODO" in repo.read("a.py")
    repo.write({"a.py": "a = 2\n"})
    assert commit(repo, "--all")[0] == 0


def test_a_merge_commit_answers_only_for_its_own_work(repo, install):
    install("deepreview-check")
    for branch, files in (("main", {"a.py": "a = 2\n", "theirs.py": "# TODO\n"}), ("topic", {"a.py": "a = 3\n"})):
        repo.git("checkout", "--quiet", branch)
        repo.write(files)
        repo.git("add", "--all")
        commit(repo, "--no-verify")
    repo.git("merge", "main", check=False)
    repo.write({"a.py": "a = 5  # TODO\n"})
    status, output = commit(repo, "--all")
    assert status == 1 and "a.py:1" in output and "theirs.py" not in output
    repo.write({"a.py": "a = 5\n"})
    assert commit(repo, "--all")[0] == 0 and repo.git("rev-parse", "HEAD^2") == repo.git("rev-parse", "main")


def test_the_review_lets_only_an_approved_commit_through(repo, install):
    install("deepreview")
    repo.write({"a.py": AVERAGE})
    status, output = commit(repo, "--all")
    assert status == 1 and "INCOMPLETE" in output
    repo.env["DEEPREVIEW_REVIEWERS"] = repo.reviewer(claim(path="a.py")).spec
    status, output = commit(repo, "--all")
    assert status == 1 and "REQUEST_CHANGES" in output
    repo.env["DEEPREVIEW_REVIEWERS"] = repo.reviewer().spec
    assert commit(repo, "--all")[0] == 0 and repo.git("status", "--short") == ""
