import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from deepreview.code.tokens import Tokens

RETRY = """def send_all(queue, limit):
    failed = []
    while queue and len(failed) < limit:
        message = queue.pop(0)
        try:
            deliver(message.body, timeout=30, limit=limit)
        except OSError as error:
            log.warning("cannot send %s", error)
            failed.append((message, error))
    return [pair for pair in failed if pair[0].urgent]
"""
RENAMED = RETRY.replace("queue", "jobs").replace("message", "job").replace("failed", "lost").replace("send_", "run_")
BRACED = """%s
    total = 0;
    for (i = 0; i < rows.length; i++) {
        if (rows[i].weight > 10 && !rows[i].empty) {
            total += scale(rows[i].weight, 2);
        }
    }
    return total / rows.length;
}
"""


def rows(template, count=30):
    return "".join(template.format(number) + "\n" for number in range(count))


@pytest.mark.parametrize(
    "copy",
    [
        RETRY,
        RENAMED,
        RETRY.replace("30", "5").replace("cannot send", "lost"),
        RETRY.replace("limit", "most").replace("most=", "limit="),
        RETRY.replace("deliver(", "deliver(  # slow\n                ").replace("\n", "\r\n"),
    ],
    ids=["verbatim", "renamed", "literals", "keyword-kept", "reformatted"],
)
def test_a_copy_that_the_change_adds_is_found(repo, check, copy):
    repo.land({"z_mail.py": "import log\n\n" + RETRY})
    repo.write({"jobs.py": "x = 1\n" + copy})
    [finding] = check().findings
    assert (finding.rule, finding.place, finding.severity) == ("entropy:duplicate", "jobs.py:2", "warning")
    assert "z_mail.py:3-12" in finding.detail and finding.quote.startswith("def ")
    assert check().findings == (finding,)


@pytest.mark.parametrize(
    ("ending", "head"),
    [
        ("ts", "export function mean(rows: Row[]): number {"),
        ("js", "const mean = (rows) => {"),
        ("java", "static int mean(Row[] rows) {"),
        ("c", "int mean(struct row *rows) {"),
        ("php", "function mean(rows) {"),
    ],
)
def test_other_languages(repo, check, ending, head):
    repo.land({f"a.{ending}": BRACED % head})
    repo.write({f"b.{ending}": (BRACED % head).replace("rows", "items").replace("total", "sum")})
    assert [finding.place for finding in check().findings] == [f"b.{ending}:1"]


def test_a_copy_within_one_file_is_reported_where_it_was_added(repo, check):
    repo.land({"a.py": "x = 1\n" + RETRY})
    repo.write({"a.py": RENAMED + "x = 1\n" + RETRY})
    assert [finding.place for finding in check().findings] == ["a.py:1"]


@pytest.mark.parametrize(
    "change",
    [
        {"b.py": RENAMED},
        {"b.py": "", "c.py": "y = 2\n" + RETRY},
        {"a.py": RETRY.replace("pop(0)", "pop()"), "b.py": RETRY.replace("pop(0)", "pop()")},
        {"b.py": RETRY + "\nprint(1)\n"},
    ],
    ids=["renamed", "moved", "both-edited", "appended"],
)
def test_an_old_duplicate_is_not_brought_in(repo, check, change):
    repo.land({"a.py": RETRY, "b.py": RETRY})
    repo.write(change)
    assert check().findings == ()
    assert len(check(entropy=True).findings) == 1


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("py", rows("from package.module{0} import first, second")),
        ("py", "from a import (\n" + rows("    name{0},", 80) + ")\n"),
        ("ts", rows("import {{ a{0},\n  b }} from './m{0}';") + rows("export {{ c{0} }} from './c';")),
        ("js", rows("const m{0} = require('m{0}');")),
        ("rs", rows("use crate::m{0}::{{a, b}};")),
        ("go", "package a\nimport (\n" + rows('  m{0} "x/m{0}"', 60) + ")\n"),
        ("java", "/*\n" + rows(" * You may (if you like) use this; see clause {0}.") + " */\n"),
        ("py", '"""\n' + RETRY + '"""\n'),
        ("py", "RATES = {\n" + rows("    'c{0}': ({0}, 1.5, None),") + "}\n"),
        ("py", "def rates():\n    return [\n" + rows("        Rate('c{0}', scale={0}),") + "    ]\n"),
        ("py", rows("CODE_{0} = {0}")),
        ("py", "class Row(Model):\n" + rows("    field{0} = models.Text(size={0}, null=True)")),
        ("ts", "interface Row {\n" + rows("  field{0}: string;") + "}\n"),
        ("py", "class Port(Protocol):\n" + rows("    def send{0}(self, rows: list[int], *, wait: bool) -> int: ...")),
        ("json", RETRY),
    ],
)
def test_imports_licences_and_tables_are_no_duplicates(repo, check, name, text):
    repo.write({f"a.{name}": text, f"b.{name}": text})
    assert check().findings == ()


