from deepreview.checks import forbidden

NO_ENV = {"type": "forbidden-pattern", "pattern": r"env\.\w+$", "exclude": "config/**"}


def places(outcome):
    return [finding.place for finding in outcome.findings]


def test_only_a_line_that_the_change_wrote_is_reported(repo, check):
    repo.land({"a.js": "x\r\ny = env.KEY\r\n"})
    repo.write({"a.js": "y = env.KEY\r\nw\r\nx\r\ny = env.KEY\r\n", "config/b.js": "env.KEY\n"})
    assert places(check(NO_ENV)) == ["a.js:1"]
    assert places(check(NO_ENV, whole=True)) == ["a.js:1", "a.js:4"]


def test_a_line_that_moves_is_new_only_if_it_was_allowed_where_it_was(repo, check):
    repo.land({"a.js": "y = env.OLD\n", "config/b.js": "z = env.OTHER\n"})
    repo.write({"a.js": "", "config/b.js": "", "c.js": "  y = env.OLD\nz = env.OTHER\n"})
    assert places(check(NO_ENV)) == ["c.js:2"]


def test_a_secret_file_is_checked_but_never_quoted(repo, check):
    repo.write({".env": "TOKEN=hunter2\n"})
    outcome = check({"type": "forbidden-pattern", "pattern": "TOKEN="})
    assert places(outcome) == [".env:1"] and "hunter2" not in repr(outcome)


def test_the_rule_does_not_match_its_own_file(repo, check):
    rule = {"type": "forbidden-pattern", "pattern": "debugger"}
    check(rule)
    assert check(rule).findings == ()


def test_a_nul_byte_does_not_hide_a_source_file(repo, check):
    repo.write({"a.js": "// \0\nenv.KEY\n", "logo.png": b"\0env.KEY"})
    assert [finding.place for finding in check(NO_ENV).findings] == ["a.js:2"]


def test_a_runaway_pattern_is_an_error_and_is_given_up(repo, check, monkeypatch):
    monkeypatch.setattr(forbidden, "SECONDS_PER_FILE", 0.05)
    repo.write({f"{number}.txt": "a" * 80 + "!\n" for number in range(5)})
    problems = check({"type": "forbidden-pattern", "pattern": "^(a|aa)+$"}).problems
    assert [problem.level for problem in problems] == ["error"] * 5
    assert "took over" in problems[0].message and "given up" in problems[-1].message
