"""What a second round shows, and what it costs."""

import pytest

from support.sandbox import AVERAGE, claim, rule_yaml

OTHERS = {f"part_{name}.py": f"{name.upper()}_MARKER = {number}\n" for number, name in enumerate("abcde")}


@pytest.fixture
def reviewer(repo):
    """It has reviewed six files, and left one critical finding open in stats.py."""
    repo.land(dict.fromkeys(OTHERS, "# A part.\n"))
    repo.write({"stats.py": AVERAGE, **OTHERS})
    reviewer = repo.reviewer(claim("critical"), resolved=[])
    repo.review(reviewer)
    return reviewer.answers(resolved=[])


def test_only_the_edited_file_is_shown_with_the_open_findings_and_the_other_names(repo, reviewer):
    repo.write({"part_a.py": "A_MARKER = 10\n"})
    result = repo.review(reviewer)
    prompt = reviewer.prompts[-1]
    assert "A_MARKER = 10" in prompt and "B_MARKER" not in prompt and "part_b.py" in prompt
    assert result["findings"][0]["id"] in prompt and "1 of 6 files" in result["reviewers"][0]["shown"]
    assert (result["verdict"], result["usage"]["calls"]) == ("REQUEST_CHANGES", 1)


def test_a_file_that_leaves_the_change_is_an_edit(repo, reviewer):
    repo.git("checkout", "part_b.py")
    repo.review(reviewer)
    assert "-B_MARKER" in reviewer.prompts[-1] and "A_MARKER" not in reviewer.prompts[-1]


@pytest.mark.parametrize(
    "files, why",
    [
        ({"REVIEW.md": "Check the maths.\n"}, "the policy"),
        ({"stats.py": f"import os\n{AVERAGE}", **{name: text * 2 for name, text in OTHERS.items()}}, "most of it"),
    ],
)
def test_it_starts_over_and_says_why(repo, reviewer, files, why):
    repo.write(files)
    assert why in repo.review(reviewer)["reviewers"][0]["shown"] and "E_MARKER" in reviewer.prompts[-1]


def test_the_findings_of_many_tasks_are_followed_up_in_one_call(repo):
    repo.land({".deepreview": rule_yaml(include="m*.py")})
    repo.write({f"m{number}.py": AVERAGE for number in range(5)})
    reviewer = repo.reviewer(claim("critical", path=None), resolved=[])
    ids = [finding["id"] for finding in repo.review(reviewer, "--rule", "style")["findings"]]
    repo.write({"caller.py": "THE_GUARD = True\n"})
    reviewer.answers(resolved=[{"id": id, "why": "The caller checks."} for id in ids])
    assert repo.review(reviewer, "--rule", "style", "--dry-run")["estimate"]["calls"] == 1
    result = repo.review(reviewer, "--rule", "style")
    assert (result["verdict"], result["usage"]["calls"], len(result["resolved"])) == ("APPROVE", 1, 5)
    assert "THE_GUARD" in reviewer.prompts[-1]


def test_a_dry_run_counts_precompute_output(repo):
    command = "for n in {1..2000}; do echo A_LINE_OF_OUTPUT; done"
    repo.land({".deepreview": rule_yaml(precomputed_info_for_reviewer_bash_command=command)})
    repo.write({"stats.py": AVERAGE})
    reviewer = repo.reviewer()
    sections = repo.review(reviewer, "--rule", "style", "--dry-run")["estimate"]["sections"]
    repo.review(reviewer, "--rule", "style")
    assert sections["precompute output"] > 30_000 and sum(sections.values()) == len(reviewer.prompts[0])


def test_a_finding_outlasts_its_file_becoming_left_out(repo, reviewer):
    repo.write({".deep-review/config.yaml": "exclude: [stats.py, '.deep-review/**']\n"})
    result = repo.review(reviewer)
    assert result["verdict"] == "REQUEST_CHANGES" and "exclude:" in reviewer.prompts[-1]


def test_a_run_that_cannot_see_a_finding_leaves_it_open_and_says_so(repo, reviewer):
    repo.commit()
    repo.write({"note.txt": "A note.\n"})
    for result in (repo.review(reviewer, "--scope", "pending"), repo.review(repo.reviewer())):
        assert (result["verdict"], result["open_elsewhere"]) == ("APPROVE", 1)
    assert repo.review(reviewer)["verdict"] == "REQUEST_CHANGES"


def test_a_finding_outlasts_a_paused_rebase(repo, reviewer):
    repo.git("add", "part_a.py")
    repo.git("commit", "-qm", "First")
    repo.commit()
    repo.git("checkout", "-q", "main")
    repo.commit({"part_a.py": "THEIRS = 1\n"})
    repo.git("rebase", "main", "topic", check=False)
    repo.write({"part_a.py": "BOTH = 1\n"})
    assert repo.review(reviewer)["open_elsewhere"] == 1
    repo.git("add", "part_a.py")
    repo.git("-c", "core.editor=cat", "rebase", "--continue")
    assert repo.review(reviewer)["verdict"] == "REQUEST_CHANGES"


