import pytest

from deepreview.evaluation.cases import Fault
from deepreview.evaluation.folder import read_cases
from deepreview.problems import UsageError
from support.sandbox import AVERAGE

BUG = "version: 1\nkind: bug\nfaults:\n  - path: stats.py\n    line: 3\n"


def read(folder, description=BUG, **more):
    files = {"case.yaml": description, "before/old.py": "x = 1\n", "after/stats.py": AVERAGE, **more}
    folder.write({f"empty-list/{path}": content for path, content in files.items()})
    return read_cases(folder.root)


def test_a_case_is_its_added_edited_and_deleted_files(folder):
    [case] = read(folder, BUG + "deleted: [./old.py]\n", **{"before/same.py": "a\n", "after/same.py": "a\n"})
    assert (case.name, case.kind, case.faults) == ("empty-list", "bug", (Fault("stats.py", 3, 3),))
    assert [(f.path, bool(f.old), bool(f.new)) for f in case.files] == [
        ("stats.py", False, True),
        ("old.py", True, False),
    ]
    assert case.load_project().paths == ["old.py", "same.py"]


def test_one_case_can_be_named_by_itself(folder):
    [among_others] = read(folder, "version: 1\nkind: control\n")
    [alone] = read_cases(folder.root / "empty-list")
    assert (alone.kind, alone.key) == ("control", among_others.key)


def test_a_file_saved_on_windows(folder):
    assert read(folder, "\ufeff" + BUG.replace("\n", "\r\n"))[0].faults == (Fault("stats.py", 3, 3),)


@pytest.mark.parametrize(
    ("description", "message"),
    [
        ("", "case.yaml:1: .* needs the key 'version'"),
        ("version: 2\nshape: new\n", "case.yaml:1: .*newer format"),
        ("version: 1\nkind: bug\n", "case.yaml:2: A bug needs"),
        (BUG.replace("bug", "control"), "a control can have none"),
        (BUG.replace("faults", "fault"), "case.yaml:3: .*Did you mean 'faults'"),
        (BUG.replace("stats", "stat"), "case.yaml:4: .*Did you mean 'stats.py'"),
        (BUG.replace("3", "4"), "case.yaml:5: .*past the end"),
        (BUG.replace("3", "0"), "case.yaml:5: 'line' cannot be 0"),
        (BUG + "    end_line: 2\n", "case.yaml:6: .*cannot come before"),
        (BUG + "deleted: ../outside\n", "case.yaml:6: .*must be in before/"),
        ("version: [\n", "Not valid YAML"),
    ],
)
def test_a_bad_case_is_named_with_its_line(folder, description, message):
    with pytest.raises(UsageError, match=message):
        read(folder, description)


def test_a_case_that_changes_nothing(folder):
    with pytest.raises(UsageError, match="changes nothing"):
        read(folder, **{"before/stats.py": AVERAGE})


def test_no_case_is_silently_left_out(folder):
    folder.write({"forgotten/after/a.py": "x = 1\n"})
    with pytest.raises(UsageError, match=r"forgotten/case\.yaml: No such file"):
        read(folder)


def test_a_folder_with_no_case(folder):
    with pytest.raises(UsageError, match="holds no case"):
        read_cases(folder.root)
