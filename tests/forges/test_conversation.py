"""What is posted and remembered from round to round, on every forge."""

import re

from support.forges.rounds import FIXED, TITLE, everything_posted, ids, opened, post, problems, push, summary
from support.sandbox import AVERAGE, claim

FILLER = "".join(f"limit_{n} = {n}\n" for n in range(30))
SHELL = claim(path="run.py", line=2, quote="os.system(request)", title="Shell injection", detail="It is user input.")


def test_the_summary_is_edited_in_place_and_a_fix_is_marked_in_its_thread(pull):
    reviewer = opened(pull)
    first = post(pull, reviewer)
    [before] = pull.comments()
    assert first["exit"] == 1 and "REQUEST_CHANGES" in before.body and pull.head[:7] in before.body
    push(pull, {"stats.py": FIXED})
    reviewer.answers(resolved=[{"id": ids(first)[0], "why": "The divisor is at least 1."}])
    second = post(pull, reviewer)
    [after], [thread] = pull.comments(), pull.threads()
    assert (second["verdict"], second["exit"], second["problems"], after.id) == ("APPROVE", 0, [], before.id)
    assert pull.head[:7] in after.body and "1 fixed" in after.body and "The divisor is at least 1." in thread.body
    assert ["Fixed" in reply.body for reply in thread.replies] == [True] * pull.has_replies

    posted = everything_posted(pull)
    assert post(pull, reviewer.answers(resolved=[]))["verdict"] == "APPROVE"
    assert everything_posted(pull) == posted and "1 fixed" in summary(pull)


def test_threads_are_on_their_lines_in_one_review_and_posted_once(pull):
    pull.project.land({"stats.py": FILLER})
    note = claim("note", path="run.py", line=1, quote="import os", title="No docstring", detail="Say what it is for.")
    files = {"stats.py": FILLER + AVERAGE, "run.py": "import os\nos.system(request)\n"}
    reviewer = opened(pull, claim("critical", line=33), SHELL, note, files=files)
    assert pull.project.run("review", "--post", pull.url, "--dry-run", "--reviewer", reviewer.spec).returncode == 0
    assert everything_posted(pull) == ([], 0)

    first = post(pull, reviewer)
    assert sorted((thread.path, thread.line) for thread in pull.threads()) == [("run.py", 2), ("stats.py", 33)]
    assert pull.review_count() == 1 and "No docstring" in summary(pull)
    posted = everything_posted(pull)
    assert ids(post(pull, reviewer)) == ids(first)
    push(pull, {"stats.py": "# Every line moves down.\n" + FILLER + AVERAGE})
    reviewer.answers(claim("critical", line=34, title="An empty scores list divides by zero"), SHELL, resolved=[])
    post(pull, reviewer)
    assert everything_posted(pull) == posted


def test_silence_after_a_force_push_does_not_end_a_finding(pull):
    reviewer, project = opened(pull), pull.project
    [first] = ids(post(pull, reviewer))
    push(pull, {"stats.py": AVERAGE.replace("total", "summed")}, force=True)
    project.git("reflog", "expire", "--expire=now", "--all")
    project.git("gc", "--quiet", "--prune=now")
    project.git("checkout", "--quiet", "--detach")
    result = post(pull, reviewer.answers(resolved=[]))
    assert (result["verdict"], ids(result), len(pull.threads())) == ("REQUEST_CHANGES", [first], 1)
    assert first in reviewer.prompts[-1]


def test_a_finding_outside_the_diff_is_in_the_summary_and_is_remembered(pull):
    pull.project.land({"stats.py": AVERAGE + FILLER})
    reviewer = opened(pull, files={"stats.py": AVERAGE + FILLER + "print(average([]))\n"})
    [first] = ids(post(pull, reviewer))
    assert TITLE in summary(pull) and "ZeroDivisionError" in summary(pull) and pull.threads() == []
    assert ids(post(pull, reviewer.answers(resolved=[]))) == [first]


def test_removed_lines_unchanged_lines_and_odd_or_renamed_files_take_threads(pull):
    project, odd = pull.project, 'dir/größe "1" a.py'
    project.land({"old.py": FILLER + AVERAGE, "guard.py": "check(user)\nrun(job)\n"})
    project.git("mv", "old.py", "stats.py")
    files = {
        "stats.py": "x = 0\n" + FILLER + AVERAGE + "y = 1\n",
        "guard.py": "run(job)\n",
        odd: "a = 1\r\neval(b)\r\n",
    }
    findings = [
        claim(line=34),
        claim(path="guard.py", line=1, quote="check(user)", title="The check of the user is gone", detail=""),
        claim(path=odd, line=2, quote="eval(b)", title="Code injection", detail=""),
    ]
    assert problems(post(pull, opened(pull, *findings, files=files))) == ""
    places = {(thread.path, thread.line, thread.removed) for thread in pull.threads()}
    assert places == {("stats.py", 34, False), ("guard.py", 1, True), (odd, 2, False)}


