import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from deepreview.findings.comparison import Comparison
from deepreview.findings.merge import group_claims, same_defect
from deepreview.model.answers import Claim


def said(title, detail="", **place):
    return Claim(severity="warning", title=title, detail=detail, **place)


def on_line(quote, *defects):
    """Each defect is a list of wordings, and each wording is "title | detail"."""
    place = {"path": "app.py", "line": 30, "quote": quote, "grounded": True}
    return [[said(*wording.split(" | "), **place) for wording in wordings] for wordings in defects]


def grouped(*claims):
    """The groups, when each claim is from another reviewer."""
    return group_claims(list(enumerate(claims)))


LINES = [
    on_line(
        "return total / len(scores)",
        [
            "An empty list of scores divides by zero | average([]) raises ZeroDivisionError because len(scores) is 0.",
            "Division by zero on empty input | With no scores, len(scores) is zero and the call crashes.",
            "ZeroDivisionError for an empty list | Nothing guards against scores being empty before dividing.",
        ],
        [
            "A generator of scores has no length | len(scores) raises TypeError once sum has consumed the iterator.",
            "len() fails on generators | Passing an iterator as scores raises TypeError.",
        ],
        ["The result is not rounded | Callers print total / len(scores) as a grade with two decimals."],
    ),
    on_line(
        "rows = db.execute(f\"SELECT * FROM users WHERE name = '{name}'\").fetchall()",
        [
            "SQL injection through name | name is interpolated into the query, so a quote in it runs arbitrary SQL.",
            "Unescaped input in SQL query | An attacker can inject SQL via name; use a parameterised query.",
        ],
        [
            "SELECT * returns the password hash | The rows from users go to the client with every column.",
            "Password hashes leak to the client | Selecting all columns of users exposes the hash.",
        ],
        ["fetchall loads an unbounded result | With no LIMIT, a common name reads all matching users into memory."],
    ),
    on_line(
        "const settings = JSON.parse(fs.readFileSync(configPath))",
        ["Malformed JSON crashes the server | JSON.parse throws a SyntaxError that nothing catches."],
        [
            "Synchronous read blocks the event loop | readFileSync runs on every request.",
            "Blocking I/O in a request handler | fs.readFileSync stalls the event loop while it reads configPath.",
        ],
        ["Path traversal through configPath | configPath comes from the URL, so ../ reaches any file."],
    ),
    on_line(
        "for i in range(len(pages) - 1):",
        [
            "Off-by-one skips the last page | range(len(pages) - 1) stops one short.",
            "The last page is never processed | The loop ends one element early.",
        ],
        ["pages may be None | len(pages) raises TypeError when the fetch failed."],
    ),
]
DEFECTS = [defect for line in LINES for defect in line]
REWORDED = [pair for defect in DEFECTS for pair in itertools.combinations(defect, 2)]
DIFFERENT = [pair for line in LINES for a, b in itertools.combinations(line, 2) for pair in itertools.product(a, b)]
ZERO, ZERO_REWORDED, _ = DEFECTS[0]


def titles(claim):
    return claim.title


@pytest.mark.parametrize(("a", "b"), REWORDED, ids=titles)
def test_two_wordings_of_one_defect_merge(a, b):
    assert grouped(a, b) == [[0, 1]]


@pytest.mark.parametrize(("a", "b"), DIFFERENT, ids=titles)
def test_two_defects_on_one_line_stay_two(a, b):
    assert grouped(a, b) == [[0], [1]]
    assert not same_defect(a, b)


@pytest.mark.parametrize("line", LINES)
def test_a_panel_that_finds_several_defects_on_a_line(line):
    claims = [(reviewer, claim) for defect in line for reviewer, claim in enumerate(defect)]
    assert [[claims[index][1] for index in group] for group in group_claims(claims)] == line


def test_ordinary_rewording_is_the_same_defect():
    assert same_defect(ZERO, ZERO_REWORDED)
    assert same_defect(ZERO, replace(ZERO, title="Empty scores cause a division by zero", detail=""))


@pytest.mark.parametrize("title", ["Bug", "x", "It is", "???", "空列表", ""])
def test_the_same_words_merge_however_few(title):
    assert grouped(said(title), said(title.upper(), path="a.py", line=3), said(f" {title}\n")) == [[0, 1, 2]]


@pytest.mark.parametrize(
    "elsewhere",
    [{"path": "other.py"}, {"line": 60, "quote": "print(mean)"}, {"line": 34, "quote": "return total / len(marks)"}],
    ids=["another file", "far away", "a nearby copy of the code"],
)
def test_the_same_words_about_another_place_stay_apart(elsewhere):
    assert grouped(ZERO, replace(ZERO, **elsewhere)) == [[0], [1]]
    assert not same_defect(ZERO, replace(ZERO, **elsewhere))


@pytest.mark.parametrize(
    "nearby",
    [
        {"line": 28, "quote": "def average(scores):"},
        {"line": 10, "end_line": 31},
        {"line": 90, "quote": "if not scores:", "removed": True},
        {"line": None, "quote": None},
        {"path": None, "line": None, "quote": None},
    ],
    ids=["the cause", "a long quote", "a removed line", "no line", "no place"],
)
def test_one_defect_cited_in_different_ways_merges(nearby):
    assert grouped(ZERO, replace(ZERO_REWORDED, **nearby)) == [[0, 1]]


