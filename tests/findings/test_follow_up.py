import pytest

from deepreview.store.records import read_record, write_record
from support.sandbox import AVERAGE, GUARDED_AVERAGE, claim, rule_yaml

ONLY = ("--rule", "style")


@pytest.fixture
def faulted(repo):
    """A reviewer that has left one critical finding open, and will say nothing from now on."""
    repo.land({".deepreview": rule_yaml(include="stats*.py")})
    repo.write({"stats.py": AVERAGE})
    reviewer = repo.reviewer(claim("critical"), script="[ -e ../down ] && exit 1")
    [finding] = repo.review(reviewer, *ONLY)["findings"]
    assert finding["status"] == "new"
    repo.write({"stats.py": "import math\n" + AVERAGE})
    return reviewer.answers(), finding["id"]


def test_silence_erases_nothing_and_is_not_paid_for_twice(repo, faulted):
    reviewer, identifier = faulted
    for calls in (1, 0):
        result = repo.review(reviewer, *ONLY)
        assert [(f["id"], f["status"], f["line"]) for f in result["findings"]] == [(identifier, "open", 4)]
        assert (result["verdict"], result["usage"]["calls"]) == ("REQUEST_CHANGES", calls)
    assert identifier in reviewer.prompts[-1]
    assert len(repo.json("plan")["tasks"]) == 1


@pytest.mark.parametrize("first", [(), ("--scope", "pending"), ("--base", "earlier")])
def test_a_finding_that_an_edit_causes_in_earlier_work_counts_against_that_work_as_the_base(repo, first):
    repo.commit({"stats.py": GUARDED_AVERAGE})
    repo.git("branch", "earlier")
    repo.write({"stats.py": AVERAGE})
    reviewer = repo.reviewer(claim("critical"), resolved=[])
    for arguments in (first, ("--base", "earlier"), (), ("--base", "earlier")):
        assert repo.review(reviewer, *arguments)["verdict"] == "REQUEST_CHANGES"
    repo.git("branch", "--force", "main", "earlier")
    assert repo.review(reviewer)["verdict"] == "REQUEST_CHANGES"


def test_it_still_counts_against_a_base_that_was_the_branchs_own_when_it_was_reported(repo):
    repo.land({"stats.py": GUARDED_AVERAGE})
    repo.write({"stats.py": AVERAGE})
    reviewer = repo.reviewer(claim("critical"), resolved=[])
    repo.review(reviewer)
    repo.git("branch", "--force", "main", "HEAD~1")
    repo.review(reviewer)
    assert repo.review(reviewer, "--base", "HEAD")["verdict"] == "REQUEST_CHANGES"


@pytest.mark.parametrize("reviewed_since", [False, True])
def test_a_cached_answer_counts_against_its_base_though_the_ledger_lists_no_other_bases(repo, reviewed_since):
    repo.commit({"stats.py": GUARDED_AVERAGE})
    repo.write({"stats.py": AVERAGE})
    reviewer = repo.reviewer(claim("critical"), resolved=[])
    [finding] = repo.review(reviewer, "--base", "HEAD")["findings"]
    if reviewed_since:
        repo.review(reviewer)
    [ledger] = repo.root.rglob("ledger")
    for path in ledger.iterdir():
        events = read_record(path, list[dict])
        for event in events:
            event.get("sighting", {}).pop("other_bases", None)
        write_record(path, events)

    result = repo.review(reviewer, "--base", "HEAD")
    assert ([f["id"] for f in result["findings"]], result["usage"]["calls"]) == ([finding["id"]], 0)
    files = set(ledger.iterdir())
    assert repo.review(reviewer, "--base", "HEAD")["verdict"] == "REQUEST_CHANGES"
    assert set(ledger.iterdir()) == files


def test_a_milder_rewording_is_the_same_finding(repo, faulted):
    reviewer, identifier = faulted
    reviewer.answers(claim("note", title="Division by zero if scores is an empty list"))
    assert [(f["id"], f["severity"]) for f in repo.review(reviewer, *ONLY)["findings"]] == [(identifier, "critical")]


def test_a_finding_ends_when_it_is_resolved(repo, faulted):
    reviewer, identifier = faulted
    reviewer.answers(resolved=[{"id": identifier, "why": "The caller checks."}])
    result = repo.review(reviewer, *ONLY)
    assert (result["verdict"], [r["why"] for r in result["resolved"]]) == ("APPROVE", ["The caller checks."])
    assert repo.review(reviewer, *ONLY)["usage"]["calls"] == 0


def test_a_finding_ends_when_its_code_does(repo, faulted):
    reviewer, identifier = faulted
    repo.write({"stats.py": AVERAGE.replace("len(scores)", "max(len(scores), 1)")})
    result = repo.review(reviewer, *ONLY)
    assert (result["verdict"], [r["id"] for r in result["resolved"]]) == ("APPROVE", [identifier])


