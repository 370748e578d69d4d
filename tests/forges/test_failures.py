"""A forge that refuses, stalls or limits. Whatever happens, the review is whole and nothing is posted twice."""

import os
import threading

import pytest

from deepreview.forges import http, publish
from deepreview.forges.post import review_and_post
from deepreview.model.options import Options
from deepreview.panel.progress import Progress
from support.forges.rounds import FIXED, TITLE, everything_posted, ids, opened, post, problems, push, summary
from support.forges.stub import RefusedError
from support.sandbox import AVERAGE, claim

ADDS_COMMENT = r"issues/7/comments$|merge_requests/7/notes$"
ADDS_REVIEW = r"/reviews$|bulk_publish$"
ADDS_REPLY = r"/replies$|discussions/\w+/notes$"


@pytest.fixture
def post_here(monkeypatch):
    """In this process, where the waits can be short."""
    monkeypatch.setattr(publish, "PAUSES_BEFORE_LOOKING", (0, 0))
    monkeypatch.setattr(http, "_PAUSES_AFTER_FAILURE", (0, 0))

    def run(pull, reviewer):
        with monkeypatch.context() as patch:
            for name in list(os.environ):
                patch.delenv(name)
            for name, value in pull.project.env.items():
                patch.setenv(name, value)
            options = Options(folder=pull.project.root, reviewers=(reviewer.spec,))
            return review_and_post(options, pull.url, Progress(), print)

    return run


def drop_the_answer(carry_out):
    carry_out()


def answer_502(carry_out):
    carry_out()
    return 502, {}, {}


@pytest.mark.parametrize("fault", [drop_the_answer, answer_502, RefusedError(500, "Oops")], ids=["lost", "502", "500"])
def test_each_thing_is_posted_once_when_its_answer_is_unclear(stub, post_here, fault):
    for pattern in (ADDS_COMMENT, ADDS_REVIEW, ADDS_REPLY):
        stub.fail("POST", pattern, fault)
    reviewer = opened(stub)
    first = post_here(stub, reviewer)
    push(stub, {"stats.py": FIXED})
    second = post_here(stub, reviewer.answers(resolved=[{"id": first.findings[0].id}]))
    [thread] = stub.threads()
    assert (first.problems, second.problems, stub.faults) == ((), (), [])
    assert "APPROVE" in summary(stub) and len(thread.replies) == stub.review_count() == 1


@pytest.mark.parametrize("pattern", [ADDS_COMMENT, ADDS_REVIEW], ids=["summary", "review"])
def test_what_timed_out_is_not_sent_again_since_it_may_yet_arrive(github, post_here, monkeypatch, pattern):
    def late(carry_out):
        run_is_over.wait(60)
        carry_out()
        arrived.set()

    run_is_over, arrived, reviewer = threading.Event(), threading.Event(), opened(github)
    github.fail("POST", pattern, late)
    with monkeypatch.context() as patch:
        patch.setattr(http, "TIMEOUT_SECONDS", 3)
        result = post_here(github, reviewer)
    run_is_over.set()
    assert result.exit_code == 1 and "timed out" in result.problems[0].message and arrived.wait(60)
    assert post_here(github, reviewer).problems == ()
    assert len(github.comments()) == len(github.threads()) == 1


def test_rate_limits_are_waited_out(github, post_here, monkeypatch):
    reviewer, waits = opened(github), []
    monkeypatch.setattr(http, "time", type("Clock", (), {"sleep": waits.append, "time": lambda: 1000}))
    github.fail("GET", "/files$", RefusedError(429, "Slow down", retry_after="Thu, 01 Jan 1970 00:16:49 GMT"))
    github.fail("POST", ADDS_COMMENT, RefusedError(403, "You have exceeded a secondary rate limit", retry_after=7))
    github.fail("POST", ADDS_REVIEW, RefusedError(403, "You have exceeded a secondary rate limit"))
    github.fail("PATCH", "", RefusedError(403, "Exceeded", x_ratelimit_remaining=0, x_ratelimit_reset=1030))
    assert post_here(github, reviewer).problems == () and waits == [9, 7, 60, 31]
    assert len(github.comments()) == len(github.threads()) == 1


def test_the_command_says_that_it_waits_and_gives_up_on_a_long_limit(gitlab):
    reviewer = opened(gitlab)
    gitlab.fail("POST", ADDS_COMMENT, RefusedError(429, "Retry later", retry_after=1))
    gitlab.fail("POST", "draft_notes$", RefusedError(429, "Retry later", retry_after=3600))
    done = gitlab.project.run("review", "--reviewer", reviewer.spec, "--post", gitlab.url)
    assert done.returncode == 1 and "Waiting 1 s" in done.stderr and "lifts in 3,600 s" in done.stdout
    assert "ZeroDivisionError" in summary(gitlab)


