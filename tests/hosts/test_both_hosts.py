"""What the real Claude Code and the real Pi do alike."""

import json
import re

from support.hosts import in_turn
from support.sandbox import AVERAGE, claim
from support.workflows import CLEAR, job, step

SENT_BACK = "An independent review asks for changes"
COMMIT = "git add -A . ':!notes.txt' && git commit -qm Work"
GUARDED = "def average(scores):\n    return sum(scores) / (len(scores) or 1)\n"
LIMIT = claim("critical", title="The limit is off by one", detail="", path="limits.py", line=1, quote="LIMIT = 9")
PLACEHOLDER = claim("critical", title="A placeholder is left", detail="", path="page.md", line=1, quote="FILL_ME_IN")


def writing(path, content):
    return f"cat > {path} <<'END'\n{content}END\n"


def id_of(finding, text):
    return re.search(rf"{finding['title']}.*?id ([0-9a-f]{{10}})", text, re.S)[1]


def test_from_the_agents_commit_to_the_same_verdict_in_the_host_and_the_terminal(host):
    project, stub = host.project, host.stub
    host.set_stop_rounds(1)
    reviewer = host.use_reviewer(claim("critical"), LIMIT, resolved=[])
    project.write({"notes.txt": "THE_USERS_NOTE\n"})

    def fix_one(call):
        reviewer.answers(LIMIT, resolved=[{"id": id_of(claim(), call.prompt), "why": "It is guarded."}])
        return host.shell(writing("stats.py", GUARDED) + COMMIT)

    first_try = host.shell(writing("stats.py", AVERAGE) + writing("limits.py", "LIMIT = 9\n") + COMMIT)
    stub.script = in_turn(first_try, "Done.", fix_one)
    shown = host.say("Write it.")
    assert stub.calls[-1].prompt.count(SENT_BACK) == 1
    assert "def average" in reviewer.prompts[0] and "THE_USERS_NOTE" not in "".join(reviewer.prompts)
    outcome = shown.partition("REQUEST_CHANGES after 1 round")[2]
    assert LIMIT["title"] in outcome and claim()["title"] not in outcome
    calls = len(reviewer.prompts)

    shown = host.say(f"/deep-review dismiss {id_of(LIMIT, outcome)} It's the agreed limit.", again=True)
    assert "Dismissed" in shown and "the agreed limit" in project.read(".deep-review/dismissed.yaml")
    (project.root / "notes.txt").unlink()
    stub.script = in_turn(host.tool("deepreview_review"))
    host.say("Is it approved now?", again=True)
    assert "APPROVE" in stub.calls[-1].tool_results[-1]
    assert project.review()["verdict"] == "APPROVE"

    project.git("checkout", "-qb", "upstream", "main")
    project.write({"theirs.py": "THEIRS = 1\n"})
    project.git("add", "theirs.py")
    project.git("commit", "-qm", "Theirs")
    project.git("checkout", "-q", "topic")
    moves = ["git pull -q --rebase . upstream", "git checkout -q upstream"]
    for command in moves:
        stub.script = in_turn(host.shell(f"{command} && echo MOVED"))
        assert "APPROVE" not in host.say("Move.", again=True)
        assert "MOVED" in stub.calls[-1].tool_results[-1]
    assert len(reviewer.prompts) == calls == 2


def test_a_workflow_fails_its_gate_passes_it_and_completes(host):
    project, stub = host.project, host.stub
    reviewer = host.use_reviewer(PLACEHOLDER)
    project.land(job(step("draft", outputs={"page": {}}), step("publish"), page={"review": CLEAR}))

    def finish():
        return host.tool("deepwork_finished_step", outputs={"page": "page.md"})

    def mend(call):
        reviewer.answers()
        return host.shell(writing("page.md", "Back up nightly.\n"))

    start = host.tool("deepwork_start_workflow", goal="THE_GOAL", job_name="guide")
    stub.script = in_turn(start, host.shell(writing("page.md", "FILL_ME_IN\n")), finish(), mend, finish())
    host.say("Write the guide.")
    stub.script = in_turn(host.tool("deepwork_finished_step", outputs={}))
    host.say("Go on.", again=True)

    last = stub.calls[-1]
    _, *gates = [json.loads(result) for result in last.tool_results if result.startswith("{")]
    assert [gate["status"] for gate in gates] == ["needs_work", "next_step", "workflow_complete"]
    assert PLACEHOLDER["title"] in gates[0]["feedback"]
    assert "has a workflow in progress" in last.text
    # Claude Code lists a server's tools by name, and loads their definitions on demand.
    offered = " ".join([*stub.calls[0].tools, stub.calls[0].text])
    assert all(name in offered for name in re.findall(r"\bdeep(?:work|review)_[a-z_]+", "".join(last.tool_results)))


def test_the_agent_can_review_and_dismiss_in_sight_of_the_user_but_not_choose_its_judge(host):
    reviewer = host.use_reviewer(claim("critical"))
    host.project.commit({"stats.py": AVERAGE})
    host.project.write({"note.txt": "A note.\n"})
    host.stub.script = in_turn(
        host.tool("deepreview_review", arguments=["--reviewer", host.project.reviewer().spec]),
        host.tool("deepreview_review", arguments=["--scope", "branch", "--focus", "THE_FOCUS"]),
        lambda call: host.tool("deepreview_dismiss", finding_ids=[id_of(claim(), call.text)], reason="THE_REASON"),
    )
    shown = host.say("Review it.")

    refused, reviewed, _ = host.stub.calls[-1].tool_results
    assert "--reviewer is the user's to choose" in refused
    assert "REQUEST_CHANGES" in reviewed and "THE_FOCUS" in reviewer.prompts[0]
    assert "The agent dismissed" in shown and claim()["title"] in shown and "THE_REASON" in shown
