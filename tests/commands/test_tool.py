import json
import os
import subprocess

import pytest

from deepreview.tools import TOOLS, find_tool
from support.sandbox import DEEPREVIEW


def test_every_listed_tool_exists():
    assert [find_tool(name).__name__ for name in TOOLS] == list(TOOLS)


@pytest.mark.parametrize(("name", "stdin"), [("get_workflows", ""), ("deepwork_get_workflows", "\ufeff{}\r\n")])
def test_the_prefix_and_the_arguments_may_be_left_out(folder, name, stdin):
    done = folder.run("tool", name, stdin=stdin)
    assert (done.returncode, json.loads(done.stdout)) == (0, {"jobs": [], "errors": []})


def test_a_terminal_is_not_waited_on(folder):
    keyboard, terminal = os.openpty()
    command = [DEEPREVIEW, "tool", "get_named_schemas"]
    done = subprocess.run(command, cwd=folder.root, env=folder.env, stdin=terminal, capture_output=True, timeout=60)
    os.close(keyboard)
    os.close(terminal)
    assert json.loads(done.stdout) == []


@pytest.mark.parametrize(
    ("name", "stdin", "cause"),
    [
        ("deepwork_finish_step", "{}", "Did you mean 'finished_step'?"),
        ("go_to_step", '{"step": "a"}', "Unknown argument 'step' for deepwork_go_to_step. Did you mean 'step_id'?"),
        ("go_to_step", '{"step_id": null}', "needs the argument 'step_id'"),
        ("go_to_step", '{"step_id": 1}', "'step_id' is wrong: Expected `str`, got `int`"),
        ("get_named_schemas", '{"x": 1}', "Unknown argument 'x'"),
        ("get_review_instructions", '{"review_cadence": "pull-request"}', "Did you mean 'pull_request'?"),
        ("get_workflows", "[]", "must be a JSON object"),
        ("get_workflows", "{'a': 1}", "not valid JSON"),
        pytest.param("get_workflows", "[" * 100_000, "not valid JSON", id="deep"),
        pytest.param("get_workflows", " " * 10_000_001, "over 10 MB", id="large"),
    ],
)
def test_a_wrong_call_is_an_error_in_json(folder, name, stdin, cause):
    done = folder.run("tool", name, stdin=stdin)
    assert done.returncode == 2
    assert cause in json.loads(done.stdout)["error"]
