"""What a reviewer or a project wrote commands no CI runner and no forge, in any format."""

import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from deepreview.commands.flags import RESULT_FORMATS
from deepreview.report.markdown_text import code_block, prose
from deepreview.text.encoding import digest, to_compact_json, to_json
from support.sandbox import AVERAGE, claim

LOG_COMMANDS = ["::error::x", "##[error]x", "##vso[task.complete]", "###VSO[a.b]", "section_start:1:a\r\x1b[0K"]
OBEYED = re.compile(r"^\s*::(?!(error|warning|notice) \w+=)|##\w*\[|section_(start|end):", re.MULTILINE)
REFERENCES = [
    "@ann",
    "@org/team",
    "#12",
    "a/b#3",
    "!4",
    "&5",
    "%6",
    "$7",
    "gh-8",
    "https://a.example/1",
    "www.a.example",
]
NOTICED = re.compile(r"@\w|[#!&%$]\d|\bgh-\d|://|\bwww\.")


def texts(*pieces):
    return st.lists(st.sampled_from([*pieces, "\n", "\n\n", " ", "\\", "`", "```", "#", "a"])).map("".join)


@pytest.mark.parametrize("form", RESULT_FORMATS)
def test_no_format_holds_a_log_command(repo, form):
    words = "\n".join(["", *LOG_COMMANDS])
    repo.write({"stats.py": AVERAGE + "# ##vso[task.complete]\n", "##[error].lock": b"\0"})
    reviewer = repo.reviewer(claim(title=f"Title{words}", detail=words, fix=words, replacement=words))
    done = repo.run("review", "--reviewer", reviewer.spec, "--format", form)
    assert "Title" in done.stdout and not OBEYED.search(done.stdout + done.stderr)


@given(texts(*LOG_COMMANDS, "é", "section_"))
def test_json_decodes_to_the_same_text(words):
    for encoded in (to_json({words: words}, indent=1), to_compact_json({words: words})):
        assert json.loads(encoded) == {words: words} and not OBEYED.search(encoded)


def test_escaping_changes_no_stored_digest():
    assert digest("##[error]").startswith("bdada1a993be")


@given(texts(*REFERENCES, "/close", "<b>", "|"))
def test_markdown_mentions_nobody_and_runs_no_command(words):
    posted = "\n\n".join(prose(words))
    assert not re.search("(?m)^/", posted)
    for block in MarkdownIt("commonmark").parse(posted):
        outside_code = "".join(token.content if token.type == "text" else " " for token in block.children or ())
        assert not NOTICED.search(outside_code)


@given(texts("/close", "    "))
def test_a_code_block_shows_its_text_unchanged(words):
    [block] = MarkdownIt("commonmark").parse(code_block(words + "."))
    assert block.content == words + ".\n"
