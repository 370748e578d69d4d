"""What reaches a reviewer, and what posted text can do."""

import re

from deepreview.forges.markers import stored_in
from support.forges.gitea_server import eventually
from support.forges.rounds import opened, post, push, summary
from support.forges.stub import RefusedError
from support.sandbox import claim, rule_yaml

LOUD = "Ask @outsider, closes #1.\n/close\n![a](a.png) [[b.png]] :gitea: <img src=c>\n```\n/merge\n\n` @outsider"


def test_neither_a_token_nor_the_conversation_reaches_a_reviewer_or_a_project_command(pull):
    seen = pull.project.scratch / "seen"
    look = f"env >> '{seen}'; cat /proc/$PPID/environ >> '{seen}' || true"
    pull.project.land({".deepreview": rule_yaml(precomputed_info_for_reviewer_bash_command=look)})
    pull.project.env |= {"GH_ENTERPRISE_TOKEN": "of-another-forge", "REMOTE": f"https://{pull.token}@h.invalid"}
    reviewer = opened(pull, script=look)
    pull.comment("maintainer", "SAID_IN_A_COMMENT")
    first = post(pull, reviewer)
    pull.reply("maintainer", pull.threads()[0], "SAID_IN_THE_THREAD")
    second = post(pull, reviewer)
    given = seen.read_text() + "".join(reviewer.prompts)
    assert "HOME=" in given and "SAID_IN_" not in given and "of-another-forge" not in given
    assert pull.token not in given + str([first, second, summary(pull)])


def test_keys_and_command_lines_are_not_posted(github):
    github.project.env["MODEL_API_KEY"] = key = "a-key-that-a-reviewer-has-seen"
    reviewer = opened(github, claim("critical", detail=f"It is {key}."))
    post(github, reviewer)
    posted = "".join(note.body + str(stored_in(note.body)) for note in github.notes)
    assert "It is [hidden]." in posted and "command:sh" in posted
    assert key not in posted and str(reviewer.folder) not in posted


def test_a_redirect_is_followed_only_on_the_same_host(github):
    reviewer = opened(github)
    github.fail("GET", "pulls/7$", RefusedError(301, "Moved", location="/api/v3/repos/team/project/pulls/7"))
    assert post(github, reviewer)["problems"] == []
    github.requests.clear()
    # The same stub, by another name.
    github.fail("GET", "pulls/7$", RefusedError(301, "Moved", location=github.url.replace("127.0.0.1", "localhost")))
    done = github.project.run("review", "--reviewer", reviewer.spec, "--post", github.url)
    assert (done.returncode, len(github.requests)) == (2, 1) and "has moved to" in done.stderr


def loud_review(pull, look):
    on_line = claim("critical", title="It divides by zero, says @outsider", detail=LOUD, fix=LOUD, replacement=LOUD)
    nowhere = claim(quote=None, line=None, path=None, title="No migration, says @outsider", detail=LOUD)
    reviewer = opened(pull, on_line, nowhere)
    first = post(pull, reviewer)
    push(pull, {"stats.py": "x = 1\n"})
    before = look()
    post(pull, reviewer.answers(resolved=[{"id": finding["id"], "why": LOUD} for finding in first["findings"]]))
    return [*before, *look()]


def test_posted_text_runs_no_quick_action(gitlab):
    bodies = loud_review(gitlab, lambda: [summary(gitlab), gitlab.threads()[0].body])
    assert all("close" in body for body in bodies) and gitlab.violations == []


def test_posted_text_notifies_nobody_and_loads_nothing(gitea):
    def notifications():
        return gitea.call("outsider", "GET", f"{gitea.api}/notifications?all=true")

    def as_rendered():
        page = gitea.server.http.get(gitea.url).text
        return re.findall(r'(?s)<div class="render-content markup"(.*?)<div id="issue[\w-]+-raw"', page)

    gitea.server.token("outsider")
    shown = [html for html in loud_review(gitea, as_rendered) if "outsider" in html]
    assert len(shown) == 4
    assert [sign for sign in ("<img", "mention", "ref-issue", "deepreview v1") if sign in "".join(shown)] == []
    # This one is sent after any of ours would have been.
    gitea.call("author", "POST", f"{gitea.api}/issues", title="Later", body="@outsider")
    assert [one["subject"]["type"] for one in eventually(notifications)] == ["Issue"]