def test_a_suggestion_replaces_exactly_the_lines_of_its_thread(pull):
    both = "    total = sum(scores)\n    return total / len(scores)"
    findings = [
        claim(line=2, quote=both, replacement="    return mean(scores)"),
        {**SHELL, "quote": "system(request)", "replacement": "run(request)"},
    ]
    post(pull, opened(pull, *findings, files={"stats.py": AVERAGE, "run.py": "import os\nos.system(request)\n"}))
    one_line, two_lines = sorted(pull.threads(), key=lambda thread: thread.path)
    assert re.search(r"```suggestion(:-0\+0)?\nos.run\(request\)\n```", one_line.body)
    if pull.has_replies:
        assert (two_lines.start_line, two_lines.line) == (2, 3)
        assert re.search(r"```suggestion(:-1\+0)?\n    return mean\(scores\)\n```", two_lines.body)
    else:
        assert two_lines.line == 2 and "suggestion" not in two_lines.body and "mean(scores)" in two_lines.body


def test_a_closed_thread_stays_closed_and_dismisses_nothing(pull):
    reviewer = opened(pull)
    [first] = ids(post(pull, reviewer))
    pull.close("maintainer", pull.threads()[0])
    posted = everything_posted(pull)
    assert post(pull, reviewer)["verdict"] == "REQUEST_CHANGES"
    assert "does not dismiss it" in summary(pull) and "/deepreview dismiss" in summary(pull)
    push(pull, {"stats.py": FIXED})
    assert post(pull, reviewer.answers(resolved=[{"id": first}]))["verdict"] == "APPROVE"
    push(pull, {"stats.py": AVERAGE})
    assert post(pull, reviewer.answers(claim("critical"), resolved=[]))["verdict"] == "REQUEST_CHANGES"
    assert everything_posted(pull) == posted and pull.threads()[0].closed_by == "maintainer"


def test_a_thread_that_we_closed_opens_again_when_its_finding_is_back(stub):
    stub.may_resolve = True
    reviewer = opened(stub)
    [first] = ids(post(stub, reviewer))
    push(stub, {"stats.py": FIXED})
    post(stub, reviewer.answers(resolved=[{"id": first}]))
    [thread] = stub.threads()
    assert thread.closed_by == "bot"
    push(stub, {"stats.py": AVERAGE})
    assert ids(post(stub, reviewer.answers(resolved=[]))) == [first]
    assert (stub.threads(), thread.closed_by) == ([thread], None) and "Fixed" not in thread.body
    assert ["Open again" in reply.body for reply in thread.replies] == [False, True]


def test_either_the_summary_or_the_thread_is_enough_to_remember(pull):
    reviewer = opened(pull)
    [first] = ids(post(pull, reviewer))
    reviewer.answers(resolved=[])
    pull.delete(pull.comments()[0])
    assert ids(post(pull, reviewer)) == [first] and len(pull.threads()) == 1
    pull.delete(pull.threads()[0])
    assert ids(post(pull, reviewer)) == [first]
    assert pull.threads() == [] and "ZeroDivisionError" in summary(pull)


def test_a_copy_of_our_comments_counts_for_nothing(pull):
    reviewer = opened(pull)
    post(pull, reviewer)
    [ours], [thread] = pull.comments(), pull.threads()
    pull.comment("maintainer", ours.body)
    pull.start_thread("outsider", "stats.py", 3, thread.body)
    # Another workflow, on the same account, that repeats what someone wrote.
    echo = pull.comment("bot", f"You said: {ours.body}")
    pull.delete(ours)
    pull.delete(thread)
    assert post(pull, reviewer.answers(resolved=[]))["verdict"] == "APPROVE"
    assert [comment.body.startswith("You said") for comment in pull.comments()] == [True, False]
    assert pull.comments()[0].id == echo.id
    assert [comment.body for comment in pull.comments("maintainer")] == [ours.body]


def test_a_run_with_another_panel_leaves_a_finding_open(github):
    reviewer = opened(github)
    [first] = ids(post(github, reviewer))
    assert post(github, github.project.reviewer(resolved=[]))["open_elsewhere"] == 1
    assert "not covered by this run" in summary(github) and github.threads()[0].replies == []
    assert ids(post(github, reviewer.answers(resolved=[]))) == [first]


def test_a_checks_finding_keeps_its_thread_and_is_marked_when_it_goes(github):
    rule = '{"id": "no-eval", "type": "forbidden-pattern", "pattern": "eval", "severity": "required"}'
    github.project.land({".deep-review/fitness.json": f'{{"version": 1, "rules": [{rule}]}}'})
    reviewer = opened(github, files={"a.py": "eval(a)\n"}).answers(resolved=[])
    post(github, reviewer)
    push(github, {"a.py": "eval(b)\n"})
    post(github, reviewer)
    [thread] = github.threads()
    assert "fixed" not in summary(github)
    post(github, reviewer, "--rule", "general")
    assert thread.replies == [] and "only part of a review" in summary(github)
    push(github, {"a.py": "print(b)\n"})
    assert post(github, reviewer)["verdict"] == "APPROVE" and "Fixed" in thread.body and "1 fixed" in summary(github)
