from support.sandbox import AVERAGE


def clone(repo, *options):
    repo.git("clone", "-q", *options, repo.root.as_uri(), str(repo.scratch / "clone"))
    repo.root = repo.scratch / "clone"


def test_the_flag_beats_the_config_which_beats_detection(repo):
    repo.commit({"first.py": "a = 1\n", ".deep-review/config.yaml": "base: release\n"})
    repo.git("branch", "release")
    repo.commit({"second.py": "b = 1\n"})
    assert repo.json("plan")["changed_files"] == ["second.py"]
    assert "first.py" in repo.json("plan", "--base", "main")["changed_files"]


def test_an_unknown_base_is_a_wrong_call(repo):
    for base in ("nowhere", "--output=x"):
        done = repo.run("plan", f"--base={base}")
        assert (done.returncode, base in done.stderr) == (2, True)


def test_an_origin_head_that_names_this_branch_is_passed_over(repo):
    repo.commit({"a.py": AVERAGE})
    clone(repo)
    for checkout, arguments in (("topic", []), ("--detach", []), ("--detach", ["--base", "main"])):
        repo.git("checkout", "-q", checkout)
        plan = repo.json("plan", *arguments)
        assert (plan["scope"]["base_name"], plan["changed_files"]) == ("origin/main", ["a.py"])


def test_with_no_base_uncommitted_work_is_reviewed_with_a_warning(repo):
    repo.git("branch", "-D", "main")
    repo.write({"a.py": AVERAGE})
    plan = repo.json("plan")
    assert plan["changed_files"] == ["a.py"]
    assert [(p["level"], "--base" in p["message"]) for p in plan["problems"]] == [("warning", True)]


def test_a_shallow_clone_falls_back_to_the_last_commit_and_cannot_approve_a_branch(repo):
    for name in "abc":
        repo.commit({f"{name}.py": AVERAGE})
    clone(repo, "--depth", "2")
    for scope, level, verdict in (("branch", "error", "INCOMPLETE"), ("pending", "warning", "APPROVE")):
        result = repo.review(repo.reviewer(), "--scope", scope)
        assert (result["changed_files"], result["verdict"]) == (["c.py"], verdict)
        assert [(p["level"], "--unshallow" in p["message"]) for p in result["problems"]] == [(level, True)]


def test_unrelated_histories_are_not_taken_for_no_change(repo):
    repo.git("checkout", "-q", "--orphan", "alone")
    repo.commit({"a.py": AVERAGE}, message="Another root")
    assert repo.run("plan").returncode == 2


def test_in_a_fork_the_nearer_of_origin_and_upstream_is_the_base(repo, collect):
    repo.git("update-ref", "refs/remotes/origin/main", "HEAD")
    repo.commit({"theirs.py": "a = 1\n"})
    repo.git("update-ref", "refs/remotes/upstream/main", "HEAD")
    repo.commit({"mine.py": "b = 1\n"})
    assert (collect().scope.base_name, collect.paths()) == ("upstream/main", ["mine.py"])
    repo.git("update-ref", "refs/remotes/origin/main", "HEAD")
    repo.commit({"next.py": "c = 1\n"})
    assert (collect().scope.base_name, collect.paths()) == ("origin/main", ["next.py"])


def test_a_stacked_branch_is_measured_from_the_local_branch_that_it_tracks(repo, collect):
    repo.commit({"parent.py": "a = 1\n"})
    repo.git("checkout", "-q", "-b", "Child.1", "--track", "topic")
    repo.commit({"child.py": "b = 1\n"})
    assert (collect().scope.base_name, collect.paths()) == ("topic", ["child.py"])
    repo.git("branch", "-D", "topic")
    assert collect().scope.base_name == "main"
    repo.git("update-ref", "refs/remotes/origin/main", "HEAD~1")
    repo.git("branch", "--set-upstream-to", "main")
    assert collect().scope.base_name == "origin/main"


def test_what_was_squash_merged_is_no_longer_in_the_change(repo, collect):
    repo.land({"old.py": AVERAGE, "gone.py": "z = 1\n"})
    repo.git("mv", "old.py", "moved.py")
    repo.git("rm", "-q", "gone.py")
    repo.commit({"merged.py": "a = 1\n", "edited.py": "b = 1\n", "undone.py": "c = 1\n"})
    repo.git("checkout", "-q", "main")
    repo.git("merge", "-q", "--squash", "topic")
    repo.commit(message="Squashed")
    repo.git("checkout", "-q", "topic")
    assert collect.paths() == []
    repo.commit({"undone.py": "c = 2\n"})
    repo.write({"edited.py": "b = 2\n", "undone.py": "c = 1\n"})
    assert collect.paths() == ["edited.py"]
