import sys

from hypothesis import given
from hypothesis import strategies as st

from deepreview.conversation.wording import cut, for_agent, for_host


def test_advice_names_what_can_be_run_and_code_is_left_alone(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(sys, "argv", ["/the plugin/deepreview"])
    assert for_host("Try `deepreview doctor`.") == "Try `'/the plugin/deepreview' doctor`."
    assert for_host("`deepreview dismiss ID`") == "`/deep-review dismiss ID`"
    assert for_host("`deepreview review --scope staged`") == "`/deep-review --scope staged`"
    assert for_agent("`deepreview dismiss ID`") == "`'/the plugin/deepreview' dismiss ID`"
    assert for_host("  > 12 | run `deepreview doctor`") == "  > 12 | run `deepreview doctor`"
    (tmp_path / "deepreview").touch(0o755)
    assert for_host("Try `deepreview doctor`.") == "Try `deepreview doctor`."


@given(st.text("ab\n", max_size=300), st.integers(20, 200))
def test_a_text_is_whole_or_says_where_the_rest_is(text, limit):
    shown = cut(text, limit, "THE_REPORT")
    assert (shown == text) if len(text) <= limit else ("THE_REPORT" in shown and len(shown) < limit + 100)
