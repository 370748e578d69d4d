"""Finds the files that may use or define some names, with `git grep` on the revision under review."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import NamedTuple

from deepreview.code.grammars import endings_of
from deepreview.system.process import Finished, run_process
from deepreview.system.tree import Tree

_TIMEOUT_SECONDS = 30
_OUTPUT_CAP = 3_000_000
_MAX_SEARCHES = 3
# A name in more files says nothing about which of them is meant, and ranking them all is slow.
_MAX_FILES_FOR_A_NAME = 1_000
# Of the matches that filled the cap, the share that makes a name too common to search for.
_FLOODING_SHARE = 0.03
# The user's settings must not change the form of the output.
_GREP = ("git", "grep", "-o", "-z", "-a", "-H", "--full-name", "--no-line-number", "--no-column", "--no-color")

# How a line that defines NAME starts, in what POSIX, PCRE and Python read alike. The syntax tree has the last word.
_END = "([^A-Za-z0-9_]|$)"
_TYPED = r"[A-Za-z0-9_]+(>|\[])*[*&]* +[*&]*NAME *\("
# After these, a call looks like a definition with a return type.
_NO_TYPES = ("return ", "new ", "else ", "throw ")
_DEFINING = {
    "python": f"(def|class) +NAME{_END}",
    "go": rf"^(func|type) (\([^)]*\) )?NAME{_END}",
    "rust": f"(fn|struct|macro_rules!) +NAME{_END}",
    "java": f"{_TYPED}|(class|record) +NAME{_END}",
    "c": rf"{_TYPED}|^[*&]*NAME *\(|::NAME *\(.*[^;]$|(define|class|struct) +NAME{_END}",
    "javascript": rf"(function[* ]|class |^(export )?(const|let|var) |exports\.|prototype\.) *NAME{_END}"
    "|^[ \t]+((static|async|public|private|protected|override) )*#?NAME *([(<](.*[{(]|)$|[=:] *(async |function|\\())",
}


class Found(NamedTuple):
    """The files for each name. `too_common` are the names that occur so often that the search gave up on them."""

    files: dict[str, set[str]]
    too_common: set[str]


class Search:
    """`on_disk` says that the work tree holds the revision, which is the fastest place to search it.

    `untracked` are the files that git may not know, and that are read one by one.
    """

    def __init__(self, tree: Tree, untracked: Sequence[str], *, on_disk: bool) -> None:
        self._tree, self._on_disk = tree, on_disk
        blobs = tree.blobs(untracked).items()
        self._untracked = {path: blob.text for path, blob in blobs if blob.kind == "text"}
        # git is not always built with PCRE, which is many times faster.
        self._syntax = "-P"

    def mentioning(self, family: str, names: Collection[str]) -> Found:
        return self._find(family, names, "NAME")

    def defining(self, family: str, names: Collection[str]) -> Found:
        return self._find(family, names, _DEFINING[family])

    def _find(self, family: str, names: Collection[str], form: str) -> Found:
        sought, too_common = set(names), set[str]()
        matches: list[tuple[str, str]] = []
        for _ in range(_MAX_SEARCHES if sought and self._tree.repository else 0):
            # Longest first, since PCRE takes the first choice that matches.
            choices = "|".join(sorted(sought, key=lambda name: (-len(name), name))).replace("$", "[$]")
            matches, flooded = self._grep(family, form.replace("NAME", f"({choices})"), whole_words=form == "NAME")
            flooding = _flooding(matches, sought) if flooded else set()
            too_common |= flooding
            sought -= flooding
            if not flooding or not sought:
                break
        files = defaultdict(set)
        names_in = {text: _names_in(text, sought) for text in {text for _, text in matches}}
        for path, text in matches:
            for name in names_in[text]:
                files[name].add(path)
        for path, text in self._untracked.items() if sought else ():
            for name in _names_in(_matching_text(text, form), sought):
                files[name].add(path)
        too_common.update(name for name, paths in files.items() if len(paths) > _MAX_FILES_FOR_A_NAME)
        return Found({name: paths for name, paths in files.items() if name not in too_common}, too_common)

    def _grep(self, family: str, pattern: str, *, whole_words: bool) -> tuple[list[tuple[str, str]], bool]:
        """Each match as (path, text), and whether there were more. With no answer from git there are none."""
        commit = None if self._on_disk else self._tree.commit
        where = [] if self._on_disk else [commit or "--cached"]
        arguments = [*["-w"] * whole_words, "-e", pattern, *where, "--", *(f"*.{end}" for end in endings_of(family))]
        with suppress(OSError):
            syntax = self._syntax
            done = self._run([syntax, *arguments])
            if done.status == 128 and syntax == "-P":
                self._syntax = "-E"
                done = self._run(["-E", *arguments])
            prefix = f"{commit}:" if commit else ""
            return re.findall(rf"{prefix}([^\0]*)\0(.*)\n", done.stdout), done.ending == "flooded"
        return [], False

    def _run(self, arguments: Sequence[str]) -> Finished:
        env = {name: value for name, value in os.environ.items() if not name.endswith("_PATHSPECS")}
        env |= {"LC_ALL": "C", "GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0", "GIT_NO_LAZY_FETCH": "1"}
        command = [*_GREP, "--no-recurse-submodules", *arguments]
        return run_process(command, cwd=self._tree.root, timeout=_TIMEOUT_SECONDS, env=env, output_cap=_OUTPUT_CAP)


def _matching_text(text: str, form: str) -> str:
    """The stretches of a file that have the form, whatever the name in them."""
    if form == "NAME":
        return f" {text}"
    matches = re.finditer(form.replace("NAME", r"[\w$]+"), text, re.MULTILINE)
    return "".join(f" {match[0]}" for match in matches if not match[0].startswith(_NO_TYPES))


def _flooding(matches: Sequence[tuple[str, str]], sought: set[str]) -> set[str]:
    counts: Counter[str] = Counter()
    for text, times in Counter(text for _, text in matches).items():
        counts.update(dict.fromkeys(_names_in(text, sought), times))
    return {name for name, times in counts.items() if times > len(matches) * _FLOODING_SHARE}


def _names_in(text: str, sought: set[str]) -> set[str]:
    if text in sought:
        return {text}
    if text.startswith(_NO_TYPES):
        return set()
    return sought.intersection(re.findall(r"[\w$]+", text))