def test_a_claim_with_no_place_does_not_join_two_files():
    assert len(grouped(ZERO, replace(ZERO, path="other.py"), said(ZERO.title, ZERO.detail))) == 2


def test_repeated_mistakes_pair_up_by_line():
    lines = [said("Missing await", path="a.js", line=line) for line in (4, 5, 6)]
    others = [replace(claim, title="The await is missing") for claim in reversed(lines)]
    assert group_claims([(0, claim) for claim in lines] + [(1, claim) for claim in others]) == [[0, 5], [1, 4], [2, 3]]


def test_what_one_reviewer_listed_separately_stays_separate_unless_repeated():
    assert group_claims([(0, ZERO), (0, ZERO_REWORDED), (0, ZERO)]) == [[0, 2], [1]]


def test_a_vague_title_does_not_make_two_defects_the_same():
    a = said("Possible bug", "The cache is never invalidated after a write.")
    b = said("Possible bug", "Timestamps are compared without their time zone.")
    assert not same_defect(a, b)


@pytest.mark.parametrize(
    "wordings",
    [
        ("列表为空时会发生除零错误", "空列表导致除零错误", "金额应当使用十进制精度"),
        ("Деление на ноль при пустом списке", "Пустой список вызывает деление на ноль", "Теряется точность суммы"),
    ],
)
def test_other_languages(wordings):
    assert grouped(*map(said, wordings)) == [[0, 1], [2]]


some_claim = st.builds(
    replace,
    st.sampled_from([claim for defect in DEFECTS for claim in defect]) | st.builds(said, st.text(), st.text()),
    path=st.sampled_from([None, "a.py", "b.py"]),
    line=st.sampled_from([None, -1, 1, 2, 9, 40]),
)
some_claims = st.lists(st.tuples(st.integers(0, 3), some_claim), max_size=14)


@given(some_claims)
def test_groups_are_a_partition(claims):
    groups = group_claims(claims)
    assert sorted(index for group in groups for index in group) == list(range(len(claims)))


@given(some_claims, st.permutations(range(4)), st.randoms())
def test_the_order_of_reviewers_and_claims_changes_nothing(claims, numbers, chance):
    order = chance.sample(range(len(claims)), len(claims))
    shuffled = [(numbers[claims[index][0]], claims[index][1]) for index in order]
    assert sorted(sorted(order[index] for index in group) for group in group_claims(shuffled)) == group_claims(claims)


@given(some_claims, some_claim)
def test_word_for_word_agreement_merges_among_any_other_claims(others, claim):
    assert group_claims([(0, claim), (1, claim), *others])[0][:2] == [0, 1]


@given(some_claim, some_claim)
def test_the_same_defect_is_mutual_and_would_merge(a, b):
    assert same_defect(a, a)
    assert same_defect(a, b) == same_defect(b, a)
    assert not same_defect(a, b) or grouped(a, b) == [[0, 1]]


CAUSE = said(
    "load_rates now returns None for an unknown currency, and convert crashes",
    "With an unknown currency `load_rates` returns None, so `rates_table[code]` in convert raises TypeError.",
    path="rates.py",
    line=8,
    quote="return None",
)
EFFECT = said(
    "convert crashes on an unknown currency, since load_rates returns None",
    "`load_rates` gives None for an unknown currency, and indexing it raises TypeError.",
    path="convert.py",
    line=40,
    quote="rate = rates_table[code]",
)


@pytest.mark.parametrize("place", [{}, {"path": "rates.py"}, {"quote": None}], ids=str)
def test_a_cause_and_its_effect_elsewhere_merge_but_never_cover_each_other(place):
    assert grouped(CAUSE, replace(EFFECT, **place)) == [[0, 1]]
    assert not same_defect(CAUSE, replace(EFFECT, **place))


@pytest.mark.parametrize("place", [{"path": "b.py", "line": 3}, {"path": "a.py", "line": 90}], ids=str)
def test_one_kind_of_mistake_in_two_places_stays_two(place):
    detail = "{} is interpolated into the query given to `db.execute`, so an attacker can run any SQL."
    first = said("SQL injection", detail.format("`name`"), path="a.py", line=3, quote='db.execute(f"SELECT {name}")')
    other = 'return db.execute("DELETE FROM orders WHERE status = " + order_status)'
    assert grouped(first, said("SQL injection", detail.format("`order_status`"), quote=other, **place)) == [[0], [1]]


def test_a_linters_form_letter_stays_at_its_place():
    letter = said("Missing docstring", "Add a docstring: see `missing_docstring`.", path="a.py", line=1)
    assert grouped(letter, replace(letter, path="b.py")) == [[0], [1]]


@pytest.mark.parametrize("spread", [0, 30], ids=["on one line", "each on its own"])
def test_many_claims_pair_up_without_comparing_all_pairs(spread, monkeypatch):
    subjects = ["".join(letters) * 2 for letters in itertools.permutations("bcdfghk", 3)]
    claims = []
    for reviewer, wording in enumerate(["{} overflows", "Overflow in {}", "The {} can overflow"]):
        for number, subject in enumerate(subjects):
            claims.append((reviewer, said(wording.format(subject), path="a.py", line=1 + number * spread)))
    compared, score = [], Comparison.score
    monkeypatch.setattr(Comparison, "score", lambda *arguments: compared.append(1) or score(*arguments))
    assert group_claims(claims) == [list(range(n, len(claims), len(subjects))) for n in range(len(subjects))]
    assert len(compared) < 20 * len(claims)
