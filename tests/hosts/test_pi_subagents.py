"""Rule reviews in the real Pi with the real pi-subagents."""

import json
import re
import threading
import time

import pytest

from support.hosts import in_turn
from support.model_stub import Fail, Say, Use
from support.sandbox import AVERAGE, claim, rule_yaml

PASS = "DEEPWORK_REVIEW_PASSED"
REVIEW = "deepwork_get_review_instructions"


def is_child(call):
    return "Carry out the review in the file" in call.prompt.split("\n")[0]


def review_id(call):
    return re.search(rf"{PASS}: (\S+)", call.prompt)[1]


def passing(call):
    return f"No issues found.\n\n{PASS}: {review_id(call)}"


def cast(pi, child=passing, parent=lambda call: "Done."):
    pi.stub.script = lambda call: child(call) if is_child(call) else parent(call)


def task_of(call):
    return re.search(r"host_prompts/(\S+)\.md", call.prompt)[1]


def clean(call):
    return '{"findings": []}'


def children(pi):
    return [call for call in pi.stub.calls if is_child(call)]


def keep_children_in_process(pi):
    """By default each child is a Node process of its own, which takes seconds to start."""
    config = pi.project.home / ".pi/agent/extensions/subagent/config.json"
    config.parent.mkdir(parents=True)
    config.write_text('{"asyncByDefault": false}')


def test_the_tool_starts_fresh_subagents_and_returns_only_a_summary(pi_with_subagents):
    pi = pi_with_subagents
    pi.project.land({".deepreview": rule_yaml(instructions="THE_RULE", agent={"pi": "deepwork-reviewer"})})
    pi.project.write({"src/a.py": "THE_CODE = 1\n"})

    def child(call):
        path = re.search(r"in the file (\S+)\.", call.prompt)[1]
        return passing(call) if call.tool_results else Use("read", {"path": path})

    cast(pi, child, in_turn(Use(REVIEW), Use(REVIEW)))
    pi.ask("THE_CONVERSATION", cwd="src")

    first, second = children(pi)
    assert "THE_CONVERSATION" not in second.text
    assert "Do not edit" in first.prompt and not {"edit", "write", "bash"} & set(first.tools)
    assert "THE_RULE" not in first.text and "THE_RULE" in second.tool_results[0]
    started, asked_again = map(json.loads, pi.stub.calls[-1].tool_results)
    assert set(started) == {"next", "request_id", "reviewers", "tasks"}
    assert started["tasks"] == [
        {
            "review_id": review_id(first),
            "rule": "style",
            "reviewer": "reviewer",
            "files": ["src/a.py"],
            "prompt_file": f"../.deepwork/tmp/review_instructions/{review_id(first)}.md",
        }
    ]
    assert asked_again.get("request_id", started["request_id"]) == started["request_id"]
    assert pi.pending() == []
    assert pi.project.git("status", "--short") == "?? src/"


def test_only_a_last_line_from_the_successful_child_of_that_id_is_a_pass(pi_with_subagents):
    pi = pi_with_subagents
    keep_children_in_process(pi)
    answers = {
        "plain": "Fine.\n```\ncode\n```\n{line}\n\n",
        "finding": "THE_FINDING is on line 1.",
        "in_a_sentence": "It has a bug, so I will not write {line}",
        "not_last": "{line}\nBut it has a bug.",
        "block_quote": "The file says:\n> {line}",
        "indented": "The file says:\n\n    {line}",
        "open_fence": "The file says:\n```\n{line}",
        "other_id": "{other}",
    }
    names = [*answers, "failed", "cut_off"]
    pi.project.land({".deepreview": rule_yaml()})
    pi.project.write({f"{name}.py": "x = 1\n" for name in names})
    ids = {task["files"][0].removesuffix(".py"): task["id"] for task in pi.project.json("plan")["tasks"]}

    def child(call):
        name = next(name for name in ids if ids[name] == review_id(call))
        line = f"{PASS}: {ids[name]}"
        if name == "failed":
            return Fail(400, f"No.\n{line}") if call.tool_results else [line, Use("ls")]
        if name == "cut_off":
            return Say(line, stop="length")
        return answers[name].format(line=line, other=f"{PASS}: {ids['finding']}")

    cast(pi, child, in_turn(Use(REVIEW)))
    done = pi.ask("Review it.")

    assert pi.pending() == sorted(f"{name}.py" for name in names if name != "plain")
    assert "1 of 10 reviews passed." in done.stdout
    assert "Not passed  style: finding.py" in done.stdout and "Not reviewed  style: failed.py" in done.stdout
    assert "THE_FINDING" in pi.stub.calls[-1].prompt.partition("1 of 10 reviews passed.")[2]


def test_a_headless_pi_records_the_other_passes_when_one_child_fails(pi_with_subagents):
    pi = pi_with_subagents
    pi.project.land({".deepreview": rule_yaml()})
    pi.project.write({"broken.py": "x = 1\n", "slow.py": "x = 2\n"})

    all_running = threading.Barrier(3, timeout=60)

    def child(call):
        all_running.wait()
        time.sleep(1 if "broken" in review_id(call) else 2)
        return Fail(400) if "broken" in review_id(call) else passing(call)

    def end_turn(call):
        all_running.wait()
        return "Waiting."

    cast(pi, child, in_turn(Use(REVIEW), end_turn))
    pi.ask("Review it.")
    assert pi.pending() == ["broken.py"]


