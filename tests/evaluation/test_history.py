import pytest

from deepreview.change.left_out import LeftOut
from deepreview.evaluation import fixes
from deepreview.evaluation.cases import Fault
from deepreview.evaluation.history import chosen_cases, mine_cases
from deepreview.problems import UsageError
from deepreview.system.git import find_repository
from support.sandbox import AVERAGE

GUARDED = AVERAGE.replace("    total", "    if not scores:\n        return 0\n    total", 1)
BOUNDED = AVERAGE.replace("len(scores)", "max(len(scores), 1)")


def mine(repo, limit=10, exclude=()):
    return mine_cases(find_repository(repo.root), limit, LeftOut(exclude))


def choose(repo, *revisions):
    return chosen_cases(find_repository(repo.root), revisions, LeftOut(()))


@pytest.fixture
def buggy(repo):
    repo.commit({"stats.py": AVERAGE})
    return repo


def test_a_fix_gives_its_reverse_as_the_bug_and_itself_as_the_control(buggy):
    buggy.commit(
        {"stats.py": BOUNDED, "tests/test_stats.py": "assert 1\n", "CHANGES.md": "Fixed.\n"}, "Fix empty lists"
    )
    bug, control = mine(buggy)
    assert [(f.path, f.old.text, f.new.text) for f in bug.files] == [("stats.py", BOUNDED, AVERAGE)]
    assert [(f.path, f.old.text, f.new.text) for f in control.files] == [("stats.py", AVERAGE, BOUNDED)]
    assert (bug.faults, control.faults) == ((Fault("stats.py", 3, 3),), ())
    assert bug.load_project().paths == control.load_project().paths == ["README.md", "stats.py"]


def test_the_fault_of_a_removed_guard_is_either_side_of_the_gap(buggy):
    buggy.commit({"stats.py": GUARDED}, "Fix empty lists")
    assert mine(buggy)[0].faults == (Fault("stats.py", 1, 2),)


def test_fixes_with_a_test_go_first_and_then_the_newest(buggy):
    for number, tests in enumerate([{"stats_test.go": "x"}, {}, {}]):
        buggy.commit({"stats.py": AVERAGE + f"limit = {number}\n", **tests}, f"Fix limit {number}")
    assert [case.description for case in mine(buggy, limit=2)[::2]] == ["Fix limit 0", "Fix limit 2"]


@pytest.mark.parametrize(
    "files",
    [
        {"stats.py": "# The mean.\n" + AVERAGE},
        {"stats.py": AVERAGE.replace(" / ", "/")},
        {"stats.py": BOUNDED + "x = 1\n" * 30},
        {"stats.py": BOUNDED + "# See #1234.\n"},
        {"stats.py": BOUNDED, "new.py": "x = 1\n"},
        {"tests/test_stats.py": "x = 1\n"},
        {"README.md": "Better.\n"},
    ],
    ids=["comments", "spacing", "large", "names its issue", "adds a file", "tests", "docs"],
)
def test_what_is_no_small_fix_of_code(buggy, files):
    buggy.commit(files, "Fix empty lists")
    with pytest.raises(UsageError, match="no small bug fix"):
        mine(buggy)


def test_a_reverted_fix_is_passed_over(buggy):
    buggy.commit({"stats.py": BOUNDED}, "Fix empty lists")
    buggy.git("revert", "--no-edit", "HEAD")
    with pytest.raises(UsageError, match="no small bug fix"):
        mine(buggy)


def test_a_fix_that_landed_twice_is_one_fix(buggy):
    for _ in range(2):
        buggy.commit({"stats.py": AVERAGE})
        buggy.commit({"stats.py": BOUNDED}, "Fix empty lists")
    assert len(mine(buggy)) == 2


def test_excluded_files_give_no_case(buggy):
    buggy.commit({"stats.py": BOUNDED}, "Fix empty lists")
    with pytest.raises(UsageError):
        mine(buggy, exclude=["stats.py"])


def test_a_chosen_commit_needs_no_telling_subject(buggy):
    buggy.commit({"stats.py": BOUNDED, "new.py": "x = 1\n", "test_new.py": "y = 1\n"}, "Tuesday")
    bug, _ = choose(buggy, "HEAD", "topic")
    assert [(file.path, bool(file.new)) for file in bug.files] == [("new.py", False), ("stats.py", True)]


@pytest.mark.parametrize(
    ("revision", "cause"),
    [("nowhere", "no such commit"), ("--all", "no such"), ("main", "no parent"), ("@", "no source")],
)
def test_a_chosen_commit_that_cannot_be_a_case(buggy, revision, cause):
    buggy.commit({"README.md": "Better.\n"})
    with pytest.raises(UsageError, match=cause):
        choose(buggy, revision)


def test_subjects():
    real = ["Fix crash on empty input", "fix(parser): handle tabs", "Bugfix: wrong sign", "Close sockets, fixes #12"]
    others = ["Add a prefix", "Fix typo", "docs: fix link", "Fix flaky test", "fixup! Add x", "Fix mypy errors"]
    assert list(filter(fixes.announces_fix, real + others)) == real


def test_tests_are_told_from_source():
    tests = [
        "tests/a.py",
        "test_a.py",
        "a_test.go",
        "a.spec.ts",
        "src/__tests__/a.js",
        "FooTest.java",
        "App.Tests/A.cs",
    ]
    source = ["src/latest.py", "contest.go", "inspect.rs", "src/app/testing.py", "Attestation.java"]
    assert list(filter(fixes.is_source, [*tests, *source, "docs/conf.py", "notes.md"])) == source
