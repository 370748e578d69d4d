"""Workflows and DeepSchemas in the real Pi."""

import json
import re

from support.hosts import in_turn
from support.model_stub import Use

JOB = """\
name: guide
summary: Write a guide
step_arguments:
  - {name: topic, description: The subject, type: string}
  - name: text
    description: The guide
    type: file_path
    review: {strategy: individual, instructions: The guide has no placeholder.}
workflows:
  write:
    summary: Draft, then publish
    post_workflow_instructions: TELL_THE_TEAM
    steps:
      - {name: draft, instructions: WRITE_THE_DRAFT, inputs: {topic: {}}, outputs: {text: {}}}
      - {name: publish, instructions: PUBLISH_IT, inputs: {text: {}}}
"""


def start():
    arguments = {"goal": "THE_GOAL", "job_name": "guide", "workflow_name": "write", "inputs": {"topic": "Backups"}}
    return Use("deepwork_start_workflow", arguments)


def write(content, path="guide.md"):
    return Use("write", {"path": path, "content": content})


def submit(**more):
    return Use("deepwork_finished_step", {"outputs": {"text": "guide.md"}, **more})


def results(call):
    return [json.loads(result) for result in call.tool_results if result.startswith("{")]


def test_the_model_is_held_at_a_gate_fixes_the_output_passes_and_finishes(pi_with_subagents):
    pi = pi_with_subagents
    pi.project.land({".deepwork/jobs/guide/job.yml": JOB})

    def reviewer(call):
        if not call.tool_results:
            return Use("read", {"path": re.search(r"in the file (\S+)\.", call.prompt)[1]})
        return "A_PLACEHOLDER_IS_LEFT" if "FILL_ME_IN" in call.tool_results[0] else call.prompt.splitlines()[-1]

    def author(call):
        """Acts only on what it has been told."""
        statuses = [result.get("status") for result in results(call)]
        if not statuses:
            return [start(), write("FILL_ME_IN\n"), submit()]
        if statuses.count("needs_work") == 1 and "0 of 1 review passed" in call.prompt:
            return [write("Back up nightly.\n"), submit()]
        if statuses[-1] == "needs_work" and "1 of 1 review passed" in call.prompt:
            return submit()
        if statuses[-1] == "next_step":
            return Use("deepwork_finished_step", {"outputs": {}})
        return "Waiting."

    pi.stub.script = lambda call: author(call) if "deepwork_finished_step" in call.tools else reviewer(call)
    pi.ask("Write the guide.")

    begun, *gates = results(pi.stub.calls[-1])
    assert "WRITE_THE_DRAFT" in begun["begin_step"]["step_instructions"]
    assert [gate["status"] for gate in gates] == ["needs_work", "needs_work", "next_step", "workflow_complete"]
    assert "A_PLACEHOLDER_IS_LEFT" in pi.stub.calls[-1].prompt
    assert gates[-1]["post_workflow_instructions"] == "TELL_THE_TEAM"


def test_with_no_subagents_the_model_reviews_goes_back_bypasses_and_aborts(pi):
    pi.project.land({".deepwork/jobs/guide/job.yml": JOB})

    def mark(call):
        return Use("deepwork_mark_review_as_passed", {"review_id": results(call)[-1]["tasks"][0]["review_id"]})

    pi.stub.script = in_turn(
        [Use("deepwork_get_workflows"), start(), submit(), write("One.\n"), submit()],
        lambda call: [mark(call), submit(), Use("deepwork_go_to_step", {"step_id": "draft"})],
        [write("Two.\n"), submit(quality_review_override_reason="The user accepts the risk.")],
        Use("deepwork_abort_workflow", {"explanation": "Not needed."}),
    )
    pi.ask("Write the guide.")

    last = pi.stub.calls[-1]
    listed, _, held, _, passed, back, bypassed, aborted = results(last)
    assert listed["jobs"][0]["name"] == "guide"
    assert "guide.md" in last.tool_results[2] and not last.tool_results[2].startswith("{")
    assert [held["status"], passed["status"], bypassed["status"]] == ["needs_work", "next_step", "next_step"]
    assert back["begin_step"]["step_id"] == "draft" and aborted["stack"] == []
    assert "only when the user has explicitly accepted the risk" in last.text


def test_a_workflow_is_recalled_in_its_own_conversation_only(pi):
    pi.project.land({".deepwork/jobs/guide/job.yml": JOB})
    pi.stub.script = in_turn(start())
    pi.ask("Write the guide.")

    done = pi.ask("--continue", "Go on.")
    reminder = pi.stub.calls[-1].prompt
    assert "Workflow in progress: guide/write, step draft" in done.stdout
    assert "WRITE_THE_DRAFT" in reminder and "THE_GOAL" in reminder

    pi.stub.script = in_turn(submit())
    pi.ask("Another conversation.")
    assert "WRITE_THE_DRAFT" not in pi.stub.calls[-1].text
    assert not results(pi.stub.calls[-1])


def test_a_write_or_an_edit_brings_the_schema_and_its_failed_checks(pi):
    schema = {
        "matchers": ["conf/*.yml"],
        "requirements": {"owner": "THE_REQUIREMENT"},
        "verification_bash_command": ['grep -q port "$1" || { echo NO_"PORT"; exit 1; }'],
    }
    pi.project.land({".deepwork/schemas/service/deepschema.yml": json.dumps(schema)})
    pi.stub.script = in_turn(
        write("host: a\n", "conf/my app.yml"),
        Use("edit", {"path": "@conf/my app.yml", "edits": [{"oldText": "host", "newText": "port"}]}),
        write("Notes.\n", "notes.md"),
        Use("deepwork_get_named_schemas"),
    )
    done = pi.ask("Write the settings.")

    broken, mended, unrelated, schemas = pi.stub.calls[-1].tool_results
    assert "THE_REQUIREMENT" in broken and "NO_PORT" in broken
    assert "THE_REQUIREMENT" in mended and "NO_PORT" not in mended
    assert "\n" not in unrelated
    assert [schema["name"] for schema in json.loads(schemas)] == ["service"]
    assert done.stderr.count("fails a DeepSchema check") == 1
