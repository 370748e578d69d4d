import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from deepreview.findings.ground import QuoteLocator
from deepreview.model.answers import Claim
from deepreview.text.strings import squeeze
from support.changes import file_change

OLD = "def pay(user, amount):\n    require_admin(user)\n    total = amount * 100\n    send(total)\n"
NEW = "def pay(user, amount):\n    total = amount * 1000\n    log(user)\n    send(total)\n    404 or done()\n"
code = st.lists(st.text("ab(=) ", max_size=8), min_size=1, max_size=15)


def ground(quote, *, path="src/pay.py", line=None, old=OLD, new=NEW):
    file = file_change("src/pay.py", old, new)
    claim = Claim(severity="warning", title="T", path=path, line=line, quote=quote)
    return QuoteLocator({file.path: file}.get, "/project").ground(claim, [file])


@pytest.mark.parametrize(
    ("quote", "line", "removed"),
    [
        ("amount*1000", 2, False),
        ("`send(total)`", 4, False),
        ("```python\nlog(user)\nsend(total)\n```", 3, False),
        ("   3 |     log(user)\n   4 |     send(total)", 3, False),
        ("3: log(user)", 3, False),
        ("   2 |+    total = amount * 1000", 2, False),
        ("-    total = amount * 100\n+    total = amount * 1000\n+    log(user)", 2, False),
        ("def pay(user, amount):\n    ...\n    send(total)", 1, False),
        ("404 or done()", 5, False),
        ("-    require_admin(user)", 2, True),
    ],
)
def test_quotes_as_models_write_them(quote, line, removed):
    claim = ground(quote, line=99)
    assert (claim.grounded, claim.line, claim.removed) == (True, line, removed)


@pytest.mark.parametrize("quote", ["eval(user)", "send(total)\neval(user)", "...", "+ )", "-eval(user)\n send(total)"])
def test_what_is_not_there(quote):
    assert ground(quote).grounded is False


@pytest.mark.parametrize(
    "path", ["./src/pay.py", "b/src/pay.py", "/project/src/pay.py", "src\\pay.py:4", "pay.py", None]
)
def test_paths_as_models_write_them(path):
    assert ground("send(total)", path=path).path == "src/pay.py"


def test_another_file_is_not_searched_and_no_quote_is_neither():
    assert ground("send(total)", path="../../etc/passwd").grounded is False
    assert (ground(None, line=4).grounded, ground(None, line=4).line, ground(None, line=40).line) == (None, 4, None)


@given(code, st.data())
def test_any_stretch_of_a_file_is_found_at_its_line(lines, data):
    first = data.draw(st.integers(0, len(lines) - 1))
    quote = "\n".join(lines[first : first + data.draw(st.integers(1, 3))])
    if squeeze(lines[first]):
        claim = ground(quote.replace(" ", "  "), line=first + 1, old=None, new="\n".join(lines) + "\n")
        assert (claim.grounded, claim.line) == (True, first + 1)


@given(code, st.text("ab(=) \n", min_size=1, max_size=6))
def test_a_grounded_quote_is_within_the_lines_given(lines, quote):
    claim = ground(quote, old=None, new="\n".join(lines) + "\n")
    present = bool(squeeze(quote)) and squeeze(quote) in squeeze("".join(lines))
    assert claim.grounded == present
    assert not present or squeeze(quote) in squeeze("".join(lines[claim.line - 1 : claim.end_line]))


def test_a_removed_line_that_has_a_surviving_copy():
    filler = "".join(f"x{n} = 0\n" for n in range(50))
    old, new = f"check()\n{filler}check()\nend\n", f"check()\n{filler}end\n"
    places = [ground(quote, line=line, old=old, new=new) for quote, line in (("check()", 52), ("check()", 5))]
    assert [(claim.line, claim.removed) for claim in places] == [(52, True), (1, False)]


@pytest.mark.parametrize(
    "gap",
    [
        "\n…\n",
        "\n  # ... the rest\n",
        "\n// more code ...\n",
        "\n/* ... */\n",
        "\n[...]\n",
        " ... ",
        "\n... (2 lines)\n",
    ],
)
def test_a_marked_gap(gap):
    claim = ground(f"def pay(user, amount):{gap}send(total)")
    assert (claim.grounded, claim.line, claim.end_line) == (True, 1, 4)
    assert ground(f"send(total){gap}def pay(user, amount):").grounded is False
    assert ground(f"def pay(user, amount):{gap}eval(user)").grounded is False


def test_dots_that_are_code_are_not_a_gap():
    claim = ground("f(...args)", line=1, old=None, new="f(1, args)\nf(...args)\n")
    assert (claim.line, ground("def pay(...):").line) == (2, 1)


@pytest.mark.parametrize(
    "quote", ['plot("a")\nshow()', '    "plot(\\"a\\")\\n",\n    "show()"', 'plot(\\"a\\")\\nshow()']
)
def test_a_notebook_is_quoted_as_its_cells_or_as_its_json(quote):
    cell = {"cell_type": "code", "source": ["x = 1\n", 'plot("a")\n', "show()"], "outputs": [{"text": "PRINTED"}]}
    file = file_change("study.ipynb", None, json.dumps({"cells": [cell]}, indent=1))
    locator = QuoteLocator({file.path: file}.get, "/project")
    claims = [Claim(severity="warning", title="T", path=file.path, quote=text) for text in (quote, "PRINTED")]
    found, output = (locator.ground(claim, [file]) for claim in claims)
    assert (file.new_lines[found.line - 1], output.grounded) == ('plot("a")', False)


@given(st.sets(st.integers(1, 40), min_size=1), st.integers(1, 45))
def test_of_many_copies_the_nearest_is_taken(copies, line):
    text = "".join("check()\n" if number in copies else f"x{number}\n" for number in range(1, 41))
    assert ground("check()", line=line, old=None, new=text).line == min(sorted(copies), key=lambda at: abs(at - line))
