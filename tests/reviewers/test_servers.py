"""The back ends that call an API, against servers and networks as companies really have them."""

import json
import shutil
import ssl
import subprocess

import pytest

from deepreview.reviewers.answer import parse_answer
from deepreview.reviewers.registry import make_reviewer
from deepreview.reviewers.schema import ANSWER_SCHEMA
from support.apis import only
from support.model_stub import Break, Fail, ModelStub, Say, Use, answer
from support.programs import connect
from support.sandbox import claim

pytestmark = pytest.mark.usefixtures("no_pauses")
SPECS = ["anthropic:m", "openai:m", "ollama:m"]


@pytest.mark.parametrize(
    ("api", "how"),
    [
        *((protocol, {"error": "Overloaded"}) for protocol in ("messages", "chat", "responses")),
        *((protocol, {"lost": True}) for protocol in ("messages", "chat", "ollama")),
        ("messages", {}),
    ],
    indirect=["api"],
)
def test_a_reply_that_breaks_off_is_asked_for_again_with_the_turns_so_far(api, how):
    replies = [Use("read_file", {"path": "stats.py"}), Break('{"findings": []}', **how)]
    api.follows(lambda call: replies.pop(0) if replies else answer(call, claim()))
    assert len(parse_answer(api.ask().text).findings) == 1
    assert len(api.calls) == 3
    assert api.calls[2].body == api.calls[1].body


@only("messages")
def test_a_stream_that_always_breaks_is_no_answer_and_its_tokens_count(api):
    api.follows(lambda call: Break(Say('{"findings": []}', input_tokens=100), error="Overloaded"))
    error = api.failure()
    assert (error.kind, str(error), error.usage.input_tokens) == ("failed", "The model call failed: Overloaded.", 300)


@only("ollama")
@pytest.mark.parametrize(("status", "calls"), [(503, 3), (500, 3), (400, 1)])
def test_ollama_is_asked_again_only_when_that_may_help(api, status, calls):
    api.follows(lambda call: Fail(status, "server busy"))
    assert "server busy" in str(api.failure())
    assert len(api.calls) == calls


@only("chat")
def test_an_answer_may_be_a_list_of_parts_among_which_is_thinking(api):
    text = json.dumps({"findings": [claim()]})
    thought = {"type": "reasoning", "text": '{"findings": []}'}
    api.follows(lambda call: Say([{"type": "text", "text": text[:9]}, {"type": "text", "text": text[9:]}, thought]))
    assert api.ask().text == text


def effort_of(call):
    holder = call.body.get("output_config") or call.body.get("reasoning") or {}
    return holder.get("effort") or call.body.get("reasoning_effort")


@only("messages", "chat", "responses")
def test_the_effort_is_passed_on_unless_the_model_refuses_it(api):
    api.follows(lambda call: Fail(400, "This model does not support effort.") if effort_of(call) else answer(call))
    api.ask(effort="low")
    assert [(effort_of(call), bool(call.tools)) for call in api.calls] == [("low", True), (None, True)]


@only("responses")
def test_the_shared_start_has_a_cache_breakpoint_unless_the_model_refuses_it(api):
    refusal = Fail(400, "prompt_cache_breakpoint is not supported on this model")
    api.follows(lambda call: refusal if "prompt_cache_breakpoint" in json.dumps(call.body) else answer(call))
    api.ask(prompt="Shared. Own.", shared_prefix=8)
    marked, plain = api.calls
    parts = [(part["text"], part.get("prompt_cache_breakpoint")) for part in marked.messages[0]["content"]]
    assert parts == [("Shared. ", {"mode": "explicit"}), ("Own.", None)]
    assert plain.prompt == "Shared. Own."


def test_the_schema_suits_the_servers_that_are_particular_about_it():
    # LM Studio's MLX engine refuses a list of types.
    assert '"type": [' not in json.dumps(ANSWER_SCHEMA)
    # Claude may end an array after an item whose last property is long text.
    for array in ("findings", "criteria", "resolved"):
        assert list(ANSWER_SCHEMA["properties"][array]["items"]["properties"])[-1] in ("severity", "status", "id")


@pytest.mark.parametrize("spec", SPECS)
def test_a_prompt_for_this_machine_goes_to_no_proxy(ask, project, stub, spec):
    del project.env["NO_PROXY"], project.env["no_proxy"]
    ask(spec)
    assert (len(stub.calls), stub.strays) == (1, [])


def test_a_certificate_is_checked_against_the_store_that_openssl_uses(ask, project, stub):
    if not shutil.which("openssl"):
        pytest.skip("openssl is not installed. Install your system's openssl package.")
    store, key = project.scratch / "certificates", project.scratch / "key"
    store.mkdir()
    subject = ["-subj", "/CN=gateway", "-addext", "subjectAltName=IP:127.0.0.1"]
    request = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", *subject, "-keyout", key]
    subprocess.run([*request, "-out", store / "company.pem"], check=True, capture_output=True)
    subprocess.run(["openssl", "rehash", store], check=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(store / "company.pem", key)
    with ModelStub(tls=tls) as gateway:
        gateway.pages = stub.pages
        connect(project, gateway)
        project.env = {name: value for name, value in project.env.items() if not name.lower().endswith("_proxy")}
        assert "certificate" in str(ask.failure("ollama:m"))
        project.env["SSL_CERT_DIR"] = str(store)
        for spec in SPECS:
            ask(spec)
    assert len(gateway.calls) == len(SPECS)


def test_an_anthropic_profile_for_another_server_is_not_overridden_in_silence(ask, project, stub):
    del project.env["ANTHROPIC_API_KEY"], project.env["ANTHROPIC_BASE_URL"]
    folder = project.home / ".config/anthropic"
    profile = {"authentication": {"type": "user_oauth"}, "base_url": stub.url}
    project.write({folder / "configs/work.json": json.dumps(profile)})
    project.env |= {"ANTHROPIC_PROFILE": "work", "ANTHROPIC_CONFIG_DIR": str(folder)}
    assert f"Your profile is for 127.0.0.1:{stub.server_port}" in str(ask.failure("anthropic:m"))


@pytest.mark.parametrize(
    ("host", "model", "destination"),
    [
        ("", "m", "127.0.0.1:11434"),
        (":8080", "m", "127.0.0.1:8080"),
        ("gpu.example.invalid", "m", "gpu.example.invalid:11434"),
        ("::1", "m", "[::1]:11434"),
        ("https://me:hunter2@gpu.example.invalid/ollama?key=hunter2", "m", "gpu.example.invalid"),
        ("", "m:480b-cloud", "Ollama's cloud, through 127.0.0.1:11434"),
    ],
)
def test_the_destination_of_ollama(monkeypatch, host, model, destination):
    monkeypatch.setenv("OLLAMA_HOST", host)
    assert make_reviewer(f"ollama:{model}").destination() == destination
