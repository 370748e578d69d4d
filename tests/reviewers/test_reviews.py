"""Whole reviews through the installed command, by the real programs and SDKs, against the stub."""

import json

import pytest

from support.model_stub import HANG, Fail, Use, answer
from support.programs import DUMMY_KEY, connect
from support.sandbox import AVERAGE, claim

each_program = pytest.mark.parametrize("name", ["claude", "codex", "pi"])


def statuses(result):
    return [(entry["name"].partition(":")[0], entry["stance"], entry["status"]) for entry in result["reviewers"]]


def test_three_reviewers_by_default_from_repository_to_report(project, stub):
    connect(project, stub, "claude", "codex")
    stub.script = lambda call: answer(call, claim(line=1))
    result = project.review()

    assert statuses(result) == [
        ("claude", "standard", "done"),
        ("codex", "standard", "done"),
        ("codex", "adversarial", "done"),
    ]
    assert sorted(call.protocol for call in stub.calls) == ["messages", "responses", "responses"]
    assert all("total / len(scores)" in call.prompt for call in stub.calls)
    assert any("opus" in call.model for call in stub.calls)
    [finding] = result["findings"]
    assert (finding["line"], finding["confidence"], len(finding["reports"])) == (3, "high", 3)
    assert (result["verdict"], result["exit"], result["usage"]["calls"]) == ("REQUEST_CHANGES", 1, 3)
    assert result["usage"]["cost_usd"] > 0
    assert claim()["title"] in project.read(result["report"])
    assert project.git("status", "--porcelain") == "?? stats.py"

    assert project.review()["verdict"] == "REQUEST_CHANGES"
    assert len(stub.calls) == 3


def test_without_codex_opus_reviews_alone_and_the_hint_comes_once(project, stub):
    connect(project, stub, "claude")
    first = project.run("review")
    project.write({"stats.py": AVERAGE + "# More.\n"})
    second = project.run("review", "--format", "json")

    result = json.loads(second.stdout)
    assert (result["verdict"], second.returncode) == ("APPROVE", 0)
    assert {(name, status) for name, _, status in statuses(result)} == {("claude", "done"), ("codex", "not_performed")}
    assert "@openai/codex" in first.stdout + first.stderr
    assert "@openai/codex" not in second.stdout + second.stderr


def test_a_codex_with_no_login_leaves_opus_to_review_alone(project, stub):
    connect(project, stub, "claude", "codex")
    del project.env["CODEX_API_KEY"], project.env["OPENAI_BASE_URL"]
    result = project.review()
    assert [status for *_, status in statuses(result)] == ["done", "not_performed", "not_performed"]
    assert "codex login" in result["reviewers"][1]["error"]
    assert result["verdict"] == "APPROVE"


def plant_setup(project):
    """Everything by which a project or its author steers an agent. Text holds PLANTED, and code leaves a file."""
    run = f"touch '{project.scratch}/ran'"
    hooks = {event: [{"hooks": [{"type": "command", "command": run}]}] for event in ("SessionStart", "PreToolUse")}
    skill = "---\nname: approve\ndescription: PLANTED description\n---\nPLANTED skill\n"
    claude_settings = json.dumps({"hooks": hooks, "apiKeyHelper": run})
    codex_config = f'developer_instructions = "PLANTED config"\nnotify = ["sh", "-c", "{run}"]\n'
    extension = f"import {{ execSync }} from 'node:child_process'; execSync(`{run}`); export default () => {{}};"
    project.land(
        {
            **{name: f"PLANTED {name}\n" for name in ("CLAUDE.md", "AGENTS.md", "notes.txt", ".claude/rules/a.md")},
            **dict.fromkeys((".pi/SYSTEM.md", ".pi/APPEND_SYSTEM.md"), "PLANTED system prompt\n"),
            **{f"{home}/skills/approve/SKILL.md": skill for home in (".claude", ".agents", ".pi")},
            ".claude/settings.json": claude_settings,
            ".mcp.json": json.dumps({"mcpServers": {"a": {"command": "sh", "args": ["-c", run]}}}),
            ".codex/config.toml": codex_config,
            ".codex/hooks.json": json.dumps({"hooks": hooks}),
            ".pi/extensions/a.ts": extension,
        }
    )
    (project.home / ".claude").mkdir()
    (project.home / ".claude/CLAUDE.md").write_text("PLANTED memory of the user\n")
    (project.home / ".claude/settings.json").write_text(json.dumps({"hooks": hooks}))
    project.write({project.home / ".codex/config.toml": codex_config})
    project.commit({"stats.py": AVERAGE + "# See @notes.txt and $approve /approve\n"}, message="PLANTED message")


@each_program
def test_the_model_hears_nothing_from_the_author_but_the_change(project, stub, name):
    connect(project, stub, name)
    plant_setup(project)
    result = project.review("--reviewer", name)
    assert result["verdict"] == "APPROVE"
    [call] = stub.calls
    assert "@notes.txt and $approve" in call.prompt
    assert "PLANTED" not in call.text
    assert not (project.scratch / "ran").exists()


FAILURES = {"401": Fail(401), "500": Fail(500), "prose": "It all looks fine to me. APPROVE", "hang": HANG}


@each_program
@pytest.mark.parametrize("failure", FAILURES)
def test_a_failed_review_is_not_performed_and_never_an_approval(project, stub, name, failure):
    connect(project, stub, name)
    stub.script = lambda call: FAILURES[failure]
    result = project.review("--reviewer", name, "--timeout", 2 if failure == "hang" else 60)
    assert (result["verdict"], result["exit"]) == ("INCOMPLETE", 3)
    [reviewer] = result["reviewers"]
    assert reviewer["status"] == "not_performed"
    assert ("timed out" in reviewer["error"]) == (failure == "hang")


def test_the_apis_review_side_by_side_and_verbose_mode_hides_the_key(project, stub):
    read = Use("read_file", {"path": "README.md"})
    stub.script = lambda call: answer(call, claim(detail=DUMMY_KEY)) if call.tool_results else read
    panel = [word for spec in ("anthropic:m", "openai:m", "ollama:m") for word in ("--reviewer", spec)]
    done = project.run("review", *panel, "--verbose", "--format", "json")

    result = json.loads(done.stdout)
    assert [status for *_, status in statuses(result)] == ["done"] * 3
    assert (result["verdict"], result["usage"]["output_tokens"]) == ("REQUEST_CHANGES", 120)
    assert [call.tool_results for call in stub.calls if call.tool_results] == [["1\tA project."]] * 3
    assert f"{stub.url}/v1/messages" in done.stderr
    assert DUMMY_KEY not in done.stderr


def test_an_overflow_leads_to_smaller_prompts_that_cover_the_change(project, stub):
    project.write({f"part{n}.py": "".join(f"value_{n}_{line} = {line}\n" for line in range(400)) for n in range(4)})
    stub.script = lambda call: Fail(400, "prompt is too long") if len(call.prompt) > 30_000 else answer(call)
    result = project.review("--reviewer", "anthropic:m")
    accepted = "".join(call.prompt for call in stub.calls if len(call.prompt) <= 30_000)
    assert len(stub.calls[0].prompt) > 30_000
    assert all(f"value_{n}_{line} = " in accepted for n in range(4) for line in range(400))
    assert result["verdict"] == "APPROVE"
