import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from deepreview.change.left_out import LeftOut
from support.changes import blob, file_change


def notebook(source, output=""):
    cells = [
        {"cell_type": "markdown", "source": "# Title"},
        {"cell_type": "code", "source": source.splitlines(True), "outputs": [{"text": output}]},
    ]
    return json.dumps({"cells": cells, "nbformat": 4}, indent=1)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_text_with_a_byte_order_mark(encoding):
    assert file_change("a.ps1", None, "\ufeffrm é\r\nls\r\n".encode(encoding)).new_lines == ["rm é", "ls"]


@given(st.lists(st.sampled_from([0, 1, 27, 0x80, 0xA9, 0xC3, 0xF6, 0xFF]), max_size=3).map(bytes), st.data())
def test_every_edit_of_a_byte_can_be_seen(old, data):
    new = data.draw(st.binary(max_size=3).filter(lambda other: other != old and b"\r" not in other))
    file = file_change("a.c", *(b"// A label for the page.\nchar *label = '" + side + b"';\n" for side in (old, new)))
    assert file.edits or file.new.kind == "binary" or file.old.kind == "binary"
    assert "\0" not in "".join(file.new_lines)


@pytest.mark.parametrize("content", [b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", b"name\n" + bytes(500), b"\0\1\2"])
def test_what_is_binary(content):
    assert blob(content).kind == "binary"


def test_source_code_is_never_binary(repo, collect):
    junk = b"/* \0\xff\0\xfe */ run()\n"
    video = b"".join(b"G" + bytes(187) for _ in range(5))
    repo.write({"a.ts": junk, "script": b"#!/bin/sh\n" + junk, "a.yaml": b'separator: "\0"\n', "clip.ts": video})
    repo.write({"padded.js": junk * 200_000})
    assert collect.left_out() == {"clip.ts": "binary"}
    files = collect().by_path
    assert (files["a.ts"].new_lines, files["padded.js"].new.kind) == ([r"/* \x00\xff\x00\xfe */ run()"], "oversized")


def test_a_notebook_is_its_cells():
    file = file_change("a.ipynb", notebook("a = 1\nshow(a)", "1"), notebook("a = 2\nshow(a)", "2"))
    assert (file.new_lines, file.added_lines) == (["# %% [markdown]", "# Title", "# %%", "a = 2", "show(a)"], {4})
    assert LeftOut(()).reason(file) is None
    assert "only outputs" in LeftOut(()).reason(file_change("a.ipynb", notebook("a", "1"), notebook("a", "2")))


def test_a_broken_notebook_is_shown_as_it_is():
    assert file_change("a.ipynb", None, "<<<<<<< HEAD\n{}\n").new_lines == ["<<<<<<< HEAD", "{}"]


def test_a_credential_that_was_taken_out_is_not_shown():
    file = file_change(".npmrc", "_authToken=OLD\n", "_authToken=${TOKEN}\n")
    assert (file.old_lines, file.new_lines) == ([], ["_authToken=${TOKEN}"])
    assert file_change("notes.txt", "_authToken=OLD\n", "_authToken=OLD\n", renamed_from=".npmrc").secret
