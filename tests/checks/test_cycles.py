from hypothesis import given
from hypothesis import strategies as st

from deepreview.checks.cycles import tangles

CIRCULAR = {"type": "dependency", "check": "circular"}
KNOT = {"a.py": "import b\n", "b.py": "x = 1\nimport c\n", "c.py": "import a\n"}


def test_the_import_that_closes_a_cycle_is_shown_with_the_chain(repo, check):
    repo.land({**KNOT, "c.py": ""})
    repo.write({"c.py": "y = 2\nimport a\n"})
    [finding] = check(CIRCULAR).findings
    assert (finding.place, finding.quote, finding.severity) == ("c.py:2", "import a", "critical")
    assert finding.title == "Import cycle: c.py → a.py → b.py → c.py"
    assert "c.py:2 → a.py:1 → b.py:2 → c.py" in finding.detail


def test_an_old_cycle_is_reported_only_for_the_whole_project_or_a_named_file(repo, check):
    repo.land(KNOT)
    repo.write({"b.py": "import c\nx = 2\n"})
    assert check(CIRCULAR).findings == ()
    assert len(check(CIRCULAR, whole=True).findings) == 1
    assert [finding.path for finding in check(CIRCULAR, paths=("c.py",)).findings] == ["c.py"]


def test_renaming_a_file_of_a_cycle_brings_nothing_in(repo, check):
    repo.land(KNOT)
    repo.git("mv", "b.py", "d.py")
    repo.commit({"a.py": "import d\n"})
    assert check(CIRCULAR).findings == ()


def test_a_type_only_import_that_becomes_real_is_new(repo, check):
    repo.land({"a.ts": "import './b';\n", "b.ts": "import type { A } from './a';\n"})
    assert check(CIRCULAR, whole=True).findings == ()
    repo.write({"b.ts": "import { A } from './a';\n"})
    assert [finding.path for finding in check(CIRCULAR).findings] == ["b.ts"]


LATE = "def late():\n    import a\n"


def test_a_cycle_through_an_import_that_is_put_off_is_a_note(repo, check):
    repo.land({"a.py": "import b\n", "b.py": ""})
    repo.write({"b.py": LATE})
    for outcome in (check(CIRCULAR), check(CIRCULAR, whole=True)):
        [finding] = outcome.findings
        assert finding.severity == "note" and "b.py:2 is put off" in finding.detail
    repo.land({"a.py": ""})
    repo.write({"a.py": "import b\n"})
    assert [(finding.path, finding.severity) for finding in check(CIRCULAR).findings] == [("a.py", "note")]


def test_an_import_that_is_no_longer_put_off_is_new_and_the_reverse_is_not(repo, check):
    repo.land({"a.py": "import b\n", "b.py": LATE})
    repo.write({"b.py": LATE + "import a\n"})
    assert [(finding.place, finding.severity) for finding in check(CIRCULAR).findings] == [("b.py:3", "critical")]
    repo.land()
    repo.write({"b.py": LATE})
    assert check(CIRCULAR).findings == ()


def test_an_unknown_alias_and_an_unknown_kind_of_file_are_said_to_be_unchecked(repo, check):
    repo.land({"old.ts": "import '@/x';\n"})
    repo.write({"a.ts": "import 'lib';\nimport '@/b';\n", "old.ts": "import '@/x';\nf();\n", "c.mdx": "import 'a'\n"})
    outcome = check(CIRCULAR)
    assert [(p.level, p.path, p.line) for p in outcome.problems] == [("warning", "a.ts", 2), ("warning", "c.mdx", None)]
    assert [file.path for file in outcome.skipped] == ["a.ts", "c.mdx"]


def test_a_tsconfig_edit_alone_can_close_a_cycle(repo, check):
    repo.land({"a.ts": "import './b';\n", "b.ts": "import 'lib';\n", "tsconfig.json": "{}"})
    repo.write({"tsconfig.json": '{"compilerOptions": {"paths": {"lib": ["./a"]}}}'})
    assert [finding.path for finding in check(CIRCULAR).findings] == ["b.ts"]


