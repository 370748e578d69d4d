import pytest

from deepreview.forges.dismiss_command import commands_in, rule_on
from deepreview.forges.protocol import Comment
from deepreview.forges.records import Record
from deepreview.model.dismissal import Dismissal
from support.forges.gitea_pull import GiteaPull
from support.forges.rounds import ids, opened, post, push, summary
from support.sandbox import AVERAGE, claim, rule_yaml


@pytest.mark.parametrize("where", ["comment", "thread"])
def test_only_someone_who_may_push_can_dismiss(pull, where):
    def dismiss(who):
        if where == "comment":
            pull.comment(who, f"/deepreview dismiss {first} NEVER_EMPTY")
        else:
            pull.reply(who, pull.threads()[0], "/deepreview dismiss NEVER_EMPTY")

    reviewer = opened(pull)
    [first] = ids(post(pull, reviewer, "--base-policy"))
    dismiss("outsider")
    dismiss("reader")
    assert post(pull, reviewer, "--base-policy")["verdict"] == "REQUEST_CHANGES"
    assert "only someone who may push" in summary(pull)
    dismiss("maintainer")
    result = post(pull, reviewer, "--base-policy")
    assert (result["verdict"], result["exit"]) == ("APPROVE", 0)
    assert "NEVER_EMPTY (by maintainer)" in summary(pull) and "Dismissed" in pull.threads()[0].body
    assert "NEVER_EMPTY" not in "".join(reviewer.prompts)


def test_a_dismissal_outlasts_moved_lines_and_ends_with_its_code(github):
    reviewer = opened(github)
    post(github, reviewer)
    github.reply("maintainer", github.threads()[0], "/deepreview dismiss Never empty.")
    push(github, {"stats.py": "import os\n\n" + AVERAGE})
    assert post(github, reviewer)["verdict"] == "APPROVE"
    push(github, {"stats.py": AVERAGE.replace("total / len(scores)", "total / len(scores) * 100")})
    for _ in range(2):
        assert post(github, reviewer)["verdict"] == "REQUEST_CHANGES"
    github.delete(github.comments()[0])
    assert post(github, reviewer)["verdict"] == "REQUEST_CHANGES" and len(github.threads()) == 1


def test_deleting_the_command_takes_the_dismissal_back(github):
    reviewer = opened(github)
    [first] = ids(post(github, reviewer))
    command = github.comment("maintainer", f"/deepreview dismiss {first} Never empty.")
    assert post(github, reviewer)["verdict"] == "APPROVE"
    github.delete(command)
    assert post(github, reviewer.answers(resolved=[]))["verdict"] == "REQUEST_CHANGES"


def test_one_defect_of_two_rules_has_one_thread_and_one_dismissal(github):
    github.project.land({".deepreview": rule_yaml()})
    reviewer = opened(github)
    assert len(ids(post(github, reviewer))) == 2
    [thread] = github.threads()
    github.reply("maintainer", thread, "/deepreview dismiss Never empty.")
    assert post(github, reviewer)["verdict"] == "APPROVE" and "1 dismissed" in summary(github)


def test_where_two_threads_share_a_line_on_gitea_the_id_is_needed(gitea):
    other = claim("critical", title="The result is a float", detail="Callers index a list with it.")
    reviewer = opened(gitea, claim("critical"), other)
    first, second = ids(post(gitea, reviewer))
    gitea.reply("maintainer", gitea.threads()[0], "/deepreview dismiss It is fine.")
    assert not any(finding["dismissed"] for finding in post(gitea, reviewer)["findings"])
    assert "it needs the finding's id" in summary(gitea)
    gitea.reply("maintainer", gitea.threads()[0], f"/deepreview dismiss {first} It is fine.")
    result = post(gitea, reviewer)
    assert {finding["id"]: finding["dismissed"] for finding in result["findings"]} == {first: True, second: False}


def test_in_a_gitea_organisation_a_team_that_only_reads_cannot_dismiss(gitea_server, repo):
    call = gitea_server.call
    call("author", "POST", "/orgs", username="acme")
    pull = GiteaPull(gitea_server, repo, organisation="acme")
    units = {"repo.code": "read", "repo.pulls": "read"}
    team = call("author", "POST", "/orgs/acme/teams", name="readers", units_map=units, includes_all_repositories=True)
    call("author", "PUT", f"/teams/{team['id']}/members/reader")
    reviewer = opened(pull)
    [first] = ids(post(pull, reviewer))
    pull.comment("reader", f"/deepreview dismiss {first} Never empty.")
    assert post(pull, reviewer)["verdict"] == "REQUEST_CHANGES" and "not allowed to see" in summary(pull)

    call("author", "PUT", f"{pull.api}/collaborators/bot", permission="admin")
    assert post(pull, reviewer)["verdict"] == "REQUEST_CHANGES" and "only someone who may push" in summary(pull)
    pull.comment("maintainer", f"/deepreview dismiss {first} Never empty.")
    assert post(pull, reviewer)["verdict"] == "APPROVE"


RECORDS = {
    key: Record(subject=Dismissal(id=key, reason="", rule="general", severity="warning", title="A defect"))
    for key in ("0a1b2c3d4e", "0a1b2cffff", "9f8e7d6c5b")
}


def dismissed_by(body, thread="9f8e7d6c5b"):
    comment = Comment(id=1, author="ann", author_id=1, body=body, url="")
    rulings = [rule_on(key, words, "ann", RECORDS, [RECORDS[thread]]) for key, words in commands_in(comment).items()]
    return [(one.id, one.reason.removesuffix(" (by ann)")) for ruling in rulings for one in ruling.dismissals]


@pytest.mark.parametrize(
    "body",
    [
        "/deepreview dismiss 0a1b2c3d4e Never empty.",
        "\ufeff /DeepReview  Dismiss\xa0`0A1B2C3D4E`: Never empty. \r\n",
        "> What it said\r\n\r\nI checked.\r\n/deepreview dismiss 0a1b2c3\r\nNever\r\nempty.\r\n\r\n> It wrote",
    ],
)
def test_a_command_as_people_type_it(body):
    assert dismissed_by(body) == [("0a1b2c3d4e", "Never empty.")]


def test_several_ids_several_commands_and_a_reason_that_looks_like_an_id():
    body = "/deepreview dismiss 0a1b2c3d4e, 0a1b2cffff Both fine\n/deepreview dismiss decade old"
    assert dismissed_by(body) == [
        ("0a1b2c3d4e", "Both fine"),
        ("0a1b2cffff", "Both fine"),
        ("9f8e7d6c5b", "decade old"),
    ]


@pytest.mark.parametrize(
    "body",
    [
        "> /deepreview dismiss Never empty.",
        "Should we /deepreview dismiss this one?",
        "```\n/deepreview dismiss Never empty.\n```",
        "<!--\n/deepreview dismiss Never empty.\n-->",
        "/deepreview dismissed it already",
        "/deepreview dismiss",
        "/deepreview dismiss 0a1b2c3d4e",
        "/deepreview dismiss 0a1b2c Two ids start so.",
        "/deepreview dismiss 0a1b2c3d40 The id is mistyped.",
        "/deepreview dismiss 0a1b2c3d4e0 The id is too long.",
    ],
)
def test_what_dismisses_nothing(body):
    assert dismissed_by(body) == []
