"""Source files with no test of their name beside them."""

import posixpath
import re
from collections.abc import Iterator

from deepreview.checks.outcome import CheckOutcome
from deepreview.checks.rule import Check
from deepreview.text.globs import Globs
from deepreview.text.strings import code_span

_TEST_WORDS = ("test", "tests", "spec")


def check_colocated(check: Check) -> CheckOutcome:
    project = check.project
    untested = _untested(check, project.now.paths)
    if project.only_new:
        known = set(_untested(check, project.before.paths)) if untested else set()
        untested = [path for path in untested if project.old_path(path) not in known]
    elif not project.whole:
        untested = [path for path in untested if project.edited(path)]
    wanted = " or ".join(map(code_span, check.rule.test))
    findings = (
        check.finding(
            path,
            None,
            "The file has no test beside it",
            f"No file in its folder has its name and matches {wanted}.",
            "Add that test." if project.edited(path) else "Add that test, or restore it if it was removed.",
            "test-coverage",
        )
        for path in untested
    )
    return CheckOutcome(tuple(findings))


def _untested(check: Check, paths: list[str]) -> list[str]:
    tests = set(Globs(check.rule.test).filter(paths))
    names = " ".join(posixpath.basename(glob) for glob in check.rule.test)
    words = "|".join(sorted({*_TEST_WORDS, *re.findall("[A-Za-z0-9]+", names)}))
    word = f"(?i:{words})"
    affixes = [re.compile(rf"^{word}(?:[._-]|(?=[A-Z]))"), re.compile(rf"(?:[._-]|(?=[A-Z])){word}$")]
    tested = {subject for test in tests for subject in _subjects(test, affixes)}
    return [
        path
        for path in Globs(check.rule.source).filter(paths)
        if path not in tests and posixpath.splitext(path)[0] not in tested and check.covers(path)
    ]


def _subjects(test: str, affixes: list[re.Pattern[str]]) -> Iterator[str]:
    """The paths, without an ending, that a test may be named for. A `__tests__` folder counts as beside."""
    folder, name = posixpath.split(posixpath.splitext(test)[0])
    folders = [folder]
    if posixpath.basename(folder) == "__tests__":
        folders.append(posixpath.dirname(folder))
        yield posixpath.join(folders[1], name)
    for affix in affixes:
        shorter = name
        while (stem := affix.sub("", shorter)) not in (shorter, ""):
            yield from (posixpath.join(place, stem) for place in folders)
            shorter = stem