def test_breaking_the_tsconfig_is_an_error_but_an_old_broken_script_is_not(repo, check):
    repo.land({"a.ts": "import 'lib';\n", "old.js": "function ( {\n", "tsconfig.json": "{}"})
    repo.write({"tsconfig.json": "{"})
    assert [(problem.level, problem.path) for problem in check(CIRCULAR).problems] == [("error", "tsconfig.json")]


def test_a_deletion_alone_can_close_a_cycle(repo, check):
    repo.land({"a.js": "import './b';\n", "b.js": "", "b/index.js": "import '../a';\n"})
    repo.git("rm", "b.js")
    assert [finding.path for finding in check(CIRCULAR).findings] == ["a.js"]


def test_go_cycles_are_between_packages(repo, check):
    files = {"go.mod": "module m\n", "a/one.go": 'package a\nimport "m/b"\n', "a/two.go": "package a\n"}
    repo.land({**files, "b/b.go": "package b\n"})
    repo.write({"b/b.go": 'package b\nimport "m/a"\n'})
    assert [finding.path for finding in check(CIRCULAR).findings] == ["b/b.go"]
    repo.land()
    repo.write({"a/three.go": "package a\n"})
    assert check(CIRCULAR).findings == ()


def test_the_staged_scope_reads_the_index(repo, check):
    repo.land({**KNOT, "c.py": ""})
    repo.write({"c.py": "import a\n"})
    repo.git("add", "c.py")
    repo.write({"b.py": ""})
    assert len(check(CIRCULAR, scope="staged").findings) == 1
    assert check(CIRCULAR).findings == ()


def test_an_unparsable_file_is_an_error_only_where_it_can_matter(repo, check):
    repo.land({"old.py": "def broken(:\n", "b.py": ""})
    repo.write({"a.py": "import b\n", "data.json": "{}"})
    assert check(CIRCULAR).problems == ()
    repo.write({"a.py": "import old\n"})
    outcome = check(CIRCULAR)
    assert [(problem.level, problem.path) for problem in outcome.problems] == [("error", "old.py")]
    assert [file.path for file in outcome.skipped] == ["old.py"]
    assert [problem.level for problem in check({**CIRCULAR, "severity": "advisory"}).problems] == ["warning"]
    assert check({**CIRCULAR, "exclude": "old.py"}).problems == ()


def test_a_huge_or_binary_source_file_is_never_passed(repo, check):
    repo.write({"huge.py": "x = 1\n" * 200_000, "wide.py": "import a\n".encode("utf-32")})
    huge, wide = check(CIRCULAR).problems
    assert "over 1 MB" in huge.message and "does not parse" in wide.message and huge.level == wide.level == "error"


def test_a_language_that_cannot_be_read_is_said_to_be_unchecked(repo, check):
    repo.write({"app.rb": "require_relative 'app'\n"})
    [problem] = check(CIRCULAR).problems
    assert problem.level == "error" and "unchecked" in problem.message and "Ruby" in problem.message
    repo.write({"main.py": ""})
    assert [problem.level for problem in check(CIRCULAR).problems] == ["warning"]


@given(st.sets(st.tuples(st.sampled_from("abcdefg"), st.sampled_from("abcdefg"))))
def test_files_share_a_tangle_just_when_they_reach_each_other(edges):
    reach = edges | {(node, node) for node in "abcdefg"}
    for middle in "abcdefg":
        reach |= {(a, d) for a, b in reach for c, d in reach if b == c == middle}
    found = tangles("abcdefg", lambda node: sorted(target for source, target in edges if source == node))
    assert {(a, b) for a in found for b in found if found[a] == found[b]} == {e for e in reach if e[::-1] in reach}


def test_a_long_chain_needs_no_recursion():
    assert len(set(tangles([0], lambda node: [(node + 1) % 5000]).values())) == 1
