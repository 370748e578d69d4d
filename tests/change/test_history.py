import pytest

from deepreview.change.edited import files_edited_since
from deepreview.change.history import history_of_work


@pytest.fixture
def history(collect):
    return lambda: history_of_work(collect.project().collect_branch(None))


def head(repo):
    return repo.git("rev-parse", "HEAD")


def move_main(repo, files):
    repo.git("worktree", "add", "-q", "../other", "main")
    root, repo.root = repo.root, repo.scratch / "other"
    repo.commit(files)
    repo.root = root


@pytest.mark.parametrize("detached", [False, True])
def test_commits_are_followed_through_an_amend_and_a_rebase(repo, history, detached):
    repo.git("checkout", "-q", "-b", "unrelated")
    repo.commit({"other.py": "c = 1\n"})
    repo.git("checkout", "-q", "--detach" if detached else "-Btopic", "main")
    repo.commit({"a.py": "a = 1\n"})
    first, origin = head(repo), history().origin
    repo.git("commit", "-q", "--amend", "-m", "Amended")
    amended = head(repo)
    move_main(repo, {"b.py": "b = 1\n"})
    repo.git("rebase", "-q", "main")
    assert history().commits == {first, amended, head(repo)}
    assert history().origin == origin is not None


def test_a_branch_keeps_its_origin_when_renamed_and_not_when_made_anew(repo, history):
    repo.commit({"a.py": "a = 1\n"})
    origin = history().origin
    repo.git("branch", "-m", "second")
    repo.git("branch", "-m", "third")
    assert (history().branch, history().former_names, history().origin) == ("third", ("second", "topic"), origin)
    repo.git("checkout", "-q", "--detach")
    repo.git("branch", "-D", "third")
    repo.git("checkout", "-q", "-b", "third")
    assert history().origin not in (origin, None)


def test_each_checkout_of_a_detached_head_is_other_work(repo, history):
    repo.commit({"a.py": "a = 1\n"})
    origins = set()
    for place in ("main", "topic", "main"):
        repo.git("checkout", "-q", "--detach", place)
        origins.add(history().origin)
    assert (len(origins), history().branch) == (3, None)


def test_a_paused_rebase_and_a_bisect_are_about_their_branch(repo, history):
    for value in range(3):
        repo.commit({"a.py": f"a = {value}\n"})
    tip = head(repo)
    repo.git("bisect", "start", "topic", "main")
    assert (history().branch, history().rebasing, tip in history().commits) == ("topic", False, True)
    repo.git("bisect", "reset")
    move_main(repo, {"a.py": "a = 9\n"})
    repo.git("rebase", "main", check=False)
    assert (history().branch, history().rebasing, tip in history().commits) == ("topic", True, True)


def test_the_whole_branch_is_collected_whatever_was_asked(repo, collect):
    repo.commit({"a.py": "a = 1\n"})
    repo.write({"b.py": "b = 1\n"})
    for options in ({}, {"scope": "staged"}, {"scope": "pending"}, {"paths": ("README.md",)}, {"commits": "main"}):
        project = collect.project(**options)
        project.collect(None)
        assert project.collect_branch(None).changed_files == ["a.py", "b.py"]
    assert collect.project().collect_branch("nowhere").changed_files == ["b.py"]


def test_files_edited_during_a_run(repo, collect):
    repo.land({"back.py": "z = 1\n"})
    repo.git("rm", "-q", "back.py")
    repo.commit({"committed.py": "a = 1\n"})
    repo.write({"same.py": "b = 1\n", "staged.py": "c = 1\n", "removed.py": "d = 1\n"})
    repo.git("add", "staged.py")
    branch, staged, commits = collect(), collect(scope="staged"), collect(commits="HEAD")
    repo.write({"committed.py": "a = 2\n", "same.py": "b = 1\n", "staged.py": "c = 2\n", "back.py": "z = 1\n"})
    (repo.root / "removed.py").unlink()
    assert files_edited_since(branch) == ["back.py", "committed.py", "removed.py", "staged.py"]
    assert files_edited_since(staged) == files_edited_since(commits) == []
    repo.git("add", "--all")
    assert files_edited_since(staged) == ["staged.py"]
