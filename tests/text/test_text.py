import re

from hypothesis import given
from hypothesis import strategies as st

from deepreview.text.secrets import without_keys
from deepreview.text.strings import code_span, fenced, printable

BEGIN, END = (f"-----{edge} RSA PRIVATE KEY-----" for edge in ("BEGIN", "END"))
BODY = "MIIEowIBAAKCAQEA" * 4


@given(st.text("`a\n ~"))
def test_no_text_closes_its_fence(text):
    fence, *inside, last = fenced(text).split("\n")
    assert fence == last
    assert not any(fence in line for line in inside)


@given(st.text("`a\n "))
def test_no_name_leaves_its_span(name):
    span = code_span(name)
    assert "\n" not in span
    assert "`" not in name or span.count(re.match("`+", span)[0]) == 2


def test_terminal_controls_are_replaced():
    assert printable("a\x1b[2J\x9b\u202eb\r\n\tc\r") == "a\ufffd[2J\ufffd\ufffdb\n\tc\ufffd"


def test_an_embedded_key_is_blanked_and_the_lines_stay():
    for text in (
        f'KEY = """{BEGIN}\n{BODY}\nAb3=\n{END}"""\nuse(KEY)\n',
        f'{{"k": "{BEGIN}\\n{BODY}\\nAb3=\\n{END}"}}',
    ):
        blanked = without_keys(text)
        assert "MIIE" not in blanked
        assert "Ab3" not in blanked
        assert blanked.count("\n") == text.count("\n")


def test_key_markers_hide_no_code():
    text = f"# {BEGIN}\nos.system(command)\n# {END}\n"
    assert without_keys(text) == text
