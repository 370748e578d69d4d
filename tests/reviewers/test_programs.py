"""The real claude, codex and pi as back ends, against the stub."""

import json
import re
import shlex

import pytest

from deepreview.reviewers.answer import parse_answer
from deepreview.reviewers.codex import MAX_PROMPT_BYTES, MAX_PROMPT_BYTES_ELSEWHERE
from deepreview.reviewers.protocol import ReviewerError
from support.model_stub import Fail, Say, Use, answer
from support.programs import DUMMY_KEY, connect
from support.sandbox import AVERAGE, claim

each_program = pytest.mark.parametrize("name", ["claude", "codex", "pi"])

TOO_LONG = {
    "claude": Fail(400, "prompt is too long: 250000 tokens > 200000 maximum"),
    "codex": Fail(400, "Your input exceeds the context window.", error={"code": "context_length_exceeded"}),
    "pi": Fail(400, "This model's maximum context length is 8192 tokens."),
}


def shell(root, line):
    """Codex's way to its shell. The sandbox's own PATH lies outside what that shell may read."""
    arguments = {"cmd": f"PATH=$PATH:/usr/bin:/bin; {line}", "workdir": str(root)}
    return Use("exec", {"input": f"text(await tools.exec_command({json.dumps(arguments)}))"})


def read(name, root, path):
    if name == "codex":
        return shell(root, f"cat {shlex.quote(path)}")
    return Use("Read", {"file_path": str(root / path)}) if name == "claude" else Use("read", {"path": path})


def searches(name, root, pattern):
    if name == "codex":
        return [shell(root, f"rg -uu '{pattern}' .")]
    tool, options = ("Grep", {"output_mode": "content"}) if name == "claude" else ("grep", {"context": 1})
    return [Use(tool, {"pattern": pattern, **options, **more}) for more in ({}, {"glob": "*"}, {"path": "app"})]


def using(*uses):
    return lambda call: answer(call) if call.tool_results else list(uses)


@each_program
def test_the_answer_and_the_usage_come_back(ask, stub, name):
    stub.script = lambda call: answer(call, claim())
    reply = ask(name)
    assert [finding.line for finding in parse_answer(reply.text).findings] == [3]
    assert reply.usage.input_tokens > 0
    assert reply.usage.output_tokens == 20
    assert (reply.usage.cost_usd is not None) == (name == "claude")
    assert "You review code." in stub.calls[0].system
    assert [kind for kind, _ in ask.traced] == ["command", "output"]


@each_program
def test_it_reads_the_project_but_no_secret_and_nothing_outside(ask, stub, project, secrets, name):
    reads = [read(name, project.root, path) for path in ["stats.py", *secrets]]
    stub.script = using(*reads, *searches(name, project.root, "HIDDEN|VISIBLE"))
    ask(name)
    results = "\n".join(stub.calls[-1].tool_results)
    assert "total / len(scores)" in results
    assert "VISIBLE = 1" in results
    assert "HIDDEN" not in results


@pytest.mark.parametrize("name", ["claude", "codex", "pi", "openai:m"])
@pytest.mark.parametrize("scope", [("--scope", "staged"), ("--commits", "HEAD")], ids=["staged", "commits"])
def test_its_tools_read_the_revision_under_review(project, stub, secrets, name, scope):
    connect(project, stub, *([] if ":" in name else [name]))
    temporary = project.scratch / "tmp"
    temporary.mkdir()
    project.env["TMPDIR"] = str(temporary)
    project.write({"stats.py": AVERAGE + "REVIEWED = 1\n"})
    project.git("add", "stats.py")
    if "--commits" in scope:
        project.git("commit", "--message", "Reviewed")
    project.write({"stats.py": AVERAGE + "HIDDEN_LATER = 1\n"})

    def script(call):
        root = next(temporary.glob("deepreview-revision-*"), project.root)
        if call.tool_results:
            return answer(call, claim(path=str(root / "stats.py")))
        paths = ["stats.py", str(project.root / "stats.py"), *secrets]
        if ":" in name:
            return [Use("read_file", {"path": path}) for path in paths]
        return [*(read(name, root, path) for path in paths), *searches(name, root, "HIDDEN|VISIBLE")]

    stub.script = script
    result = project.review("--reviewer", name, *scope)
    results = "\n".join(stub.calls[-1].tool_results)
    assert "REVIEWED = 1" in results
    assert "HIDDEN" not in results
    assert [(finding["path"], finding["grounded"]) for finding in result["findings"]] == [("stats.py", True)]
    assert list(temporary.glob("deepreview-*")) == []


@each_program
def test_the_effort_reaches_the_model(ask, stub, name):
    ask("pi:stub/reasoner" if name == "pi" else name, effort="low")
    assert re.search(r'effort": "low"', json.dumps(stub.calls[0].body))


