import pytest

from deepreview.problems import UsageError
from deepreview.reviewers.registry import make_reviewer


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("claud", "Did you mean 'claude'?"),
        ("hots", "Did you mean 'host'?"),
        ("opus", "Did you mean 'claude:opus'?"),
        ("ollama", "needs a model"),
        ("command: ", "needs a command"),
        ("command:sh 'a", "No closing quotation"),
        ("command:''", "names no program"),
        ("codex:--oss", "not the name of a model"),
        ("pi:a\nb", "not the name of a model"),
    ],
)
def test_a_wrong_spec_says_what_is_wrong(spec, message):
    with pytest.raises(UsageError, match=message):
        make_reviewer(spec)


def test_the_model_from_a_config_is_checked_too():
    with pytest.raises(UsageError):
        make_reviewer("claude", claude_model="--dangerously-skip-permissions")


def test_one_reviewer_has_one_identity_however_it_is_written():
    bare = make_reviewer("claude", claude_model="sonnet").identity
    assert bare == make_reviewer(" Claude: sonnet").identity != make_reviewer("claude").identity


def test_the_server_is_part_of_the_identity_and_its_password_is_not(monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", "http://me:hunter2@127.0.0.1:1/v1/")
    assert make_reviewer("openai:a:b").identity == "openai:a:b at http://[hidden]@127.0.0.1:1/v1"