@pytest.mark.parametrize("how", ["reverted", "merged"])
def test_a_finding_ends_with_its_work(repo, reviewer, how):
    if how == "merged":
        repo.land()
    else:
        (repo.root / "stats.py").unlink()
    repo.write({"part_a.py": "LATER = 1\n"})
    result = repo.review(reviewer)
    assert result["verdict"] == "APPROVE" and "reverted or merged" in result["resolved"][0]["why"]


def test_a_dismissed_finding_lets_its_task_pass_until_its_code_changes(repo):
    repo.land({".deepreview": rule_yaml()})
    repo.write({"stats.py": AVERAGE})
    reviewer = repo.reviewer(claim("critical"), resolved=[])
    general, copy = repo.review(reviewer)["findings"]
    assert (general["same_as"], copy["same_as"]) == (None, general["id"])
    repo.run("dismiss", general["id"], "--reason", "Never empty")
    assert (repo.json("plan")["tasks"], repo.review(reviewer)["verdict"]) == ([], "APPROVE")
    repo.write({"stats.py": AVERAGE.replace("len(scores)", "len(scores) * 100")})
    assert len(repo.json("plan")["tasks"]) == 1


@pytest.mark.parametrize(
    "block_on, severity, verdict",
    [
        ("agreed", "warning", "CONCERN"),
        ("warning", "warning", "REQUEST_CHANGES"),
        ("critical", "warning", "CONCERN"),
        ("critical", "critical", "REQUEST_CHANGES"),
    ],
)
def test_what_one_of_two_reviewers_can_block(repo, block_on, severity, verdict):
    repo.write({"stats.py": AVERAGE})
    assert repo.review(repo.reviewer(claim(severity)), repo.reviewer(), "--block-on", block_on)["verdict"] == verdict


def test_a_quorum_and_a_missing_reviewer(repo):
    repo.write({"stats.py": AVERAGE})
    panel = repo.reviewer(), repo.reviewer(script="exit 1")
    alone = repo.review(*panel)
    assert alone["verdict"] == "APPROVE" and "Missing:" in alone["summary"]
    assert repo.review(*panel, "--quorum", 2)["verdict"] == "INCOMPLETE"


def test_a_finding_is_resolved_in_the_words_that_it_was_shown_in(repo):
    repo.write({"stats.py": AVERAGE})
    panel = [repo.reviewer(claim(title=f"An empty list divides by zero, says {name}")) for name in ("A", "B", "C")]
    [finding] = repo.review(*panel)["findings"]
    repo.write({"stats.py": "x = 1\n"})
    [resolved] = repo.review(*(reviewer.answers() for reviewer in panel))["resolved"]
    assert finding["title"] == resolved["title"] == "An empty list divides by zero, says A"


def test_a_finding_that_gets_a_new_quote_in_a_renamed_file_stays_one(repo, reviewer):
    (repo.root / "stats.py").unlink()
    repo.write({"means.py": AVERAGE.replace("total / len", "1.0 * total / 1 / len")})
    reviewer.answers(claim("critical", path="means.py", quote="1.0 * total / 1"), resolved=[])
    results = [repo.review(reviewer) for _ in range(2)]
    assert [(len(result["findings"]), result["usage"]["calls"]) for result in results] == [(1, 1), (1, 0)]


def test_a_fix_elsewhere_that_is_undone_reopens_a_finding_whose_quote_was_reworded(repo, reviewer):
    repo.write({"stats.py": AVERAGE.replace("len(", "count(")})
    (finding,) = repo.review(reviewer)["findings"]
    repo.write({"part_a.py": "A_MARKER = 'guarded'\n"})
    fixed = repo.review(reviewer.answers(resolved=[{"id": finding["id"], "why": "The caller guards it."}]))
    assert fixed["verdict"] == "APPROVE"
    repo.write({"part_a.py": OTHERS["part_a.py"]})
    assert [one["id"] for one in repo.review(reviewer.answers(resolved=[]))["findings"]] == [finding["id"]]


def test_the_next_command_keeps_no_cache_only_while_prompts_wait_for_the_host(repo, reviewer):
    def advice(spec):
        return repo.run("review", "--no-cache", "--reviewer", spec).stdout.partition("Next:")[2]

    assert "--no-cache" in advice("host")
    after_a_verdict = advice(reviewer.answers(claim("critical")).spec)
    assert "deepreview review" in after_a_verdict and "--no-cache" not in after_a_verdict
