import shutil

import pytest

from support.sandbox import DEEPREVIEW


def changed(repo, *arguments, **options):
    return repo.json("plan", *arguments, **options)["changed_files"]


def test_an_older_git_is_refused(repo):
    (repo.bin / "git").unlink()
    script = f'#!/bin/sh\n[ "$1" = version ] && echo "git version 2.17.1" || exec {shutil.which("git")} "$@"\n'
    (repo.bin / "git").write_text(script)
    (repo.bin / "git").chmod(0o755)
    done = repo.run("plan")
    assert (done.returncode, "git 2.25 or newer" in done.stderr, "2.17.1" in done.stderr) == (2, True, True)


@pytest.mark.parametrize("linked", [False, True])
def test_a_hook_that_changes_folder(repo, linked):
    repo.commit({"sub/a.py": "a = 1\n", "b.py": "b = 1\n"})
    answer, hook = repo.scratch / "answer", repo.root / ".git/hooks/pre-commit"
    hook.parent.mkdir(exist_ok=True)
    hook.write_text(f"#!/bin/sh\ncd sub && {DEEPREVIEW} plan --scope staged --format json > {answer}\n")
    hook.chmod(0o755)
    if linked:
        repo.git("worktree", "add", "-q", "-b", "linked", "../linked")
        repo.root = repo.scratch / "linked"
    repo.write({"sub/a.py": "a = 2\n", "b.py": "b = 2\n"})
    repo.git("commit", "-qm", "Only one", "sub/a.py")
    assert '"changed_files":["sub/a.py"],"deleted_files":[]' in answer.read_text()


def test_variables_that_were_meant_for_another_place(repo):
    repo.commit({"sub/a.py": "a = 1\n"})
    repo.git("init", "-q", "../other")
    other, clean = repo.scratch / "other/.git", repo.env
    for variables in (
        {"GIT_DIR": ".git", "GIT_WORK_TREE": ".", "GIT_INDEX_FILE": ".git/index"},
        {"GIT_DIR": str(other), "GIT_INDEX_FILE": str(other / "index")},
        {"GIT_INDEX_FILE": str(other / "index.lock")},
    ):
        repo.env = clean | variables
        plan = repo.json("plan", cwd="sub")
        assert (plan["changed_files"], plan["scope"]["state"]) == (["sub/a.py"], "clean")


def test_a_work_tree_that_only_variables_name(repo):
    repo.commit({"sub/a.py": "a = 1\n"})
    (repo.root / ".git").rename(repo.scratch / "store")
    repo.env |= {"GIT_DIR": "../../store", "GIT_WORK_TREE": ".."}
    assert changed(repo, cwd="sub") == ["sub/a.py"]


@pytest.mark.parametrize("arguments", [(), ("--commits", "HEAD~1")])
def test_a_partial_clone_fetches_in_batches(repo, arguments):
    for version, keep in enumerate((repo.land, repo.commit, repo.commit)):
        keep({f"m{n}.py": f"v{version} = {n}\n" for n in range(120)})
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.git("config", "uploadpack.allowAnySHA1InWant", "true")
    repo.git("clone", "-q", "--filter=blob:none", repo.root.as_uri(), "../clone")
    repo.root, log = repo.scratch / "clone", repo.scratch / "fetches"
    repo.git("config", "remote.origin.uploadpack", f"echo >> {log}; git upload-pack")
    for _ in range(2):
        assert len(changed(repo, *arguments)) == 120
        assert log.read_text() == "\n"
