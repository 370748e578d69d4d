"""The back ends that call an API, through the real SDKs against the stub."""

import socket

import pytest

from deepreview.reviewers.answer import parse_answer
from deepreview.reviewers.dialogue import MAX_TURNS
from deepreview.reviewers.registry import make_reviewer
from deepreview.reviewers.schema import ANSWER_SCHEMA
from support.apis import only
from support.model_stub import DRIP, HANG, Fail, Say, Use, answer
from support.programs import DUMMY_KEY
from support.sandbox import claim

READ = Use("read_file", {"path": "stats.py"})


def schema_of(call):
    body = call.body
    holder = (body.get("output_config") or body.get("text") or {}).get("format") or {}
    return body.get("format") or (holder or body.get("response_format", {}).get("json_schema", {})).get("schema")


def may_use_tools(call):
    return bool(call.tools) and call.body.get("tool_choice") not in ("none", {"type": "none"})


def test_a_review_reads_a_file_and_answers(api):
    api.follows(lambda call: answer(call, claim()) if call.tool_results else ["Let me look.", READ])
    reply = api.ask(prompt="Review caf\udce9.py.")
    first, second = api.calls
    assert (first.system, first.prompt, first.model) == ("You review code.", "Review caf?.py.", "m")
    assert "3\t    return total / len(scores)" in second.tool_results[0]
    assert len(parse_answer(reply.text).findings) == 1
    assert (reply.usage.output_tokens, reply.usage.cost_usd) == (40, None)
    assert {kind for kind, _ in api.asker.traced} == {"command", "output"}


@only("messages", "chat", "responses")
def test_the_answer_is_held_to_the_schema(api):
    api.ask()
    assert schema_of(api.calls[0]) == ANSWER_SCHEMA


@only("ollama")
def test_ollama_gets_the_schema_once_it_has_no_tools_to_lose_by_it(api):
    api.follows(lambda call: answer(call) if schema_of(call) else "I have looked, and it is fine.")
    assert parse_answer(api.ask().text).findings == ()
    assert [(bool(call.tools), schema_of(call)) for call in api.calls] == [(True, None), (False, ANSWER_SCHEMA)]


def test_at_the_turn_limit_the_model_must_answer(api):
    api.follows(lambda call: READ if may_use_tools(call) else answer(call))
    assert parse_answer(api.ask().text).findings == ()
    assert len(api.calls) == MAX_TURNS
    assert schema_of(api.calls[-1]) == ANSWER_SCHEMA


def test_a_model_that_only_calls_tools_has_not_reviewed(api):
    api.follows(lambda call: [answer(call), READ])
    error = api.failure()
    assert (error.kind, error.usage.output_tokens, len(api.calls)) == ("failed", 20 * MAX_TURNS, MAX_TURNS)


def test_the_tokens_left_end_the_use_of_tools(api):
    api.follows(lambda call: Say(uses=(READ,), input_tokens=1000) if may_use_tools(call) else answer(call))
    api.ask(tokens_left=3500)
    assert [may_use_tools(call) for call in api.calls] == [True, True, False]


def test_no_turn_starts_past_the_token_limit(api):
    api.follows(lambda call: Say(uses=(READ,), input_tokens=5000))
    assert "--max-tokens" in str(api.failure(tokens_left=3500))
    assert len(api.calls) == 1


def test_a_model_without_tools_still_reviews(api):
    api.follows(lambda call: Fail(400, "m does not support tools") if call.tools else answer(call))
    assert parse_answer(api.ask().text).findings == ()
    assert schema_of(api.calls[-1]) == ANSWER_SCHEMA


@only("messages", "chat")
def test_a_server_without_schemas_still_reviews(api):
    api.follows(lambda call: Fail(400, "json_schema is unavailable") if schema_of(call) else answer(call))
    assert parse_answer(api.ask().text).findings == ()


