import pytest

AT_MOST_3 = {"type": "file-metric", "check": "line-count", "max": 3}


@pytest.mark.parametrize(
    ("before", "after", "reported"),
    [
        (None, "a\n" * 3, False),
        (None, "a\r\n" * 3 + "a", True),
        ("a\n" * 5, "b\n" * 5, False),
        ("a\n" * 5, "a\n" * 6, True),
    ],
)
def test_a_file_may_not_grow_past_the_limit(repo, check, before, after, reported):
    repo.land({"a.py": before} if before else {})
    repo.write({"a.py": after})
    assert bool(check(AT_MOST_3).findings) == reported


def test_a_rename_brings_nothing_in(repo, check):
    repo.land({"a.py": "a\n" * 5})
    repo.git("mv", "a.py", "b.py")
    assert check(AT_MOST_3).findings == ()
    assert len(check({**AT_MOST_3, "include": "b.*"}).findings) == 1


def test_without_globs_only_the_projects_own_source_counts(repo, check):
    repo.land({".deep-review/rules.yaml": "style: {max_file_lines: 3}\n"})
    repo.write(dict.fromkeys(["a.go", "notes.md", "vendor/b.go"], "a\n" * 5))
    assert [(finding.rule, finding.path) for finding in check().findings] == [("style:max_file_lines", "a.go")]
    assert [finding.path for finding in check({**AT_MOST_3, "include": "vendor/**"}).findings] == ["vendor/b.go"]
