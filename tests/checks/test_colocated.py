import pytest

BESIDE = {"type": "structure", "check": "colocated", "source": "src/**/*.ts", "test": "src/**/*.test.ts"}


@pytest.mark.parametrize(
    ("source", "test", "glob", "tested"),
    [
        ("a/cart.ts", "a/cart.test.tsx", "**/*.{test,spec}.*", True),
        ("a/cart.view.ts", "a/cart.view.check.ts", "**/*.check.ts", True),
        ("a/cart.ts", "a/__tests__/cart.ts", "**/__tests__/*", True),
        ("a/tests.py", "a/test_tests.py", "**/test_*.py", True),
        ("a/latest.go", "a/latest_test.go", "**/*_test.go", True),
        ("a/Cart.java", "a/CartTest.java", "**/*Test.java", True),
        ("a/cart.ts", "b/cart.test.ts", "**/*.test.ts", False),
        ("a/cart.ts", "a/cart.view.test.ts", "**/*.test.ts", False),
        ("a/la.ts", "a/latest.test.ts", "**/*.test.ts", False),
    ],
)
def test_a_test_has_the_name_of_its_source(repo, check, source, test, glob, tested):
    repo.write({source: "", test: ""})
    findings = check({**BESIDE, "source": "a/**", "test": glob}).findings
    assert [finding.path for finding in findings] == ([] if tested else [source])


def test_deleting_a_test_is_reported_but_editing_or_moving_an_untested_file_is_not(repo, check):
    repo.land({"src/a.ts": "a\n", "src/a.test.ts": "t\n", "src/b.ts": "b\n", "src/c.ts": "c\n"})
    repo.git("rm", "src/a.test.ts")
    repo.git("mv", "src/c.ts", "src/d.ts")
    repo.write({"src/b.ts": "edited\n"})
    assert [finding.path for finding in check(BESIDE).findings] == ["src/a.ts"]
    assert len(check(BESIDE, whole=True).findings) == 3
