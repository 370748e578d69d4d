import pytest

from support.sandbox import AVERAGE, claim, rule_yaml

FILE = ".deep-review/dismissed.yaml"


@pytest.fixture
def dismissed(repo):
    repo.write({"stats.py": AVERAGE})
    reviewer = repo.reviewer(claim())
    [finding] = repo.review(reviewer)["findings"]
    assert repo.run("dismiss", finding["id"][:6], "--reason", "NEVER_EMPTY: see #4").returncode == 0
    return reviewer


def test_a_dismissal_costs_no_call_reaches_no_reviewer_and_heads_the_report(repo, dismissed):
    result = repo.review(dismissed)
    assert (result["verdict"], result["usage"]["calls"], result["findings"][0]["dismissed"]) == ("APPROVE", 0, True)
    assert "NEVER_EMPTY" in repo.read(result["report"]).partition("## Verdict")[0]
    other = repo.reviewer()
    repo.review(other)
    assert "dismissed.yaml" not in other.prompts[0]


@pytest.mark.parametrize(
    ("code", "said", "covered"),
    [
        ("\n" * 40 + AVERAGE, claim(line=43, quote="len(scores)", title="Division by zero on empty scores"), True),
        (AVERAGE, claim("critical"), False),
        (AVERAGE.replace("len(scores)", "len(scores) + bonus"), claim(), False),
        (AVERAGE, claim(title="Integer overflow in the total", detail="A large sum wraps around."), False),
        (AVERAGE + "\n" * 30 + AVERAGE.replace("average", "mean"), claim(line=36), False),
    ],
)
def test_what_a_dismissal_covers(repo, dismissed, code, said, covered):
    repo.write({"stats.py": code})
    assert [finding["dismissed"] for finding in repo.review(repo.reviewer(said))["findings"]] == [covered]


def test_a_second_dismissal_keeps_what_the_team_wrote(repo, dismissed):
    edited = "# Ours\r\n" + repo.read(FILE).replace("\n", "\r\n").removesuffix("\r\n")
    repo.write({FILE: edited})
    absent = repo.reviewer({"severity": "critical", "title": "The changelog has no entry"})
    [finding] = repo.review(absent)["findings"]
    for _ in range(2):
        assert repo.run("dismiss", finding["id"], "--reason", "Internal.").returncode == 0
    assert (repo.root / FILE).read_bytes().startswith(edited.encode())
    assert repo.read(FILE).count("Internal.") == 1
    assert repo.review(absent, dismissed)["verdict"] == "APPROVE"


def test_a_checks_finding_can_be_dismissed(repo):
    repo.land({".deep-review/rules.yaml": "style: {max_file_lines: 2}\n"})
    repo.write({"stats.py": AVERAGE})
    [finding] = repo.json("check")["findings"]
    repo.run("dismiss", finding["id"], "--reason", "It is short enough.")
    assert repo.json("check")["verdict"] == "APPROVE"


def test_wrong_calls_and_a_broken_file(repo, dismissed):
    identifier = repo.review(dismissed)["findings"][0]["id"]
    assert repo.run("dismiss", "0000000000", "--reason", "x").returncode == 2
    assert repo.run("dismiss", identifier, "--reason", " ").returncode == 2
    repo.write({FILE: "dismissed: [oops"})
    assert repo.run("dismiss", identifier, "--reason", "x").returncode == 2
    assert repo.read(FILE) == "dismissed: [oops"
    assert repo.review(repo.reviewer())["verdict"] == "INCOMPLETE"


def dismiss_then_review(repo, before, first, after, second, *arguments):
    repo.write(before)
    repo.run("dismiss", repo.review(repo.reviewer(first), *arguments)["findings"][0]["id"], "--reason", "Fine.")
    repo.write(after)
    return repo.review(repo.reviewer(second), *arguments)["verdict"]


def test_it_does_not_pass_to_a_copy_when_its_own_line_is_edited(repo):
    copy = "\n" * 20 + "def share(total, scores):\n    return total / len(scores)\n"
    before, after = ({"stats.py": code + copy} for code in (AVERAGE, AVERAGE.replace("len(scores)", "count")))
    assert dismiss_then_review(repo, before, claim(), after, claim(line=25)) == "REQUEST_CHANGES"


def test_it_ends_with_an_edit_beyond_what_the_excerpt_shows(repo):
    before, after = ("query = '" + "column, " * 80 + f"' + {name}\n" for name in ("CONSTANT", "typed"))
    said = claim(line=1, quote="query =")
    assert dismiss_then_review(repo, {"stats.py": before}, said, {"stats.py": after}, said) == "REQUEST_CHANGES"


def test_it_does_not_cover_the_same_words_about_another_variable(repo):
    first, second = (claim(title=f"{name} is not validated", detail="") for name in ("total", "scores"))
    assert dismiss_then_review(repo, {"stats.py": AVERAGE}, first, {}, second) == "REQUEST_CHANGES"


def test_one_with_no_place_covers_only_its_own_file(repo):
    repo.land({".deepreview": rule_yaml()})
    said = {"severity": "critical", "title": "The licence header is missing"}
    assert dismiss_then_review(repo, {"a.py": "a"}, said, {"b.py": "b"}, said, "--rule", "style") == "REQUEST_CHANGES"


def test_dismissing_does_not_empty_the_pending_scope(repo):
    repo.commit({"stats.py": AVERAGE})
    other = claim("critical", title="Integer overflow", detail="A large sum wraps.", quote="sum(scores)")
    assert dismiss_then_review(repo, {}, claim(), {}, other, "--scope", "pending") == "REQUEST_CHANGES"