@pytest.mark.parametrize("prompt", ["/review", "Review it."])
def test_a_persona_is_used_and_an_unknown_one_loses_nothing(pi_with_subagents, prompt):
    pi = pi_with_subagents
    personas = {"auth": "security", "typo": "securty"}
    pi.project.land(
        {
            ".deepreview": "".join(rule_yaml(n, f"{n}.py", agent={"pi": p}) for n, p in personas.items()),
            "sub/.deepreview": rule_yaml("plain", agent={"claude": "other"}),
        }
    )
    agents = pi.project.home / ".pi/agent/agents"
    agents.mkdir()
    (agents / "security.md").write_text("---\nname: security\ndescription: Security\ntools: read\n---\nTHE_PERSONA\n")
    pi.project.write({"auth.py": "x = 1\n", "typo.py": "x = 2\n", "sub/plain.py": "x = 3\n"})
    ids = {task["id"]: task["rule"] for task in pi.project.json("plan")["tasks"]}
    by_tool = prompt != "/review"
    cast(pi, passing if by_tool else clean, in_turn(Use(REVIEW)))
    done = pi.ask(prompt)

    id_of = review_id if by_tool else task_of
    personas_used = {ids[id_of(call)]: "THE_PERSONA" in call.system for call in children(pi)}
    assert personas_used == {"auth": True, "typo": False, "plain": False}
    assert "no usable agent" in (pi.stub.calls[-1].text if by_tool else done.stderr)
    assert pi.pending() == []


def test_more_than_64_tasks_run_a_few_at_a_time(pi_with_subagents):
    pi = pi_with_subagents
    pi.project.land({".deepreview": rule_yaml()})
    pi.project.write({f"m{number}.py": "x = 1\n" for number in range(65)})
    keep_children_in_process(pi)
    slots, crowded = threading.Semaphore(4), []

    def child(call):
        if slots.acquire(blocking=False):
            time.sleep(0.1)
            slots.release()
        else:
            crowded.append(call)
        return passing(call)

    cast(pi, child, in_turn(Use(REVIEW)))
    done = pi.ask("Review it.")

    assert len({review_id(call) for call in children(pi)}) == len(children(pi)) == 65
    assert not crowded
    assert "65 of 65 reviews passed." in done.stdout
    assert pi.pending() == []


def test_review_has_subagents_find_and_follow_up(pi_with_subagents):
    pi = pi_with_subagents
    keep_children_in_process(pi)
    pi.project.land({".deepreview": rule_yaml()})
    pi.project.write({"stats.py": AVERAGE, "broken.py": "x = 1\n"})
    found = json.dumps({"findings": [claim("critical", line=1)], "resolved": []})
    cast(pi, lambda call: Fail(400) if "broken" in task_of(call) else found)
    done = pi.ask("/review")
    assert all(text in done.stdout for text in ("Not reviewed  style: broken.py", "stats.py:3", "REQUEST_CHANGES"))

    resolved = [{"id": re.search(r"id (\w{10})", done.stdout)[1], "why": "THE_CALLER_CHECKS"}]
    pi.project.write({"notes.md": "Callers check first.\n"})
    cast(pi, lambda call: json.dumps({"findings": [], "resolved": resolved}))
    done = pi.ask("/review")
    assert "THE_CALLER_CHECKS" in done.stdout and "APPROVE" in done.stdout
    assert all(map(is_child, pi.stub.calls))


def test_without_autostart_the_tasks_are_returned(pi_with_subagents):
    pi = pi_with_subagents
    pi.project.land({".deepreview": rule_yaml()})
    pi.project.write({"a.py": "x = 1\n"})
    cast(pi, parent=in_turn(Use(REVIEW, {"autostart_reviews_if_possible": False})))
    pi.ask("Preview the rules.")

    result = json.loads(pi.stub.calls[-1].tool_results[0])
    assert "one at a time" in result["next"] and result["tasks"][0]["files"] == ["a.py"]
    assert not children(pi)
    assert pi.pending() == ["a.py"]


def test_a_refused_launch_leaves_the_tasks_to_the_conversation(pi_with_subagents):
    pi = pi_with_subagents
    settings = pi.project.home / ".pi/agent/settings.json"
    disabled = {"subagents": {"agentOverrides": {"reviewer": {"disabled": True}}}}
    settings.write_text(json.dumps(json.loads(settings.read_text()) | disabled))
    pi.project.land({".deepreview": rule_yaml()})
    pi.project.write({"a.py": "x = 1\n"})
    done = pi.ask("/review")

    assert "1 review to do in this conversation" in done.stdout and "is disabled" in done.stdout
    assert "one at a time" in pi.stub.calls[-1].prompt


def test_with_no_acknowledgement_the_tasks_are_returned(pi):
    deaf = pi.project.scratch / "deaf.ts"
    deaf.write_text(
        'export default (pi) => { pi.events.on("subagents:rpc:v1:request", ({ method, requestId }) => {'
        ' if (method === "ping") pi.events.emit(`subagents:rpc:v1:reply:${requestId}`, { success: true }); }); };'
    )
    pi.project.land({".deepreview": rule_yaml()})
    pi.project.write({"a.py": "x = 1\n"})
    done = pi.ask("--extension", deaf, "/review")

    assert "did not acknowledge" in done.stdout
    assert "one at a time" in pi.stub.calls[-1].prompt
    assert pi.pending() == ["a.py"]
