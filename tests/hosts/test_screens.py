"""What a person sees in each host, on a pseudo-terminal."""

import re

from support.hosts import PLUGIN_TOOLS, in_turn
from support.model_stub import Use
from support.sandbox import AVERAGE, claim
from support.workflows import CLEAR, job, step

TITLE = claim()["title"]
WRITE = f"cat > stats.py <<'END'\n{AVERAGE}END\n"
UNTIL_RELEASED = "while [ ! -e ../released ]; do sleep 0.1; done"


def open_screen(host, **size):
    return host.open_screen(*["--allowedTools", "Bash", PLUGIN_TOOLS] * (host.program == "claude"), **size)


def in_author_turn(*replies):
    """On its screen, Claude Code also asks a model with no tools for the conversation's title."""
    script = in_turn(*replies)
    return lambda call: script(call) if call.tools else "A title"


def release(host):
    (host.project.scratch / "released").touch()


def test_help_a_dry_run_and_a_wrong_option_are_shown_and_call_no_model(host):
    host.project.write({"stats.py": AVERAGE})
    host.use_reviewer()
    with open_screen(host, columns=80) as terminal:
        terminal.enter("/deep-review --help")
        options = terminal.wait_for("--verbose").partition("Options:")[2].partition("--verbose")[0]
        assert all(row.lstrip().startswith("-") or row.startswith(" " * 20) for row in options.strip().splitlines())
        terminal.enter("/deep-review --dry-run")
        terminal.wait_for("1 task would take 1 call")
        terminal.enter("/deep-review --entrpy")
        assert "Usage: deepreview" not in terminal.wait_for("'--entropy'")
    assert not host.stub.calls


def test_the_stop_hook_shows_the_finding_and_the_agent_gets_it(host):
    host.set_stop_rounds(1)
    host.use_reviewer(claim("critical", detail="One word after another. " * 12))
    host.stub.script = in_author_turn(host.shell(WRITE))
    with open_screen(host, columns=80) as terminal:
        terminal.enter("Write it.")
        screen = terminal.wait_for("/deep-review dismiss ID")
    assert f"CRITICAL  new  stats.py:3  {TITLE}" in screen and "REQUEST_CHANGES after 1 round" in screen
    assert not re.search("error|problem", screen, re.I)
    wrapped = [row for row in screen.splitlines() if "after another" in row]
    assert len(wrapped) > 3 and all(row.lstrip().startswith("│") for row in wrapped)
    assert any(TITLE in call.text for call in host.stub.calls)


def test_claude_shows_the_engines_verdict_whatever_the_author_says(claude):
    claude.project.write({"stats.py": AVERAGE})
    claude.use_reviewer(claim("critical"), script=UNTIL_RELEASED)

    def start(call):
        return Use("Bash", {"command": re.search(r"^Command: (.*)", call.text, re.M)[1], "run_in_background": True})

    claude.stub.script = in_author_turn(start, "It is running.", "All is well.")
    with claude.open_screen() as terminal:
        terminal.enter("/deep-review")
        assert "Reviewing 1 file" in terminal.wait_for("It is running.")
        release(claude)
        screen = terminal.wait_for("All is well.")
    assert "REQUEST_CHANGES: 1 blocking finding" in screen and TITLE in screen and "failed" not in screen


def test_pi_shows_who_is_awaited_and_escape_puts_the_review_off(pi):
    pi.set_stop_rounds(1)
    pi.use_reviewer(claim("critical"), script=UNTIL_RELEASED)
    pi.stub.script = in_turn(pi.shell(WRITE))
    with pi.open_screen() as terminal:
        terminal.enter("Write it.")
        assert "Escape ends it." in terminal.wait_for("0 of 1 done, waiting for command:")
        terminal.press("Escape")
        terminal.wait_for("Review stopped, with no verdict.")
        release(pi)
        terminal.enter("Go on.")
        assert "waiting for" not in terminal.wait_for("REQUEST_CHANGES after 1 round")


def test_pi_completes_an_option(pi):
    with pi.open_screen() as terminal:
        terminal.press("-l", "/deep-review --dry")
        terminal.wait_for("Show the likely cost")
        terminal.press("Tab")
        terminal.wait_for("/deep-review --dry-run")


def test_a_gate_shows_why_it_stopped_the_step(host):
    host.use_reviewer(claim("critical"))
    host.project.land(job(step("draft", outputs={"page": {}}), page={"review": CLEAR}))
    host.project.write({"stats.py": AVERAGE})
    start = host.tool("deepwork_start_workflow", goal="A guide", job_name="guide")
    finish = host.tool("deepwork_finished_step", outputs={"page": "stats.py"})
    host.stub.script = in_author_turn(start, finish, "That is all.")
    with open_screen(host, columns=160) as terminal:
        terminal.enter("Write the guide.")
        screen = terminal.wait_for("That is all.")
    assert "Not through the gate yet: guide/write, step draft" in screen and TITLE in screen and "```" not in screen
