import json

import pytest

from support.sandbox import AVERAGE, claim


def dismiss(project, line):
    event = {"hook_event_name": "UserPromptExpansion", "session_id": "one", "cwd": str(project.root)}
    return json.loads(project.run("hook", "dismiss", stdin=json.dumps(event | {"command_args": line})).stdout)


@pytest.fixture
def ids(repo):
    repo.write({"stats.py": AVERAGE})
    other = claim(title="The name total says little", detail="", line=2, quote="total = sum(scores)")
    return [finding["id"] for finding in repo.review(repo.reviewer(claim(), other))["findings"]]


@pytest.mark.parametrize(
    "line",
    [
        "{} {} dead code, it's unused",
        '{} {} --reason "dead code, it\'s unused"',
        "{}, {} --reason=dead code, it's unused",
    ],
)
def test_ids_and_a_reason_as_people_type_them(repo, ids, line):
    said = dismiss(repo, "dismiss " + line.format(*ids))["systemMessage"]
    assert said.count("Dismissed") == 2 and "Reason: dead code, it's unused\n" in said


@pytest.mark.parametrize("line", ["", "{}", "{} --reason", "--reason Why", "{} 0123456789 Why"])
def test_a_wrong_line_dismisses_nothing(repo, ids, line):
    assert dismiss(repo, "dismiss " + line.format(*ids))["decision"] == "block"
    assert not (repo.root / ".deep-review/dismissed.yaml").exists()