def test_the_same_shape_with_other_data_flow_is_no_copy(repo, check):
    names = iter(range(1000))
    scrambled = re.sub("queue|limit|failed|message|error|pair", lambda _: f"v{next(names)}", RETRY)
    repo.write({"a.py": RETRY, "b.py": scrambled})
    assert check().findings == ()


def test_tests_of_one_file_may_repeat_their_steps(repo, check):
    repo.write({"tests/test_a.py": RETRY + RENAMED})
    assert check().findings == ()


@pytest.mark.parametrize(("copies", "severity"), [(2, "note"), (3, "warning")])
def test_few_copies_are_a_note(repo, check, copies, severity):
    old = {f"old{number}.py": RETRY for number in range(copies - 1)}
    repo.land({".deep-review/rules.yaml": "entropy: {max_similar_blocks: 3}\n", **old})
    repo.write({"new.py": RETRY})
    for outcome in (check(), check(whole=True)):
        [finding] = outcome.findings
        assert finding.severity == severity and all(path in finding.detail for path in old)


def test_generated_and_huge_files_are_named_and_skipped(repo, check):
    repo.land({"a.py": RETRY})
    repo.write(
        {"api.py": "# Code generated by x. DO NOT EDIT.\n" + RETRY, "big.py": RETRY * 4000, "vendor/a.py": RETRY}
    )
    outcome = check()
    assert outcome.findings == () and [file.path for file in outcome.skipped] == ["api.py", "big.py"]


@pytest.mark.parametrize(("copies", "signatures"), [(12, 4), (560, 1)])
def test_many_copies_are_one_finding(repo, check, copies, signatures):
    repo.land({"a.py": RETRY})
    repo.write({f"c{n}.py": RETRY.replace("limit):", "limit" + ", _" * (n % signatures) + "):") for n in range(copies)})
    [finding] = check().findings
    assert finding.size == 10 * (copies + 1)


@pytest.mark.parametrize(
    ("setting", "paths", "reported"),
    [
        ("", ["test_a.py", "test_b.py"], True),
        ("check_tests: false", ["test_a.py", "test_b.py"], False),
        ("check_tests: false", ["a.py", "test_b.py"], True),
        ("", ["migrations/0001_a.py", "migrations/0002_b.py"], False),
        ("", ["migrations/0001_a.py", "b.py"], True),
        ("", ["a_pb2.py", "b.py"], False),
    ],
)
def test_copies_that_are_expected(repo, check, setting, paths, reported):
    repo.land({".deep-review/rules.yaml": f"entropy: {{{setting}}}\n", paths[0]: RETRY})
    repo.write({paths[1]: RETRY})
    assert bool(check().findings) == bool(check(whole=True).findings) == reported


@pytest.mark.parametrize(
    ("copy", "severity"),
    [(RENAMED, "warning"), (RETRY.replace(", limit):", "):"), "warning"), (RENAMED.replace(", limit):", "):"), "note")],
    ids=["function", "verbatim-part", "renamed-part"],
)
def test_a_short_fragment_with_other_names_may_be_a_note(repo, check, copy, severity):
    repo.land({".deep-review/rules.yaml": "entropy: {min_fragment_tokens: 100}\n", "a.py": RETRY})
    repo.write({"b.py": copy})
    assert [finding.severity for finding in check().findings] == [severity]


PIECES = [*"\"'`/*#\\\n\r\t (){}$.,=:é\u2028\x0c", '"""', "import ", "use ", "r#", "x", "1", "def ", "--", "=>"]


@given(st.lists(st.sampled_from(PIECES)), st.sampled_from(["Python", "JavaScript", "Go", "Rust", "Ruby", "Lua", "C#"]))
def test_any_text_keeps_its_lines_and_its_two_strings_in_step(pieces, language):
    text = "".join(pieces)
    tokens = Tokens("a", text, language)
    assert len(tokens.words) == len(tokens.shape) == tokens.row_starts[-1]
    assert len(tokens.row_starts) == text.count("\n") + 3
