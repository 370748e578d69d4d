import os
import pty
import subprocess
from contextlib import suppress

from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from deepreview.model.change import Scope
from deepreview.model.results import ContractResult, CriterionResult, Finding, Result
from deepreview.report import markdown, text
from support.sandbox import AVERAGE, DEEPREVIEW, claim

PIECES = [
    "\n",
    "\n\n",
    " ",
    "    ",
    "`",
    "```",
    "\\",
    "# ",
    "![a](b)",
    "[a]: b",
    "<img>",
    "|",
    "**a**",
    "_a_",
    "1. ",
    "- ",
]
hostile = st.lists(st.sampled_from([*PIECES, "12) ", "===", "::error::x", "##[error]", "\x1b[2J", "\r", "a"])).map(
    "".join
)


def result_with(words):
    finding = Finding(id="1", rule=words, path=words, severity="note", title=words, detail=words, fix=words)
    contract = ContractResult(slice=words, criteria=(CriterionResult(id="C1", status="PASS", evidence=words),))
    return Result(verdict="APPROVE", scope=Scope("branch", "clean"), findings=(finding,), contracts=(contract,))


def structure(words):
    tokens = MarkdownIt("commonmark").enable("table").parse(markdown.render(result_with(words)))
    kinds = [token.type for top in tokens for token in (top, *(top.children or ()))]
    return [
        k
        for k in kinds
        if not k.startswith(("text", "inline", "paragraph", "code_inline", "fence", "hardbreak", "strong"))
    ]


@given(hostile)
def test_no_text_makes_markdown_of_its_own(words):
    assert structure(f"{words}.") == structure("plain")


@given(hostile)
def test_no_text_controls_a_terminal_or_a_ci_runner(words):
    for output in (text.render(result_with(words)), markdown.render(result_with(words))):
        assert not any(mark in output for mark in ("\x1b", "\r", "##["))
        assert not any(line.lstrip().startswith("::") for line in output.split("\n"))


def in_terminal(repo, *arguments, typed="", **variables):
    ours, theirs = pty.openpty()
    env = {**repo.env, "TERM": "xterm", **variables}
    with subprocess.Popen([DEEPREVIEW, *arguments], cwd=repo.root, env=env, stdin=theirs, stdout=theirs, stderr=theirs):
        os.close(theirs)
        os.write(ours, typed.encode())
        screen = b""
        with suppress(OSError):
            while chunk := os.read(ours, 4096):
                screen += chunk
    os.close(ours)
    return screen.decode()


def test_a_terminal_shows_who_reviews_and_then_the_worst_first(repo):
    repo.write({"stats.py": AVERAGE})
    spec = repo.reviewer({"severity": "note", "title": "[bold]Minor"}, claim("critical")).spec
    screen = in_terminal(repo, "review", "--reviewer", spec)
    marks = ("Reviewing 1 file", "0/1", "CRITICAL", "> 3 |     return total", "[bold]Minor", "REQUEST_CHANGES")
    assert [screen.index(mark) for mark in marks] == sorted(screen.index(mark) for mark in marks)
    assert "31m" in screen
    assert "31m" not in in_terminal(repo, "review", "--reviewer", spec, NO_COLOR="1")


def test_outside_git_a_terminal_asks_for_paths(folder):
    folder.write({"my stats.py": AVERAGE})
    assert "APPROVE" in in_terminal(folder, "review", "--reviewer", folder.reviewer().spec, typed="'my stats.py'\n")


def test_the_report_says_who_found_what(repo):
    repo.write({"stats.py": AVERAGE, "yarn.lock": "x\n"})
    found = repo.reviewer(claim(criterion="Correctness", fix="Return 0 for no scores."))
    report = repo.read(repo.review(found, repo.reviewer(script="exit 9"))["report"])
    expected = (
        "REQUEST_CHANGES",
        found.spec[-20:],
        "not performed",
        "> 3 |",
        "Return 0",
        "`yarn.lock`",
        "2 model calls",
    )
    assert [words for words in expected if words not in report] == []
    assert "Criteria with no finding: architecture" in report


def test_a_check_of_the_whole_project_does_not_speak_of_an_empty_change(repo):
    repo.land({"stats.py": AVERAGE})
    assert "Checked: the whole project\n" in repo.run("check", "--all").stdout
    assert repo.json("entropy")["whole_project"] and not repo.json("check")["whole_project"]


def test_a_deleted_file_is_counted_in_the_change(repo):
    repo.land({"stats.py": AVERAGE})
    repo.git("rm", "stats.py")
    done = repo.run("review", "--reviewer", repo.reviewer().spec)
    assert "Reviewing 1 file (1 deleted) against" in done.stderr and "Change: 1 file (1 deleted) against" in done.stdout
    plan = repo.json("plan")
    assert (plan["changed_files"], plan["deleted_files"]) == ([], ["stats.py"])
