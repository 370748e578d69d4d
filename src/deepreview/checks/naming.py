"""`entropy:naming`: names that break the convention that rules.yaml declares, or that prevails in their language."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from deepreview.checks.outcome import CheckOutcome
from deepreview.checks.project import Project
from deepreview.checks.written import by_language, written_files
from deepreview.code.lexicon import lexicon_of
from deepreview.model.results import Finding
from deepreview.policy.architecture import Convention
from deepreview.problems import Skipped

RULE = "entropy:naming"

# Only a name of two real words shows a convention. One word, UPPER_CASE and `visit_Name` fit any.
_CONVENTIONS: dict[Convention, re.Pattern[str]] = {
    "snake_case": re.compile(r"[a-z][a-z0-9]+(?:_[a-z0-9]+)+"),
    "camelCase": re.compile(r"[a-z][a-z0-9]+(?=[A-Z][A-Za-z])[A-Za-z0-9]+"),
    "PascalCase": re.compile(r"[A-Z][a-z0-9]+(?=[A-Z][A-Za-z])[A-Za-z0-9]+"),
    "kebab-case": re.compile(r"[a-z][a-z0-9]*(?:-[a-z0-9]+)+"),
}
_TYPE = r"(?:class|struct|enum|interface|trait) +(?P<type>\w+)"
_FUNCTION = r"(?:def|function\*?|fn|fun|func(?: \([^()\n]*\))?) +(?P<function>\w+)"
_VARIABLE = r"(?:const|let(?: mut)?|var|val) +(?P<variable>\w+)"
_METHOD = r"(?:(?:public|private|protected|static|async) +)+(?:[\w<>\[\],.?]++ +)?(?P<method>\w+)\("
_DECLARATIONS = {
    "Python": r"(?:async )?def +(?P<function>\w+)|class +(?P<type>\w+)|(?P<variable>\w+)(?:: [^=\n]+)? = ",
    "Go": rf"{_FUNCTION}|type +(?P<type>\w+)|{_VARIABLE}|(?P<local>\w+) := ",
    "JavaScript": rf"(?:(?:export|default|async|abstract) +)*(?:{_FUNCTION}|{_TYPE}|{_VARIABLE})|{_METHOD}"
    r"|(?P<member>\w+)\([^()\n]*\)(?:: [^{\n]+)? \{",
}
_OTHER_DECLARATIONS = rf"(?:[a-z()]+ +){{0,3}}?(?:{_FUNCTION}|{_TYPE}|{_VARIABLE})|{_METHOD}"
_KINDS = {"method": "function", "member": "function", "local": "variable"}
# Names that a standard library dictates, and those of tests, which often spell out a sentence.
_GIVEN = re.compile(r"(?:setUp|tearDown|asyncSetUp|asyncTearDown|assert[A-Z]|[Tt]est|maxDiff$|longMessage$)")
_CAPITALISING = ("JavaScript", "Go", "Java", "Kotlin", "Groovy", "C or C++")
_MIN_NAMES, _MIN_SHARE = 5, 0.8


class _Name(NamedTuple):
    path: str
    line: int | None
    kind: str
    text: str
    convention: Convention


def check_naming(project: Project, declared: Convention | None) -> CheckOutcome:
    skipped: list[Skipped] = []
    groups: dict[tuple[str, str], list[_Name]] = {}
    for language, paths in by_language(project, project.now.paths).items():
        for path, text in written_files(project, paths, skipped):
            for name in _names(path, text, language, declared):
                groups.setdefault((language, name.kind), []).append(name)
    prevailing = {group: _prevailing(names) for group, names in groups.items()}
    findings = []
    for (language, kind), names in groups.items():
        usual = prevailing[language, kind]
        # A project of several languages declares the convention of its main one. The others keep their own.
        meant_for_another = usual and len(names) >= 4 * _MIN_NAMES and declared in _others(prevailing, language, kind)
        if declared and _applies(declared, kind) and not meant_for_another:
            wanted, reason = declared, f"rules.yaml asks for {declared}."
        elif usual and kind != "file":
            share = sum(name.convention == usual for name in names)
            wanted, reason = usual, f"{share:,} of the {len(names):,} {kind} names in {language} are {usual}."
        else:
            continue
        odd = (name for name in names if name.convention != wanted and _is_reported(project, name))
        findings += [_finding(project, name, wanted, reason, wanted == declared) for name in odd]
    subjects = set(project.subjects)
    findings.sort(key=lambda finding: (finding.path, finding.line or 0))
    return CheckOutcome(tuple(findings), skipped=tuple(file for file in skipped if file.path in subjects))


def _applies(declared: Convention, kind: str) -> bool:
    """Only files can be named in kebab-case, and types are PascalCase under every convention."""
    return kind in {"kebab-case": ("file",), "PascalCase": ("function", "type")}.get(declared, ("function", "variable"))


def _others(prevailing: dict[tuple[str, str], Convention | None], language: str, kind: str) -> list[Convention | None]:
    return [usual for (other, other_kind), usual in prevailing.items() if other != language and other_kind == kind]


def _prevailing(names: list[_Name]) -> Convention | None:
    [(convention, number)] = Counter(name.convention for name in names).most_common(1)
    return convention if len(names) >= _MIN_NAMES and number >= _MIN_SHARE * len(names) else None


@cache
def _scanner(language: str) -> re.Pattern[str]:
    comment, string, _ = lexicon_of(language)
    declaration = _DECLARATIONS.get(language, _OTHER_DECLARATIONS)
    # Each match runs on to a line that declares something, so that Python sees only those.
    unnamed = re.sub(r"\?P<\w+>", "?:", declaration)
    other = rf"[\w \t.,)\[\]=:+*]++|\n[ \t]*+(?!{unnamed})|{comment}|{string}|."
    return re.compile(rf"(?:{other})*+(?:\n[ \t]*+(?:{declaration}))?")


def _names(path: str, text: str, language: str, declared: Convention | None) -> Iterator[_Name]:
    stem = posixpath.basename(path).partition(".")[0]
    if convention := _convention(stem):
        yield _Name(path, None, "file", stem, convention)
    text, seen = "\n" + text, set()
    line = counted = 0
    for found in _scanner(language).finditer(text):
        if not (group := found.lastgroup) or (name := found[group]) in seen:
            continue
        seen.add(name)
        kind, convention = _KINDS.get(group, group), _convention(name)
        # Components, constructors, exported Go names and aliases of types are capitalised on purpose.
        on_purpose = kind == "variable" or (kind == "function" and language in _CAPITALISING)
        if convention == "PascalCase" and on_purpose and declared != "PascalCase":
            continue
        if convention and not _GIVEN.match(name):
            line, counted = line + text.count("\n", counted, found.end()), found.end()
            yield _Name(path, line, kind, name, convention)


@cache
def _convention(name: str) -> Convention | None:
    if name.startswith("__") and name.endswith("__"):
        return None
    return next((convention for convention, form in _CONVENTIONS.items() if form.fullmatch(name.strip("_"))), None)


def _is_reported(project: Project, name: _Name) -> bool:
    if project.whole:
        return True
    if not (file := project.edited(name.path)) or not project.only_new:
        return file is not None
    if name.line is None:
        return not file.old or posixpath.basename(project.old_path(name.path)) != posixpath.basename(name.path)
    known = re.compile(rb"\b%s\b" % name.text.encode())
    return not any(known.search(blob.data) for blob in project.old_files.values())


def _finding(project: Project, name: _Name, wanted: Convention, reason: str, declared: bool) -> Finding:
    return Finding(
        rule=RULE,
        path=name.path,
        line=name.line,
        severity="warning" if declared else "note",
        title=f"The {name.kind} name '{name.text}' is not {wanted}",
        detail=f"It is {name.convention}, and {reason}",
        fix=f"Rename it to '{_respelled(name.text, wanted)}'.",
        quote=project.quote(name.path, name.line) if name.line else None,
        criterion="entropy",
        category="naming-convention",
    )


def _respelled(name: str, convention: Convention) -> str:
    words = [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])[0-9]*|[A-Z]?[a-z0-9]+", name)]
    capitalised = [word.capitalize() for word in words]
    spellings = {
        "snake_case": "_".join(words),
        "kebab-case": "-".join(words),
        "camelCase": "".join(words[:1] + capitalised[1:]),
        "PascalCase": "".join(capitalised),
    }
    return "_" * (len(name) - len(name.lstrip("_"))) + spellings[convention]
