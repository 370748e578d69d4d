"""The stop hook of both hosts, through the command that they run."""

import json

import pytest

from support.sandbox import AVERAGE, GUARDED_AVERAGE, claim, rule_yaml


class Hooks:
    def __init__(self, project):
        self.project = project
        self.reviewer = project.reviewer(claim("critical"), resolved=[])
        project.env["DEEPREVIEW_REVIEWERS"] = self.reviewer.spec

    def _call(self, *words, **event):
        event |= {"session_id": "one", "cwd": str(self.project.root)}
        return json.loads(self.project.run("hook", *words, stdin=json.dumps(event)).stdout)

    def prompt(self):
        return self._call("start", hook_event_name="UserPromptSubmit")

    def interrupt(self):
        return self._call("pause", hook_event_name="SessionEnd")

    def stop(self, rounds=2, again=False, **event):
        return self._call("stop", "--rounds", rounds, hook_event_name="Stop", stop_hook_active=again, **event)

    def turn(self, files, **options):
        self.prompt()
        self.project.write(files)
        return self.stop(**options)


@pytest.fixture
def hooks(repo):
    return Hooks(repo)


def test_the_rounds_are_bounded_and_a_later_question_starts_no_more(hooks):
    assert "round 1 of 2" in hooks.turn({"stats.py": AVERAGE})["reason"]
    assert "round 2 of 2" in hooks.stop(again=True)["reason"]
    last = hooks.stop(again=True)
    assert "decision" not in last and "REQUEST_CHANGES after 2 rounds" in last["systemMessage"]
    assert hooks.turn({}) == {} and len(hooks.reviewer.prompts) == 1
    assert "round 1 of 2" in hooks.turn({"more.py": "x = 1\n"})["reason"]


@pytest.mark.parametrize("earlier_work", ["commit", "write"])
def test_an_edit_that_breaks_a_line_of_the_users_earlier_work_is_sent_back(hooks, earlier_work):
    getattr(hooks.project, earlier_work)({"stats.py": GUARDED_AVERAGE})
    assert claim()["title"] in hooks.turn({"stats.py": AVERAGE})["reason"]
    hooks.reviewer.answers(resolved=[])
    hooks.project.write({"stats.py": "import math\n" + AVERAGE})
    assert claim()["title"] in hooks.stop(again=True)["reason"]


def test_an_open_finding_of_the_users_own_does_not_send_the_agent_back(hooks):
    hooks.project.write({"stats.py": AVERAGE})
    hooks.project.review()
    hooks.reviewer.answers(resolved=[])
    reply = hooks.turn({"stats.py": "import math\n" + AVERAGE})
    assert "decision" not in reply and "Not covered: 1 open finding" in reply["systemMessage"]


def test_one_limit_covers_all_rounds_of_a_stop(hooks):
    hooks.project.land({".deep-review/config.yaml": "max_calls: 3\n", ".deepreview": rule_yaml()})
    reply = hooks.turn({"stats.py": AVERAGE}, rounds=5)
    for number in range(5):
        if "decision" in reply:
            hooks.project.write({f"more{number}.py": f"x = {number}\n"})
            reply = hooks.stop(rounds=5, again=True)
    assert len(hooks.reviewer.prompts) == 3
    assert "after 1 round" in reply["systemMessage"] and "not fully reviewed" in reply["systemMessage"]


def test_stashed_work_is_nothing_to_review(hooks):
    hooks.project.commit({"earlier.py": "x = 1\n"})
    hooks.turn({"stats.py": AVERAGE})
    hooks.project.git("stash", "--include-untracked")
    said = hooks.stop(again=True)["systemMessage"]
    assert "Nothing to review" in said and "APPROVE" not in said and len(hooks.reviewer.prompts) == 1


def test_commits_that_the_agent_left_on_another_branch_are_named_once(hooks):
    hooks.prompt()
    hooks.project.commit({"stats.py": AVERAGE})
    hooks.project.git("checkout", "--quiet", "main")
    assert "1 commit on another branch" in hooks.stop()["systemMessage"]
    assert hooks.turn({}) == {} and not hooks.reviewer.prompts


def test_interrupted_work_is_reviewed_at_the_next_stop_without_what_the_user_added(hooks):
    hooks.prompt()
    hooks.project.write({"stats.py": AVERAGE})
    hooks.interrupt()
    hooks.project.write({"mine.py": "THE_USERS = 1\n"})
    assert "decision" in hooks.turn({})
    assert "THE_USERS" not in hooks.reviewer.prompts[0]


def test_a_failed_reviewer_is_reported_once_and_never_loops(hooks):
    hooks.project.env["DEEPREVIEW_REVIEWERS"] = hooks.project.reviewer(script="echo THE_OUTAGE >&2; exit 1").spec
    first = hooks.turn({"stats.py": AVERAGE})
    assert "decision" not in first and "THE_OUTAGE" in first["systemMessage"] and "INCOMPLETE" in first["systemMessage"]
    assert hooks.turn({"more.py": "x = 1\n"}) == {}


def test_long_findings_are_cut_with_the_place_of_the_rest(hooks):
    hooks.reviewer.answers(claim("critical", detail="Many words.\n" * 1500))
    reason = hooks.turn({"stats.py": AVERAGE})["reason"]
    assert len(reason) < 9000 and "The whole text is in .deep-review/reports/" in reason and "REQUEST_CHANGES" in reason


def test_a_stop_with_no_start_says_that_nothing_was_reviewed(hooks):
    hooks.project.write({"stats.py": AVERAGE})
    assert "not reviewed" in hooks.stop()["systemMessage"] and not hooks.reviewer.prompts
    assert hooks.project.git("status", "--short", "--ignored") == "?? stats.py"
