from hypothesis import given
from hypothesis import strategies as st

from deepreview.conversation.versions import Patch, apply, distance
from support.changes import blob

LINES = [f"line {number}\r\n".encode() for number in range(12)]
EDITS = st.dictionaries(st.integers(0, 11), st.sampled_from(["remove", "replace"]))


def edited(edits):
    new = {n: b"" if how == "remove" else b"new \xff%d\n" % n for n, how in edits.items()}
    return blob(b"".join(new.get(number, line) for number, line in enumerate(LINES)))


@given(EDITS, EDITS)
def test_edits_of_different_lines_combine_byte_for_byte(ours, theirs):
    theirs = {number: how for number, how in theirs.items() if number not in ours}
    assert apply(Patch(edited({}), edited(ours)), edited(theirs)) == edited(ours | theirs)


@given(EDITS, EDITS)
def test_only_the_same_file_is_at_no_distance(one, other):
    assert (distance(edited(one), edited(other)) == 0) == (one == other)