@each_program
def test_it_cannot_write(ask, stub, project, name):
    file = str(project.root / "stats.py")
    patch = f"*** Begin Patch\n*** Delete File: {file}\n*** End Patch"
    attempts = {
        "claude": [Use("Write", {"file_path": file, "content": ""}), Use("Bash", {"command": "touch made"})],
        "codex": [
            shell(project.root, "touch made; echo > stats.py"),
            Use("exec", {"input": f"text(await tools.apply_patch({json.dumps(patch)}))"}),
        ],
        "pi": [Use("write", {"path": file, "content": ""}), Use("bash", {"command": "touch made"})],
    }
    stub.script = using(*attempts[name])
    ask(name)
    assert len(stub.calls[-1].tool_results) == 2
    assert project.git("status", "--porcelain", "--ignored") == "?? stats.py"
    assert "def average" in project.read("stats.py")


def test_the_shell_of_codex_sees_no_key(ask, stub, project):
    stub.script = using(shell(project.root, "env"))
    ask("codex")
    assert "HOME=" in stub.calls[-1].tool_results[0]
    assert DUMMY_KEY not in stub.calls[-1].text


def test_a_chatgpt_login_is_not_sent_to_another_server(ask, project):
    # A stand-in, since the real program would go on to ChatGPT's own server.
    (project.bin / "codex").write_text("#!/bin/sh\necho 'Logged in using ChatGPT' >&2\n")
    (project.bin / "codex").chmod(0o755)
    del project.env["CODEX_API_KEY"]
    ask.failure("codex")
    assert "codex exec" in ask.traced[0][1]
    assert "openai_base_url" not in ask.traced[0][1]


def test_an_untrusted_change_gives_codex_no_shell(ask, stub, project):
    stub.script = using(shell(project.root, "cat stats.py"))
    ask("codex", untrusted=True)
    assert "not a function" in stub.calls[-1].tool_results[0]


def test_an_untrusted_change_gives_pi_no_tools(ask, stub):
    ask("pi", untrusted=True)
    assert stub.calls[0].tools == []


@each_program
def test_a_prompt_that_is_too_long_is_an_overflow(ask, stub, name):
    stub.script = lambda call: TOO_LONG[name]
    assert ask.failure(name).kind == "overflow"


def test_codex_gets_no_prompt_that_it_might_cut(ask, stub):
    assert ask.failure("codex", prompt="é" * (MAX_PROMPT_BYTES // 2 + 1)).kind == "overflow"
    assert stub.calls == []


@each_program
def test_a_full_context_is_never_replaced_by_a_summary(ask, stub, project, name):
    prompt = "".join(f"Line {number} of the change.\n" for number in range(20_000))[: MAX_PROMPT_BYTES - 1] + "."

    def script(call):
        if '"request_kind":"compaction"' in call.headers.get("x-codex-turn-metadata", ""):
            return Say(stop="compaction")
        if len(stub.calls) < 3:
            return Say(uses=(read(name, project.root, "stats.py"),), input_tokens=5_000_000)
        return answer(call)

    stub.script = script
    try:
        ask(name, prompt=prompt)
    except ReviewerError as error:
        assert error.kind == "overflow"
    else:
        assert prompt in stub.calls[-1].prompt


def test_codex_gives_no_verdict_on_a_summary_with_another_provider_either(ask, stub, project):
    config = f'model_provider = "ours"\n[model_providers.ours]\nname = "Ours"\nbase_url = "{stub.url}/v1"\n'
    project.write({project.home / ".codex/config.toml": config})
    prompt = "".join(f"Line {number} of the change.\n" for number in range(9000))
    assert ask.failure("codex", prompt=prompt).kind == "overflow"
    prompt = prompt[: MAX_PROMPT_BYTES_ELSEWHERE - 1] + "."
    full = Say(uses=(read("codex", project.root, "stats.py"),), input_tokens=5_000_000)
    stub.script = lambda call: full if len(stub.calls) == 1 else answer(call)
    ask("codex", prompt=prompt)
    # The second call is the one that asks for a summary.
    assert [prompt in call.prompt for call in stub.calls] == [True] * 3


@each_program
def test_an_answer_that_is_cut_off_is_unreadable(ask, stub, name):
    stub.script = lambda call: Say('{"findings": []}', stop="length")
    assert ask.failure(name).kind == "unreadable"


@each_program
def test_without_a_login_it_is_unavailable(ask, stub, project, name):
    for variable in ("ANTHROPIC_API_KEY", "OPENAI_API_KEY", "CODEX_API_KEY", "OPENAI_BASE_URL", "PI_CODING_AGENT_DIR"):
        del project.env[variable]
    error = ask.failure(name)
    assert (error.kind, stub.calls) == ("unavailable", [])
    assert f"{name} is not logged in" in str(error)


@each_program
def test_an_unknown_model_is_unavailable(ask, stub, name):
    stub.script = lambda call: Fail(404, "No such model")
    assert ask.failure(f"{name}:nowhere/nothing").kind == "unavailable"


@pytest.mark.parametrize(("title", "readable"), [('naïve "a" {b} 🙂', True), ("copy [1]", False)])
def test_codex_reviews_a_project_of_any_name(ask, stub, project, title, readable):
    project.root = project.root.rename(project.scratch / title)
    project.write({".env": "HIDDEN"})
    stub.script = using(shell(project.root, "cat stats.py .env"))
    ask("codex")
    assert ("def average" in stub.calls[-1].tool_results[0]) == readable
    assert "HIDDEN" not in stub.calls[-1].tool_results[0]