@pytest.mark.parametrize(
    ("reply", "kind"),
    [
        (Fail(401, f"Incorrect key: {DUMMY_KEY}"), "unavailable"),
        (Fail(404, "No such model"), "unavailable"),
        (Fail(500, headers={"retry-after-ms": 1}), "failed"),
        (Fail(429, "Request too large for tokens per minute", {"retry-after-ms": 1}), "failed"),
        (Fail(400, "prompt is too long: 250000 tokens > 200000 maximum"), "overflow"),
        (Fail(400, "Maximum context length is 8192 tokens (7000 in the messages, 2000 in functions)"), "overflow"),
        (Fail(413, "Too many bytes"), "overflow"),
        (Fail(200, "Not what the protocol says"), "failed"),
        (Say('{"findings": []}', stop="length"), "unreadable"),
    ],
)
def test_each_failure_has_its_kind(api, reply, kind, no_pauses):
    api.follows(lambda call: reply)
    error = api.failure()
    assert error.kind == kind
    assert DUMMY_KEY not in str(error)


@only("messages", "chat", "responses")
def test_a_refusal_is_no_answer(api):
    api.follows(lambda call: Say("I will not.", stop="refusal"))
    assert str(api.failure()) == "The model refused to review: I will not."


def test_a_rate_limit_is_waited_out(api):
    api.follows(lambda call: Fail(429, headers={"retry-after": "0.05"}) if len(api.calls) < 3 else answer(call))
    assert parse_answer(api.ask().text).findings == ()


@only("messages", "chat", "ollama")
def test_a_long_retry_after_is_obeyed_but_not_outwaited(api):
    # The first call pays for importing the SDK.
    api.ask()
    api.follows(lambda call: Fail(429, headers={"retry-after": "50"}))
    assert api.failure(timeout=1.5).kind == "failed"
    assert len(api.calls) == 2


@pytest.mark.parametrize("stall", [HANG, DRIP], ids=["hang", "drip"])
def test_the_time_limit_is_for_the_whole_call(api, stall):
    api.follows(lambda call: stall)
    assert "timed out after 0.5 s" in str(api.failure(timeout=0.5))


@only("messages")
def test_the_shared_start_of_a_prompt_is_marked_for_the_cache(api):
    api.follows(lambda call: answer(call) if len(call.tool_results) > 4 else READ)
    api.ask(prompt="Shared. Own.", shared_prefix=8)
    blocks = [block for message in api.calls[-1].messages for block in message["content"]]
    assert [block for block in blocks if "cache_control" in block] == [blocks[0], blocks[-1]]
    assert blocks[0]["text"] == "Shared. "


@only("messages")
def test_an_answer_that_fills_the_context_is_an_overflow(api):
    api.follows(lambda call: Say("{", stop="model_context_window_exceeded"))
    assert api.failure().kind == "overflow"


@only("chat")
def test_a_server_that_read_a_fraction_of_the_prompt_has_not_reviewed(api):
    api.follows(lambda call: Say(answer(call), input_tokens=4096))
    assert api.failure(prompt="x = 1\n" * 20_000).kind == "overflow"


@only("messages", "chat")
def test_a_local_server_needs_no_key(api, project):
    del project.env["ANTHROPIC_API_KEY"], project.env["OPENAI_API_KEY"]
    assert parse_answer(api.ask().text).findings == ()


@only("messages", "chat")
def test_with_no_key_and_no_server_nothing_is_sent(api, project):
    project.env = {name: value for name, value in project.env.items() if not name.startswith(("ANTHROPIC", "OPENAI"))}
    error = api.failure()
    assert error.kind == "unavailable"
    assert "_API_KEY" in str(error)


@only("messages", "chat", "ollama")
def test_a_server_that_is_not_running_is_unavailable(api, project):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        project.env |= {"ANTHROPIC_BASE_URL": url, "OPENAI_BASE_URL": f"{url}/v1", "OLLAMA_HOST": url}
        error = api.failure()
    assert error.kind == "unavailable"
    assert url in str(error)


@pytest.mark.parametrize(
    ("variable", "parameters", "tokens"),
    [("", "", 32768), ("65536", "", 65536), ("65536", "num_ctx 16384", 16384), ("999999", "", 131072)],
)
def test_the_context_of_ollama_is_what_the_user_set_within_what_the_model_has(
    ask, stub, project, variable, parameters, tokens
):
    project.env["OLLAMA_CONTEXT_LENGTH"] = variable
    stub.pages["/api/show"]["parameters"] = parameters
    ask("ollama:m")
    body = stub.calls[0].body
    assert (body["options"]["num_ctx"], body["truncate"], body["shift"]) == (tokens, False, False)
    with ask.environment():
        assert tokens < make_reviewer("ollama:m").window() < tokens * 3