def test_a_read_only_token_changes_neither_the_result_nor_its_status(stub):
    reviewer, stub.read_only = opened(stub), True
    result = post(stub, reviewer)
    assert (result["verdict"], result["exit"], everything_posted(stub)) == ("REQUEST_CHANGES", 1, ([], 0))
    assert "1 thread was not posted" in problems(result) and "summary was not posted" in problems(result)
    assert "read-only" in problems(result) and TITLE in stub.project.read(result["report"])


def test_a_line_that_the_forge_refuses_stops_no_other_thread(stub):
    files = {f"{name}.py": AVERAGE for name in "abc"}
    reviewer = opened(stub, *(claim("critical", path=path) for path in files), files=files)
    stub.refused_paths = {"b.py"}
    assert "1 thread was not posted" in problems(post(stub, reviewer))
    assert sorted(thread.path for thread in stub.threads()) == ["a.py", "c.py"]
    assert summary(stub).count("ZeroDivisionError") == 1


def test_comments_that_cannot_be_read_rule_out_approval(stub):
    reviewer = opened(stub)
    post(stub, reviewer)
    before = summary(stub)
    stub.fail("GET", "/comments$|/discussions$", RefusedError(403, "Forbidden"))
    result = post(stub, reviewer.answers(resolved=[]))
    assert (result["verdict"], result["exit"], summary(stub)) == ("INCOMPLETE", 3, before)


def test_a_job_for_an_older_commit_posts_nothing(stub):
    def push_meanwhile(carry_out):
        stub.head = "f" * 40
        return carry_out()

    reviewer = opened(stub)
    post(stub, reviewer)
    push(stub, {"stats.py": FIXED})
    before = summary(stub)
    stub.fail("GET", "/comments$|/discussions$", push_meanwhile)
    result = post(stub, reviewer)
    assert "moved on to fffffff" in problems(result) and (result["exit"], summary(stub)) == (1, before)


def test_a_run_beside_this_one_loses_nothing_and_doubles_nothing(github):
    def other_run_posts(carry_out):
        reply = carry_out()
        github.notes += theirs
        return reply

    reviewer = opened(github)
    [first] = ids(post(github, reviewer))
    theirs, github.notes = github.notes, []
    github.fail("GET", "pulls/7/comments$", other_run_posts)
    assert post(github, reviewer.answers(resolved=[]))["verdict"] == "APPROVE"
    assert "1 open" in summary(github) and github.threads()[0].replies == []
    assert ids(post(github, reviewer)) == [first]


def test_spoiled_markers_are_reported_and_a_newer_version_is_refused(github):
    reviewer = opened(github)
    [first] = ids(post(github, reviewer))
    [comment] = github.comments()
    comment.body = comment.body[:-30] + " -->"
    result = post(github, reviewer.answers(resolved=[]))
    assert ids(result) == [first] and "hidden part" in problems(result)
    comment.body = comment.body.replace("deepreview v1 ", "deepreview v2 ")
    done = github.project.run("review", "--reviewer", reviewer.spec, "--post", github.url)
    assert done.returncode == 2 and "Upgrade" in done.stderr


def test_gitlab_publishes_no_leftover_and_none_of_a_persons_drafts(gitlab):
    reviewer = opened(gitlab)
    gitlab.fail("POST", ADDS_REVIEW, RefusedError(403, "Forbidden"))
    post(gitlab, reviewer)
    assert len(gitlab.drafts) == 1
    gitlab.drafts[1] = "Half a thought", {"path": "stats.py", "line": 1}
    post(gitlab, reviewer)
    assert len(gitlab.threads()) == 1 and list(gitlab.drafts) == [1]


def test_gitea_publishes_no_leftover_and_none_of_a_persons_drafts(gitea):
    reviewer = opened(gitea)
    gitea.start_thread("bot", "stats.py", 1, "<!-- deepreview thread 0123456789 -->\nLeft over", event="PENDING")
    post(gitea, reviewer)
    assert [TITLE in thread.body for thread in gitea.threads()] == [True]
    gitea.start_thread("bot", "stats.py", 1, "Half a thought", event="PENDING")
    other = claim(line=2, quote="total = sum(scores)", title="A generator is used up", detail="")
    assert "unfinished review" in problems(post(gitea, reviewer.answers(other, resolved=[])))
    assert len(gitea.threads()) == 1 and "A generator is used up" in summary(gitea)
