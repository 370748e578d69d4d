import pytest

from deepreview.problems import UsageError
from support.sandbox import rule_yaml


def test_the_code_and_the_policy_come_from_history(repo):
    repo.commit({".deepreview": rule_yaml("then"), "a.py": "a = 'COMMITTED'\n"})
    repo.commit({".deepreview": rule_yaml("now"), "a.py": "a = 'LATER'\n"})
    repo.write({"a.py": "a = 'ON_DISK'\n", "untracked.py": "b = 1\n"})
    [task] = repo.json("plan", "--commits", "HEAD~1")["tasks"]
    prompt = repo.read(task["prompt_file"])
    assert (task["rule"], "COMMITTED" in prompt, "LATER" in prompt, "ON_DISK" in prompt) == ("then", True, False, False)


def test_a_root_commit_a_merge_and_a_range(repo, collect):
    repo.commit({"mine.py": "a = 1\n"})
    repo.git("checkout", "-q", "main")
    repo.commit({"theirs.py": "b = 1\n"})
    assert collect.paths(commits="main~1") == ["README.md"]
    assert collect.paths(commits="main..topic") == collect.paths(commits="...topic") == ["mine.py"]
    assert collect(commits="topic").head == repo.git("rev-parse", "topic")
    repo.git("merge", "-q", "--no-edit", "topic")
    assert collect.paths(commits="HEAD") == ["mine.py"]
    assert collect.paths(commits="HEAD..HEAD") == []


def test_paths_are_those_of_the_commit(repo, collect):
    repo.commit({"gone/a.py": "a = 1\n", "b.py": "b = 1\n"})
    repo.git("rm", "-qr", "gone")
    repo.commit({"later.py": "c = 1\n"})
    assert collect.paths(commits="HEAD~1", paths=("gone", "README.md")) == ["README.md", "gone/a.py"]
    with pytest.raises(UsageError, match=r"later\.py is not in HEAD~1"):
        collect(commits="HEAD~1", paths=("later.py",))


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"commits": "HEAD", "scope": "staged"}, "contradict"),
        ({"commits": "HEAD", "base": "main"}, "main..REV"),
        ({"commits": "HEAD..main"}, "OLDER..NEWER"),
        *(({"commits": name}, "is not a commit") for name in ("", "nowhere..HEAD", "--all", "^HEAD", "HEAD:a.py")),
    ],
)
def test_a_wrong_call_says_what_is_wrong(repo, collect, options, said):
    repo.commit({"a.py": "a = 1\n"})
    with pytest.raises(UsageError, match=said):
        collect(**options)


def test_the_edge_of_a_shallow_clone_is_no_root_commit(repo, collect):
    repo.commit({"a.py": "a = 1\n"})
    repo.git("clone", "-q", "--depth=1", repo.root.as_uri(), "../clone")
    with pytest.raises(UsageError, match="--unshallow"):
        collect(folder=repo.scratch / "clone", commits="HEAD")
