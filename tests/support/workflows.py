"""Helpers for tests of workflows."""

import json
import time

CLEAR = {"strategy": "individual", "instructions": "Is it clear?"}


def step(name, **fields):
    return {"name": name, **({} if "sub_workflow" in fields else {"instructions": f"Do the {name}."}), **fields}


def job(*steps, name="guide", page=None, topic=None, workflows=None, **workflow):
    """A job file with the arguments `topic`, `page` and `source`, whose workflow `write` has these steps."""
    definition = {
        "name": name,
        "summary": "Write a guide",
        "step_arguments": [
            {"name": "topic", "description": "What it is about", "type": "string", **(topic or {})},
            {"name": "page", "description": "The guide", "type": "file_path", **(page or {})},
            {"name": "source", "description": "Background", "type": "file_path"},
        ],
        "workflows": {"write": {"summary": "Write it", "steps": steps, **workflow}, **(workflows or {})},
    }
    return {f".deepwork/jobs/{name}/job.yml": json.dumps(definition, indent=1)}


def start(project, job_name="guide", workflow_name="write", **arguments):
    return project.tool("start_workflow", goal="A guide", job_name=job_name, workflow_name=workflow_name, **arguments)


def finish(project, outputs=None, **arguments):
    return project.tool("finished_step", outputs=outputs, **arguments)


def steps_on_stack(project, **conversation):
    return [position["step"] for position in project.tool("get_active_workflow", **conversation)["stack"]]


def wait_for(file):
    deadline = time.monotonic() + 60
    while not file.exists():
        assert time.monotonic() < deadline
        time.sleep(0.01)
