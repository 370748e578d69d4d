"""The after-write notice and the stop hook, in the real Claude Code."""

import json

from support.hosts import in_turn
from support.model_stub import Use
from support.sandbox import AVERAGE, claim


def write(claude, path, content):
    return Use("Write", {"file_path": str(claude.project.root / path), "content": content})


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
    claude.stub.script = in_turn(write(claude, "stats.py", AVERAGE))
    claude.ask("Write it.", mode="acceptEdits")
    assert not reviewer.prompts and len(claude.stub.calls) == 2