def test_a_finding_ends_when_committed_code_is_fixed(repo):
    repo.land({"stats.py": AVERAGE})
    repo.write({"stats.py": AVERAGE + "average([])\n"})
    reviewer = repo.reviewer(claim("critical"))
    repo.review(reviewer)
    repo.write({"stats.py": AVERAGE.replace("len(scores)", "max(len(scores), 1)")})
    assert repo.review(reviewer.answers())["verdict"] == "APPROVE"


def test_a_stand_in_cannot_erase_it(repo, faulted):
    reviewer, identifier = faulted
    (repo.scratch / "down").touch()
    stand_in = repo.reviewer()
    assert repo.review(reviewer, stand_in, *ONLY)["verdict"] == "REQUEST_CHANGES"
    assert identifier not in stand_in.prompts[0]


def test_an_older_clean_answer_cannot_erase_it(repo):
    repo.write({"stats.py": AVERAGE})
    reviewer = repo.reviewer()
    repo.review(reviewer)
    repo.write({"stats.py": AVERAGE + "# more\n"})
    repo.review(reviewer.answers(claim("critical")))
    repo.write({"stats.py": AVERAGE})
    assert repo.review(reviewer.answers())["verdict"] == "REQUEST_CHANGES"


def test_renaming_the_file_cannot_erase_it(repo, faulted):
    reviewer, identifier = faulted
    (repo.root / "stats.py").rename(repo.root / "stats2.py")
    assert [(f["id"], f["path"]) for f in repo.review(reviewer, *ONLY)["findings"]] == [(identifier, "stats2.py")]


def test_no_cache_starts_afresh_for_good(repo, faulted):
    reviewer, _ = faulted
    assert repo.review(reviewer, *ONLY, "--no-cache")["verdict"] == "APPROVE"
    assert repo.review(reviewer, *ONLY)["verdict"] == "APPROVE"


def test_it_follows_its_work_to_another_branch_and_not_other_work(repo, faulted):
    repo.git("checkout", "-q", "-b", "other")
    assert repo.review(faulted[0], *ONLY)["verdict"] == "REQUEST_CHANGES"
    repo.commit()
    repo.git("checkout", "-q", "-b", "unrelated", "main")
    repo.write({"stats.py": "def median(scores):\n    return sorted(scores)[0]\n"})
    assert repo.review(faulted[0], *ONLY)["verdict"] == "APPROVE"


def test_repeating_it_with_an_empty_fix_cannot_erase_it(repo, faulted):
    reviewer, _ = faulted
    reviewer.answers(claim("critical", fix="return total / len(scores)"))
    assert repo.review(reviewer, *ONLY)["verdict"] == "REQUEST_CHANGES"


def test_a_stand_ins_finding_goes_back_to_the_stand_in(repo):
    repo.land({".deepreview": rule_yaml(include="stats.py")})
    repo.write({"stats.py": AVERAGE})
    first, stand_in = repo.reviewer().answers_text("Down."), repo.reviewer(claim("critical"))
    [finding] = repo.review(first, stand_in, *ONLY)["findings"]
    first.answers()
    stand_in.answers(resolved=[{"id": finding["id"], "why": "The caller checks."}])
    repo.write({"caller.py": "checks = True\n"})
    results = [repo.review(first, stand_in, *ONLY) for _ in range(2)]
    assert [(result["verdict"], result["usage"]["calls"]) for result in results] == [("APPROVE", 1), ("APPROVE", 0)]


def test_a_run_that_is_killed_keeps_what_it_found(repo):
    repo.land({".deepreview": rule_yaml()})
    repo.write({"stats.py": AVERAGE, "../kill": ""})
    reviewer = repo.reviewer(
        claim("critical"), script='[ -e ../kill ] && grep -q "Look closely" "$PROMPT" && kill -9 $PPID'
    )
    assert repo.run("review", "--jobs", 1, "--reviewer", reviewer.spec).returncode == -9
    (repo.scratch / "kill").unlink()
    repo.write({"stats.py": AVERAGE + "# more\n"})
    assert repo.review(reviewer.answers())["verdict"] == "REQUEST_CHANGES"


def test_a_finding_in_an_unchanged_caller_outlasts_the_files_beside_it(repo):
    repo.land({"caller.py": "average([])\n"})
    repo.write({"a.md": "Notes\n", "stats.py": AVERAGE})
    reviewer = repo.reviewer(claim("critical", path="caller.py", quote="average([])"))
    repo.review(reviewer)
    (repo.root / "a.md").unlink()
    assert repo.review(reviewer.answers())["verdict"] == "REQUEST_CHANGES"
