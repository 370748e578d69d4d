from hypothesis import given
from hypothesis import strategies as st

from deepreview.text.diff import Edit, find_edits

few_kinds = st.lists(st.sampled_from("abcde"), max_size=40)
mostly_unique = st.lists(st.integers(0, 60).map(str), max_size=60)


@given(few_kinds | mostly_unique, few_kinds | mostly_unique)
def test_the_edits_turn_old_into_new(old, new):
    rebuilt, position = [], 0
    for edit in find_edits(old, new):
        assert edit.old_start >= position
        rebuilt += old[position : edit.old_start]
        assert len(rebuilt) == edit.new_start
        rebuilt += new[edit.new_start : edit.new_end]
        position = edit.old_end
    assert rebuilt + old[position:] == new


def test_only_the_lines_that_differ_are_edits():
    old = [f"line {n}" for n in range(100)]
    new = [*old[:10], "added", *old[10:50], *old[51:]]
    assert find_edits(old, new) == [Edit(10, 10, 10, 11), Edit(50, 51, 51, 51)]


def test_a_large_file_with_every_other_line_changed():
    old = [f"line {n}" for n in range(40_000)]
    new = [line if n % 2 else f"other {n}" for n, line in enumerate(old)]
    assert len(find_edits(old, new)) == 20_000
