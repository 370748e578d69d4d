"""What `general` is shown of the files that changed."""

import re

from hypothesis import given
from hypothesis import strategies as st

from deepreview.prompts import material
from support.changes import file_change
from support.prompts import general_prompt

texts = st.lists(st.sampled_from(["a", "b", "c", "", "+d", "@@ e"]), max_size=25)


def function(name, body):
    return f"def {name}(x):\n" + "".join(f"    {line}\n" for line in body) + "\n\n"


def steps(count, word="step"):
    return [f"{word}_{n} = {n}" for n in range(count)]


def shown_after_edit(repo, path, text):
    repo.land({path: text})
    repo.write({path: text.replace("BEFORE", "AFTER")})
    return general_prompt(repo).partition("## The change")[2].partition("\n## ")[0]


def test_an_edit_comes_with_its_whole_function_and_no_other(repo):
    edited = function("edited", [*steps(30, "early"), "BEFORE = 1", *steps(30, "late")])
    shown = shown_after_edit(repo, "a.py", function("above", steps(9)) + edited + function("below", steps(9)))
    assert "\n def edited(x):\n     early_0 = 0\n" in shown
    assert "\n-    BEFORE = 1\n+    AFTER = 1\n" in shown
    assert "late_29" in shown
    assert "step_" not in shown


def test_in_a_long_function_an_edit_comes_with_a_window_and_the_blocks_it_stands_in(repo):
    branch = ["    if item.ready:", *(f"        {line}" for line in steps(40, "ready")), "    else:"]
    inside = [f"        {line}" for line in (*steps(60), "BEFORE = 1")]
    body = ["if passed_by:", *["    pass"] * 5, "for item in x:", *branch, *inside, *steps(60, "late")]
    shown = shown_after_edit(repo, "a.py", function("long", body))
    assert all(text in shown for text in ("def long(x):", "for item in x:", "if item.ready:", "else:", "step_50"))
    assert not any(text in shown for text in ("passed_by", "ready_20", "step_10", "late_50"))


def test_a_method_comes_with_its_class_line_but_not_its_class(repo):
    methods = "".join(f"  m{n}() {{\n    return {'BEFORE' if n == 5 else n};\n  }}\n\n" for n in range(10))
    shown = shown_after_edit(repo, "a.ts", f"export class Shop {{\n{methods}}}\n")
    assert "export class Shop {" in shown
    assert "m1()" not in shown


def test_an_unknown_language_gets_a_window(repo):
    shown = shown_after_edit(repo, "a.unknown", "\n".join([*steps(50), "BEFORE", *steps(50, "late")]))
    assert ["step_46" in shown, "late_3 " in shown, "step_10" in shown] == [True, True, False]


def test_a_file_that_is_named_is_shown_whole(repo):
    repo.land({"a.py": function("far", steps(200)) + "BEFORE = 1\n"})
    repo.write({"a.py": repo.read("a.py").replace("BEFORE", "AFTER")})
    assert "step_20 " in general_prompt(repo, "a.py")


def test_small_edits_to_many_large_files_are_one_call(repo):
    text = "".join(function(f"f{n}", steps(20)) for n in range(100)) + "BEFORE = 1\n"
    repo.land({f"m{n}.py": text for n in range(20)})
    repo.write({f"m{n}.py": text.replace("BEFORE", "AFTER") for n in range(20)})
    assert general_prompt(repo).count("+AFTER = 1") == 20


@given(texts, texts, st.sets(st.integers(1, 25)), st.sampled_from([1, 8]))
def test_each_hunk_is_the_lines_that_its_header_names(old, new, wanted, times):
    file = file_change("f", *("".join(f"{line}\n" for line in lines * times) for lines in (old, new)))
    rows = material.rows_with(file, wanted)
    diff = material.as_diff(file, rows).partition("```diff\n")[2].removesuffix("```")
    hunks = re.findall(r"^@@ -(\d+),(\d+) \+(\d+),(\d+) @@\n((?:[-+ ].*\n)+)", diff, re.MULTILINE)
    assert "".join(hunk[-1] for hunk in hunks) == "".join(f"{row.mark}{row.text}\n" for row in rows)
    for *numbers, body in hunks:
        old_first, old_count, new_first, new_count = map(int, numbers)
        lines = body.split("\n")[:-1]
        assert [line[1:] for line in lines if line[0] != "+"] == file.old_lines[old_first - 1 :][:old_count]
        assert [line[1:] for line in lines if line[0] != "-"] == file.new_lines[new_first - 1 :][:new_count]
