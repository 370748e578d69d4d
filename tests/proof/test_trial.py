"""From a reviewer's answer to a status."""

import json
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from deepreview.proof.script import Replacement, Script, parse_script
from deepreview.proof.trial import clipped
from deepreview.reviewers.protocol import ReviewerError

CHECK = "grep -q right a.txt || { echo SYMPTOM; exit 1; }"
FIX = (Replacement("a.txt", "wrong", "right"),)


def script(content=CHECK, fix=FIX, path="proof.sh", symptom="SYMPTOM"):
    return Script(path, content, ("sh", path), symptom, fix)


@pytest.mark.parametrize(
    ("base", "tried", "expected"),
    [
        ("right", script(), ("proven", "fix", "passes")),
        ("wrong", script(), ("proven", "fix", "fails")),
        ("right", script(fix=()), ("proven", "base", "passes")),
        ("right", script(fix=(Replacement("a.txt", "wrong", "other"),)), ("proven", "base", "passes")),
        ("absent", script(f"grep -q absent a.txt && exit 2; {CHECK}"), ("proven", "fix", "inconclusive")),
        ("wrong", script(fix=()), ("inconclusive", None, None)),
        ("right", script("echo SYMPTOM"), ("not_reproduced", None, None)),
        ("right", script(symptom="another"), ("inconclusive", None, None)),
        ("right", script("echo SYMPTOM; exit 1"), ("inconclusive", None, None)),
        ("right", script(symptom=" "), ("inconclusive", None, None)),
    ],
)
def test_status(overlay_bench, base, tried, expected):
    overlay_bench.repo.land({"a.txt": base})
    overlay_bench.repo.write({"a.txt": "wrong\n"})
    trial = overlay_bench.runner().try_script(tried)
    assert (trial.proof.status, trial.proof.control, trial.proof.on_base) == expected
    assert bool(trial.patch) == (trial.proof.control == "fix")
    assert bool(trial.proof.reason) == (trial.proof.status != "proven")


def test_a_path_that_leaves_the_project_or_replaces_part_of_it_is_refused(overlay_bench):
    repo = overlay_bench.repo
    repo.land({".gitignore": "node_modules/\n.env\n"})
    repo.write({"a.txt": "wrong\n", "b.txt": "b b", ".env": "A=1", "node_modules/a/a.js": "a", "folder/a": ""})
    (repo.root / "out").symlink_to(repo.home)
    runner = overlay_bench.runner()
    outside = ["../p", f"{repo.home}/p", "out/p", "folder/../../p", ".git/hooks/p", "a\0b", "a.txt/p", "", "x" * 300]
    refused = [script(path=path) for path in (*outside, "a.txt", "folder", ".env", "node_modules/a/p.sh")]
    refused += [script(fix=(Replacement(path, "", "a"),)) for path in (*outside, "proof.sh", "a.txt", "folder")]
    edits = [(".env", "A"), ("node_modules/a/a.js", "a"), ("a.txt", "absent"), ("b.txt", "b"), ("absent", "a")]
    refused += [script(fix=(Replacement(path, old, "c"),)) for path, old in edits]
    for tried in refused:
        trial = runner.try_script(tried)
        assert (trial.proof.status, trial.runs) == ("inconclusive", ()), tried
    assert [file.name for file in repo.home.iterdir()] == [".gitconfig"]


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [
        ("a.txt", b"one\nwrong\ntwo", b"one\nright\nand\ntwo"),
        ('a "b" \\ é.txt', b"\xef\xbb\xbfone\r\nwrong\r\ntwo\r\n", b"\xef\xbb\xbfone\r\nright\r\nand\r\ntwo\r\n"),
        ("deep/a b", b"caf\xe9\x0c\rx\nwrong\ntwo\n", b"caf\xe9\x0c\rx\nright\nand\ntwo\n"),
    ],
)
def test_the_patch_is_the_fix_that_was_tested(overlay_bench, path, before, after):
    repo = overlay_bench.repo
    repo.write({path: before})
    fix = (Replacement(path, "wrong\ntwo", "right\ntwo"), Replacement(path, "right\n", "right\nand\n"))
    tried = script("test -e new/file || { echo SYMPTOM; exit 1; }", (*fix, Replacement("./new/file", "", "text\n")))
    subprocess.run(["git", "apply"], input=overlay_bench.runner().try_script(tried).patch, cwd=repo.root, check=True)
    assert ((repo.root / path).read_bytes(), repo.read("new/file")) == (after, "text\n")


@given(st.integers(0, 6000), st.integers(0, 6000))
def test_clipped_output_is_short_and_keeps_the_symptom(before, after):
    output = clipped("a" * before + "SYMPTOM" + "b" * after, "SYMPTOM")
    assert "SYMPTOM" in output and len(output) < 4600


WRITTEN = {"path": "p.py", "content": "x", "command": ["python", "p.py"], "symptom": "S", "fix": []}


@pytest.mark.parametrize("edit", [{}, {"fix": None}, {"command": "python p.py"}, {"unknown": 1}])
def test_an_answer_is_read_as_models_write_it(edit):
    text = f"Here it is:\n```json\n{json.dumps({'Proof': WRITTEN | edit})}\n```"
    assert parse_script(text).proof == Script("p.py", "x", ("python", "p.py"), "S")


@pytest.mark.parametrize(
    "proof", ["a script", WRITTEN | {"command": None}, WRITTEN | {"content": "\ud800"}, WRITTEN | {"fix": [{}]}]
)
def test_an_answer_of_another_shape_is_unreadable(proof):
    with pytest.raises(ReviewerError) as error:
        parse_script(json.dumps({"proof": proof}))
    assert error.value.kind == "unreadable"
