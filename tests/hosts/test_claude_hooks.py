"""The after-write notice and the stop hook, in the real Claude Code."""

import json

from support.hosts import in_turn
from support.model_stub import Use
from support.sandbox import AVERAGE, claim


def write(claude, path, content):
    return Use("Write", {"file_path": str(claude.project.root / path), "content": content})


def times_sent_back(claude):
    return claude.stub.calls[-1].prompt.count("Stop hook feedback")


def test_a_write_or_an_edit_brings_the_schema_and_its_failed_checks(claude):
    schema = {
        "matchers": ["conf/*.yml"],
        "requirements": {"owner": "THE_REQUIREMENT"},
        "verification_bash_command": ['grep -q port "$1" || { echo NO_"PORT"; exit 1; }'],
    }
    claude.project.land({".deepwork/schemas/service/deepschema.yml": json.dumps(schema)})
    edit = {"file_path": str(claude.project.root / "conf/my app.yml"), "old_string": "host", "new_string": "port"}
    claude.stub.script = in_turn(
        write(claude, "notes.md", "Notes.\n"), write(claude, "conf/my app.yml", "host: a\n"), Use("Edit", edit)
    )
    claude.ask("Write the settings.", mode="acceptEdits")

    told = [(call.text.count("THE_REQUIREMENT"), call.text.count("NO_PORT")) for call in claude.stub.calls]
    assert told == [(0, 0), (0, 0), (1, 1), (2, 1)]


def test_the_stop_hook_is_off_until_it_is_turned_on(claude):
    reviewer = claude.use_reviewer(claim("critical"))
    claude.project.write({"stats.py": AVERAGE})
    claude.ask("Hello.")
    assert not reviewer.prompts and len(claude.stub.calls) == 1


def test_the_agent_is_kept_working_until_the_review_approves(claude):
    claude.set_stop_rounds(3)
    reviewer = claude.use_reviewer(claim("critical"))

    def fix(call):
        reviewer.answers()
        return write(claude, "stats.py", "def average(scores):\n    return sum(scores) / (len(scores) or 1)\n")

    claude.stub.script = in_turn(write(claude, "stats.py", AVERAGE), "Done.", fix)
    events = claude.ask("Write it.", mode="acceptEdits")

    assert times_sent_back(claude) == 1 and claim()["title"] in claude.stub.calls[2].prompt
    assert len(reviewer.prompts) == 2 and "APPROVE" in events


def test_the_rounds_are_bounded_and_a_later_question_starts_no_more(claude):
    claude.set_stop_rounds(2)
    reviewer = claude.use_reviewer(claim("critical"))
    claude.project.write({"stats.py": AVERAGE})
    events = claude.ask("Finish it.")
    assert times_sent_back(claude) == 2 and "after 2 rounds" in events

    claude.ask("Why?", "--continue")
    assert times_sent_back(claude) == 2 and len(reviewer.prompts) == 1

    claude.stub.script = in_turn(write(claude, "more.py", "x = 1\n"))
    claude.ask("Add more.", "--continue", mode="acceptEdits")
    assert times_sent_back(claude) == 4


def test_a_failed_reviewer_is_reported_once_and_never_loops(claude):
    claude.set_stop_rounds(3)
    claude.use_reviewer(script="echo THE_OUTAGE >&2; exit 1")
    claude.project.write({"stats.py": AVERAGE})
    events = claude.ask("Finish it.")
    assert "THE_OUTAGE" in events and "INCOMPLETE" in events and len(claude.stub.calls) == 1

    claude.stub.script = in_turn(write(claude, "more.py", "x = 1\n"))
    events = claude.ask("Add more.", "--continue", mode="acceptEdits")
    assert "THE_OUTAGE" not in events and times_sent_back(claude) == 0


def test_old_commits_are_left_alone_but_the_agents_own_are_reviewed(claude):
    claude.set_stop_rounds(1)
    reviewer = claude.use_reviewer(claim("critical"))
    claude.project.commit({"stats.py": AVERAGE})
    claude.ask("What does this do?")
    assert not reviewer.prompts

    claude.stub.script = in_turn(Use("Bash", {"command": "echo 'x = 1' >> stats.py && git commit -qam More"}))
    claude.ask("Add a line.", "--allowedTools", "Bash")
    assert times_sent_back(claude) == 1
