"""`ollama:` and `openai:` against a real Ollama. Its model is too small to review, so only transport is checked."""

import json
import socket
import subprocess
import time

import httpx2
import pytest

from deepreview.reviewers import keyed_api
from deepreview.reviewers.protocol import ReviewerError
from deepreview.reviewers.registry import make_reviewer
from support.programs import PROGRAMS, installed, program
from support.sandbox import rule_yaml

MODEL = "smollm2"
each_name = pytest.mark.parametrize("name", ["ollama", "openai"])
# Nearly a token a character: within any guess from its length, and past the model's 8,192 tokens.
DENSE = "1 2 3 4 5 6 7 8 9 0\n" * 600


@pytest.fixture(scope="module")
def ollama(tmp_path_factory):
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{free.getsockname()[1]}"
    env = {"HOME": tmp_path_factory.mktemp("ollama"), "OLLAMA_HOST": url, "OLLAMA_NO_CLOUD": "1"}
    env |= {"OLLAMA_MODELS": installed(PROGRAMS / "ollama-models"), "OLLAMA_NOPRUNE": "1"}
    quiet = subprocess.DEVNULL
    with subprocess.Popen([program("ollama"), "serve"], env=env, stdout=quiet, stderr=quiet) as server:
        try:
            wait_until_up(url)
            yield url
        finally:
            server.terminate()


def wait_until_up(url):
    for _ in range(300):
        try:
            return httpx2.get(url, trust_env=False, timeout=60)
        except httpx2.ConnectError:
            time.sleep(0.1)
    return pytest.fail("Ollama did not start.")


@pytest.fixture(autouse=True)
def connected(project, ollama):
    project.env |= {"OLLAMA_HOST": ollama, "ANTHROPIC_BASE_URL": ollama, "OPENAI_BASE_URL": f"{ollama}/v1"}
    del project.env["OPENAI_API_KEY"]


def said_by_model(ask, spec, **fields):
    """The raw reply, whether or not the model got to the end of its answer."""
    try:
        ask(spec, timeout=300, **fields)
    except ReviewerError as error:
        assert error.kind == "unreadable", error
    return json.loads(ask.traced[-1][1])


@each_name
def test_the_schema_binds_the_model(ask, name):
    reply = said_by_model(ask, f"{name}:{MODEL}")
    assert reply["message"]["content"].lstrip("{ \n\t").startswith('"reviewed"')
    assert reply["prompt_eval_count"] > 10


def test_chat_completions_work_on_a_real_server_whose_model_has_no_tools(ask, monkeypatch):
    # As behind a gateway, where nothing shows that the server is Ollama.
    monkeypatch.setattr(keyed_api, "ollama_at", lambda *_: None)
    reply = said_by_model(ask, f"openai:{MODEL}")
    assert reply["choices"][0]["message"]["content"].lstrip("{ \n\t").startswith('"reviewed"')


@pytest.mark.parametrize("name", ["ollama", "openai", "anthropic"])
def test_a_prompt_past_the_context_is_an_overflow_and_is_not_cut(ask, name):
    with ask.environment():
        assert len(DENSE) < make_reviewer(f"{name}:{MODEL}").window() < 8192 * 3
    assert ask.failure(f"{name}:{MODEL}", prompt=DENSE).kind == "overflow"


@each_name
def test_a_missing_model_says_how_to_get_it(project, name):
    result = project.review("--reviewer", f"{name}:absent")
    assert result["verdict"] == "INCOMPLETE"
    assert "ollama pull absent" in result["reviewers"][0]["error"]


@each_name
def test_a_review_reaches_the_model_and_counts_its_tokens(project, name):
    project.write({".deepreview": rule_yaml()})
    result = project.review("--reviewer", f"{name}:{MODEL}", "--rule", "style", "--max-calls", 1, timeout=600)
    assert result["usage"]["input_tokens"] > 100
    assert result["usage"]["output_tokens"] > 0


@each_name
def test_a_change_that_cannot_fit_is_incomplete(project, name):
    project.env["OLLAMA_CONTEXT_LENGTH"] = "256"
    result = project.review("--reviewer", f"{name}:{MODEL}")
    assert (result["verdict"], result["usage"]["output_tokens"]) == ("INCOMPLETE", 0)
