import pytest

RULES = ".deep-review/rules.yaml"
SNAKES = "".join(f"def load_part{number}():\n    pass\n" for number in range(25))


@pytest.mark.parametrize(
    ("declared", "path", "text", "fixes"),
    [
        (
            "snake_case",
            "a.py",
            "class BigCart:\n    def _addItem(self):\n        rowCount = 1\n",
            ["_add_item", "row_count"],
        ),
        (
            "snake_case",
            "a.py",
            '"""\ndef notCode(): ...\n"""\nMAX_ROWS = 1\ndef setUp():\n    f(\n      keyWord=1)\n',
            [],
        ),
        ("camelCase", "a.tsx", "export const user_name = 1;\nfunction UserCard() {}\n// let old_one\n", ["userName"]),
        ("camelCase", "A.java", "class A {\n  public List<B> find_all(int a) {}\n}\n", ["findAll"]),
        ("camelCase", "a.go", "func (c *Cart) add_item() {}\nfunc NewCart() {}\n", ["addItem"]),
        ("kebab-case", "ui/userCard.ts", "const user_name = 1;\n", ["user-card"]),
    ],
)
def test_a_declared_convention(repo, check, declared, path, text, fixes):
    repo.land({RULES: f"style: {{naming: {declared}}}\n", path: text})
    findings = check(entropy=True).findings
    assert [finding.fix for finding in findings] == [f"Rename it to '{name}'." for name in fixes]
    assert all(finding.severity == "warning" for finding in findings)


def test_each_language_has_its_own_prevailing_convention(repo, check):
    repo.land({"a.py": SNAKES, "b.py": "\ndef loadRest():\n    pass\n", "c.js": "function loadRest() {}\n"})
    [finding] = check(entropy=True).findings
    assert (finding.place, finding.severity, finding.quote) == ("b.py:2", "note", "def loadRest():")


def test_the_convention_of_the_main_language_is_not_forced_on_another(repo, check):
    repo.land({RULES: "style: {naming: camelCase}\n", "a.py": SNAKES})
    repo.land({"c.js": "".join(f"function loadPart{number}() {{}}\n" for number in range(5))})
    assert check(entropy=True).findings == ()


def test_on_a_change_naming_runs_only_by_name_and_on_new_names(repo, check):
    repo.land({RULES: "style: {naming: snake_case}\n", "a.py": "def oldName():\n    pass\n"})
    repo.write({"a.py": "def newName():\n    pass\ndef oldName(x):\n    pass\n"})
    assert check().findings == ()
    assert [finding.line for finding in check(only="entropy:naming").findings] == [1]
