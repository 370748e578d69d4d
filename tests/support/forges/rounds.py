"""A round of review in a pull request, as a CI job runs it."""

import shutil

from support.sandbox import AVERAGE, claim

FIXED = AVERAGE.replace("len(scores)", "max(len(scores), 1)")
TITLE = claim()["title"]


def opened(pull, *findings, files=None, script=""):
    """Open the pull request, and return a reviewer that reports these findings, or one critical in AVERAGE."""
    pull.project.write(files or {"stats.py": AVERAGE})
    pull.open()
    return pull.project.reviewer(*findings or [claim("critical")], script=script, resolved=[])


def post(pull, reviewer, *arguments):
    """With an empty cache, as on a new machine."""
    shutil.rmtree(pull.project.root / ".git/deepreview", ignore_errors=True)
    return pull.project.review(reviewer, "--post", pull.url, *arguments)


def push(pull, files, force=False):
    pull.project.write(files)
    pull.project.git("add", "--all")
    pull.project.git("commit", "--quiet", "--message", "More work", *["--amend"] * force)
    pull.send("topic")


def ids(result):
    return [finding["id"] for finding in result["findings"]]


def problems(result):
    return " ".join(problem["message"] for problem in result["problems"])


def summary(pull):
    [comment] = pull.comments()
    return comment.body


def everything_posted(pull):
    replies = [reply for thread in pull.threads() for reply in thread.replies if reply.author == "bot"]
    return [note.id for note in (*pull.comments(), *pull.threads(), *replies)], pull.review_count()
