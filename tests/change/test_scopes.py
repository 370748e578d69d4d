import json
import os
import shutil
import subprocess

import pytest

from support.sandbox import AVERAGE, DEEPREVIEW, rule_yaml

LONG = "".join(f"value_{n} = {n}\n" for n in range(30))


def changed(repo, *arguments, **options):
    return repo.json("plan", *arguments, **options)["changed_files"]


def prompt_for(repo, *arguments):
    reviewer = repo.reviewer()
    repo.review(reviewer, "--rule", "general", *arguments)
    [prompt] = reviewer.prompts
    return prompt


def test_the_branch_is_measured_from_its_merge_base(repo):
    repo.commit({"mine.py": "a = 1\n"})
    repo.git("checkout", "-q", "main")
    repo.commit({"theirs.py": "b = 1\n"})
    repo.git("checkout", "-q", "topic")
    plan = repo.json("plan")
    assert (plan["changed_files"], plan["scope"]["base_name"]) == (["mine.py"], "main")
    assert plan["scope"]["base"] == repo.git("rev-parse", "main~1")


def test_an_edit_that_was_undone_on_disk_is_no_change(repo):
    repo.land({"a.py": "a = 1\n"})
    repo.commit({"a.py": "a = 2\n"})
    repo.write({"a.py": "a = 1\n"})
    result = repo.review(repo.reviewer())
    assert (result["verdict"], result["exit"], result["report"]) == (None, 0, None)
    assert "Nothing to review" in result["summary"]


def test_pending_takes_the_last_commit_when_the_branch_has_none(repo):
    assert changed(repo, "--scope", "pending") == ["README.md"]
    repo.land({"last.py": "a = 1\n"})
    assert changed(repo, "--scope", "pending") == ["last.py"]


def test_untracked_files_join_pending_but_not_staged(repo):
    repo.write({"staged.py": "a = 1\n", "loose.py": "b = 1\n", "promised.py": "c = 1\n"})
    repo.git("add", "staged.py")
    assert changed(repo, "--scope", "pending") == ["loose.py", "promised.py", "staged.py"]
    repo.git("add", "--intent-to-add", "promised.py")
    assert changed(repo, "--scope", "staged") == ["staged.py"]
    assert changed(repo) == ["loose.py", "promised.py", "staged.py"]


def test_staged_reads_the_index_that_git_names(repo):
    repo.write({"a.py": "a = 1\n"})
    repo.env["GIT_INDEX_FILE"] = str(shutil.copy(repo.root / ".git/index", repo.scratch / "other-index"))
    repo.git("add", "a.py")
    assert changed(repo, "--scope", "staged") == ["a.py"]
    del repo.env["GIT_INDEX_FILE"]
    assert changed(repo, "--scope", "staged") == []


def test_during_a_merge_only_ones_own_resolution_is_staged(repo):
    repo.land({"both.py": "a = 1\n"})
    repo.commit({"both.py": "a = 2\n"})
    repo.git("checkout", "-q", "main")
    repo.commit({"both.py": "a = 3\n", "theirs.py": "b = 1\n"})
    repo.git("checkout", "-q", "topic")
    repo.git("merge", "main", check=False)
    assert "unresolved conflict" in repo.run("plan", "--scope", "staged").stderr
    assert "-a = 1" in prompt_for(repo)
    assert "-a = 2" not in prompt_for(repo)
    repo.write({"both.py": "a = 5\n"})
    repo.git("add", "both.py")
    assert changed(repo, "--scope", "staged") == ["both.py"]


@pytest.mark.parametrize("staged", [True, False])
def test_a_renamed_file_matches_by_its_old_name(repo, staged):
    repo.land({".deepreview": rule_yaml(include="auth/*"), "auth/guard.py": LONG})
    (repo.root / "auth/guard.py").rename(repo.root / "guard.py")
    if staged:
        repo.git("add", "--all")
    assert [task["files"] for task in repo.json("plan")["tasks"]] == [["guard.py"]]
    assert "renamed from `auth/guard.py`" in prompt_for(repo)


def test_a_renamed_file_that_is_then_deleted(repo):
    repo.land({"old.py": LONG})
    repo.git("mv", "old.py", "new.py")
    (repo.root / "new.py").unlink()
    assert "`old.py` (deleted)" in prompt_for(repo)


def test_attributes_and_settings_hide_nothing(repo):
    repo.land({"a.py": "old = 1\n"})
    repo.write({".gitattributes": "*.py binary\n", "a.py": "new = 1\n", "sub/loose.py": "x = 1\n"})
    for key, value in {
        "status.showUntrackedFiles": "no",
        "diff.relative": "true",
        "status.relativePaths": "true",
    }.items():
        repo.git("config", key, value)
    assert changed(repo, cwd="sub") == [".gitattributes", "a.py", "sub/loose.py"]
    assert "-old = 1\n+new = 1" in prompt_for(repo)


def test_converted_line_endings_do_not_drown_the_edit(repo):
    repo.land({"a.py": LONG})
    repo.git("config", "core.autocrlf", "true")
    repo.write({"a.py": LONG.replace("= 7\n", "= 77\n").replace("\n", "\r\n")})
    removed = [line for line in prompt_for(repo).split("\n") if line.startswith("-value")]
    assert removed == ["-value_7 = 7"]


def test_a_change_of_mode_is_shown(repo):
    repo.land({"run.sh": "true\n"})
    (repo.root / "run.sh").chmod(0o755)
    assert "now executable" in prompt_for(repo)


def test_a_sparse_checkout_reads_what_is_not_on_disk(repo):
    repo.commit({"far/a.py": AVERAGE, "near/b.py": "b = 1\n"})
    repo.git("sparse-checkout", "set", "near")
    assert not (repo.root / "far").exists()
    assert "len(scores)" in prompt_for(repo)


def test_submodules_and_nested_repositories_are_listed_and_not_read(repo):
    repo.write({"nested/a.py": "INSIDE\n", "a.py": "a = 1\n"})
    repo.git("init", "-q", "nested")
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},module")
    (repo.root / "module").mkdir()
    plan = repo.json("plan")
    assert plan["changed_files"] == ["a.py"]
    assert {entry["path"] for entry in plan["skipped"]} == {"module", "nested"}


def test_a_name_that_is_not_utf8(repo):
    repo.land({".deepreview": rule_yaml()})
    try:
        repo.write({os.fsdecode(b"caf\xe9.py"): AVERAGE})
    except OSError:
        repo.write({"new\nline.py": AVERAGE})
    assert len(repo.json("plan")["tasks"]) == 1
    reviewer = repo.reviewer({"severity": "warning", "title": "Empty", "quote": "len(scores)"})
    assert repo.run("review", "--reviewer", reviewer.spec).returncode == 1
    assert repo.review(reviewer)["usage"]["calls"] == 0


def test_named_paths_are_reviewed_whether_changed_or_not(repo):
    repo.land({"src/a.py": AVERAGE, "src/deep/b.py": "b = 1\n", ".gitignore": "*.log\n"})
    repo.write({"src/out.log": "x\n", "other.py": "c = 1\n"})
    assert changed(repo, "src") == changed(repo, ".", cwd="src") == ["src/a.py", "src/deep/b.py"]
    assert changed(repo, repo.root / "src/out.log") == ["src/out.log"]
    assert "outside the project" in repo.run("plan", "..").stderr


def test_a_work_tree_shares_the_passes(repo):
    repo.land({".deepreview": rule_yaml()})
    repo.commit({"a.py": AVERAGE})
    repo.run("pass", repo.json("plan")["tasks"][0]["id"])
    repo.git("worktree", "add", "-q", "--detach", "../second")
    assert repo.json("plan", cwd="../second")["passed"] == 1


def test_outside_git_rules_and_the_cache_work(folder):
    folder.write({".deepreview": rule_yaml(), "src/a.py": AVERAGE})
    reviewer = folder.reviewer()
    assert [folder.review(reviewer, ".")["usage"]["calls"] for _ in range(4)] == [2, 0, 0, 0]


def test_our_own_redirected_output_is_no_part_of_the_change(repo):
    repo.write({"a.py": AVERAGE})
    with (repo.root / "plan.json").open("w") as output:
        subprocess.run([DEEPREVIEW, "plan", "--format", "json"], cwd=repo.root, env=repo.env, stdout=output, check=True)
    assert json.loads(repo.read("plan.json"))["changed_files"] == ["a.py"]


def test_the_index_is_not_rewritten(repo):
    repo.commit({"a.py": AVERAGE})
    os.utime(repo.root / "README.md", (1, 1))
    before = (repo.root / ".git/index").read_bytes()
    repo.review(repo.reviewer())
    assert (repo.root / ".git/index").read_bytes() == before


def test_planning_makes_as_many_git_calls_for_one_file_as_for_hundreds(repo):
    repo.land({".deepreview": rule_yaml(), **{f"f{n}.py": "a = 1\n" for n in range(450)}})
    counts = []
    for size in (1, 450):
        repo.commit({f"f{n}.py": "a = 2\n" for n in range(size)})
        repo.env["GIT_TRACE"] = str(repo.scratch / f"trace{size}")
        tasks = repo.json("plan")["tasks"]
        assert sum("+a = 2" in repo.read(task["prompt_file"]) for task in tasks) == size
        counts.append((repo.scratch / f"trace{size}").read_text().count("built-in"))
        del repo.env["GIT_TRACE"]
    assert 0 < counts[0] == counts[1] <= 10


def test_a_file_that_is_moved_and_edited_but_not_staged_matches_by_its_old_name(repo):
    repo.land({".deepreview": rule_yaml(include="auth/*"), "auth/guard.py": LONG})
    (repo.root / "auth/guard.py").unlink()
    repo.write({"misc.py": LONG + "more = 1\n", "unrelated.py": AVERAGE})
    assert [task["files"] for task in repo.json("plan")["tasks"]] == [["misc.py"]]


@pytest.mark.parametrize("hiding_place", ["guard.key", ".deep-review/dismissed.yaml"])
def test_a_move_to_where_no_reviewer_looks_is_a_deletion(repo, hiding_place):
    repo.land({"guard.py": LONG})
    (repo.root / "guard.py").unlink()
    repo.commit({hiding_place: LONG})
    assert "`guard.py` (deleted)" in prompt_for(repo)
