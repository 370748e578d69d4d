"""A state machine over the fix loop, checked against a small model of what must stay open.

Its reviewer is right but forgetful: it reports each bug once, and after that only answers what it is asked about. So a
finding that the ledger loses is gone for good, and shows as a false pass.
"""

import errno
import json
import os
import re
import shutil
import tempfile
from collections import Counter
from contextlib import ExitStack, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from unittest.mock import patch

from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule

from deepreview import api
from deepreview.dismiss import dismiss
from deepreview.reviewers.protocol import Reply, ReviewerError
from support.sandbox import Sandbox, rule_yaml

FILES = ["shop/cart.py", "shop/mail.py", "shop/stock.py"]
GUARDS = "guards.py"
FAULTY = re.compile(r"return \w+ / len\(items\)  # case_(\d+)")
one_of_them = st.integers(0, 5)
# Over all machines of a process.
counts = Counter()


def live_bugs(texts):
    """By number, the path and the line of each fault that no guard makes safe."""
    guarded = re.findall(r"guards case_(\d+)\b", texts.get(GUARDS, ""))
    found = {match[1]: (path, match[0]) for path, text in texts.items() for match in FAULTY.finditer(text)}
    return {number: place for number, place in found.items() if number not in guarded}


@dataclass
class Bug:
    """What the model knows of one reported bug."""

    work: int
    quotes: set = field(default_factory=set)
    # Each path and line at which a review found it open. Once resolved, it must come back at any of them.
    places: set = field(default_factory=set)
    ids: set = field(default_factory=set)
    was_resolved: bool = False
    dismissed_at: set = field(default_factory=set)


class ForgetfulReviewer:
    identity = former_identity = "forgetful"

    def __init__(self, machine):
        self.machine, self.is_down = machine, False
        self.reported, self.resolved, self.asked_about = {}, set(), set()

    def destination(self):
        return "nowhere"

    def window(self):
        return None

    def ask(self, request):
        if self.is_down:
            raise ReviewerError("failed", "It is down.")
        sources = request.tree.blobs([path for path in request.tree.paths if path.endswith(".py")])
        live = live_bugs({path: blob.text for path, blob in sources.items()})
        listed = {
            number: id for id, number in re.findall(r"id: (\w+)\n(?:.*\n){1,3}title: case_(\d+) ", request.prompt)
        }
        self.asked_about.update(listed)
        findings = []
        for number, (path, line) in live.items():
            bug = self.machine.bugs.get(number)
            needs_quote = bug and number in listed and line not in bug.quotes
            is_news = bug is None or needs_quote or (bug.was_resolved and (path, line) not in bug.places)
            if is_news and (number in listed or line in request.prompt):
                self.reported[number] = line
                findings.append({"severity": "critical", "path": path, "quote": line, "title": f"case_{number} fails"})
        self.resolved.update(listed.keys() - live.keys())
        resolved = [{"id": id, "why": "It is mended."} for number, id in listed.items() if number not in live]
        return Reply(json.dumps({"findings": findings, "resolved": resolved}))


class FixLoop(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.cleanup = ExitStack()
        scratch = Path(tempfile.mkdtemp()).resolve()
        self.cleanup.callback(shutil.rmtree, scratch)
        self.repo = Sandbox(scratch)
        self.cleanup.enter_context(patch.dict(os.environ, self.repo.env, clear=True))
        self.reviewer = None
        self.cleanup.enter_context(patch("deepreview.panel.choose.make_reviewer", lambda *_, **__: self.reviewer))
        self.bugs, self.serial = {}, 0
        # Two unrelated pieces of work: each one's branch, and the fixes in it that can be undone.
        self.work, self.branches, self.fixes = 0, ["first", "second"], [[], []]

    def teardown(self):
        self.cleanup.close()

    @initialize(only=st.sampled_from(["general", "safe"]))
    def start(self, only):
        self.only = only
        self.repo.git("init", "--quiet", "--initial-branch", "main")
        files = {path: "".join(self.new_line() for _ in range(8)) for path in [*FILES, GUARDS]}
        self.repo.commit({**files, ".deepreview": rule_yaml("safe", "shop/*.py")})
        self.repo.git("branch", "second")
        self.repo.git("checkout", "--quiet", "-b", "first")
        for path in FILES:
            self.append(path, self.new_line())
        self.add_bug(0)
        self.review("branch", None)

    def new_line(self):
        self.serial += 1
        return f"setting_{self.serial} = {self.serial * 7919}\n"

    def texts(self):
        paths = [*self.repo.root.glob("shop/*.py"), self.repo.root / GUARDS]
        return {str(path.relative_to(self.repo.root)): path.read_text() for path in sorted(paths)}

    def a_file(self, pick):
        paths = [path for path in self.texts() if path != GUARDS]
        return paths[pick % len(paths)]

    def reported_bugs(self):
        live = live_bugs(self.texts())
        return [(number, *live[number]) for number in sorted(live) if number in self.bugs]

    def a_bug(self, pick):
        bugs = self.reported_bugs()
        return bugs[pick % len(bugs)]

    def append(self, path, text):
        self.repo.write({path: self.repo.read(path) + text})

    def substitute(self, old, new):
        self.repo.write({path: text.replace(old, new) for path, text in self.texts().items() if old in text})

    @rule(pick=one_of_them)
    def add_bug(self, pick):
        self.serial += 1
        n = self.serial
        self.append(self.a_file(pick), f"def rate_{n}(items):\n    return total_{n} / len(items)  # case_{n}\n")

    @rule(pick=one_of_them)
    def edit_elsewhere(self, pick):
        self.append(self.a_file(pick), self.new_line())

    @precondition(reported_bugs)
    @rule(pick=one_of_them)
    def reword_the_faulty_line(self, pick):
        number, _, line = self.a_bug(pick)
        self.serial += 1
        self.substitute(line, f"return sum_{self.serial} / len(items)  # case_{number}")

    @precondition(reported_bugs)
    @rule(pick=one_of_them, in_place=st.booleans())
    def fix(self, pick, in_place):
        number, _, line = self.a_bug(pick)
        if in_place:
            self.substitute(line, fixed := f"return {number} if items else 0")
            self.fixes[self.work].append((fixed, line))
        else:
            self.append(GUARDS, guard := f"check({number})  # guards case_{number}\n")
            self.fixes[self.work].append((guard, ""))
        self.review("branch", None)

    @precondition(lambda self: self.fixes[self.work])
    @rule()
    def undo_a_fix(self):
        self.substitute(*self.fixes[self.work].pop())

    @precondition(reported_bugs)
    @rule(pick=one_of_them, to=one_of_them)
    def move_to_another_file(self, pick, to):
        number, _, line = self.a_bug(pick)
        self.substitute(function := f"def rate_{number}(items):\n    {line}\n", "")
        self.append(self.a_file(to), function)

    @rule(pick=one_of_them)
    def rename_a_file(self, pick):
        path = self.repo.root / self.a_file(pick)
        path.rename(path.with_stem(f"{path.stem}x"))

    @rule(how=st.sampled_from(["stage", "commit", "amend"]))
    def record(self, how):
        self.repo.git("add", "--all")
        has_commit = self.repo.git("rev-list", "main..HEAD")
        if how != "stage":
            amend = ["--amend"] if how == "amend" and has_commit else []
            self.repo.git("commit", "--quiet", "--allow-empty", "--message", f"Work {self.serial}", *amend)

    @rule()
    def rebase(self):
        self.record("commit")
        self.repo.git("checkout", "--quiet", "main")
        self.repo.commit({f"theirs_{self.serial}.txt": self.new_line()})
        self.repo.git("rebase", "--quiet", "main", self.branches[self.work])

    @rule()
    def rename_the_branch(self):
        self.branches[self.work] += "-2"
        self.repo.git("branch", "--move", self.branches[self.work])

    @rule()
    def switch_to_the_other_work(self):
        self.record("commit")
        self.work = 1 - self.work
        self.repo.git("checkout", "--quiet", self.branches[self.work])

    @precondition(reported_bugs)
    @rule(pick=one_of_them)
    def dismiss_one(self, pick):
        number, path, line = self.a_bug(pick)
        for finding in self.review("branch", None).findings:
            if finding.title == f"case_{number} fails":
                dismiss(api.Options(folder=self.repo.root), [finding.id], "It is meant.")
                self.bugs[number].dismissed_at.add((path, line))

    @rule(trouble=st.sampled_from([None, None, "reviewer", "disk"]))
    def review_the_branch(self, trouble):
        self.review("branch", trouble)

    @rule(scope=st.sampled_from(["pending", "staged"]), trouble=st.sampled_from([None, None, "reviewer", "disk"]))
    def review_a_narrower_scope(self, scope, trouble):
        self.review(scope, trouble)
        self.review("branch", None)

    def review(self, scope, trouble):
        result = self.run(scope, trouble)
        shown = {finding.title.split()[0].removeprefix("case_"): finding for finding in result.findings}
        spoken_of = self.bugs.keys() & {*shown, *self.reviewer.asked_about}
        assert all(self.bugs[number].work == self.work for number in spoken_of), "Other work's."
        unanswered = [task for task in result.tasks if not task.cached] if self.reviewer.is_down else []
        assert not unanswered or result.exit_code, "A task that nobody finished did not fail the run."
        if scope == "branch":
            self.check_nothing_is_lost(shown)
        if scope == "branch" and trouble is None:
            self.check_what_is_open(shown, result)
            assert self.run(scope, None).usage.calls == 0, "An answer was paid for twice."
        return result

    def run(self, scope, trouble):
        self.reviewer = reviewer = ForgetfulReviewer(self)
        reviewer.is_down = trouble == "reviewer"
        full_disk = patch("os.replace", side_effect=OSError(errno.ENOSPC, "No space left on device"))
        options = api.Options(folder=self.repo.root, scope=scope, rules=(self.only,), reviewers=("forgetful",), jobs=1)
        with full_disk if trouble == "disk" else nullcontext():
            result = api.review(options)
        counts["reviews"] += 1
        # What could not be saved must be asked again, so the reviewer does not count it as said.
        if trouble != "disk":
            for number, line in reviewer.reported.items():
                self.bugs.setdefault(number, Bug(self.work)).quotes.add(line)
            for number in reviewer.resolved:
                self.bugs[number].was_resolved = True
        return result

    def check_nothing_is_lost(self, shown):
        for number, path, line in self.reported_bugs():
            bug = self.bugs[number]
            if (path, line) in bug.places or not bug.was_resolved:
                assert number in shown, f"A false pass: case_{number} is lost."
                was_dismissed = any(line == dismissed for _, dismissed in bug.dismissed_at)
                assert shown[number].blocking or was_dismissed, f"A false pass: case_{number} does not block."

    def check_what_is_open(self, shown, result):
        live = live_bugs(self.texts())
        assert live.keys() <= self.bugs.keys(), "A false pass: a new bug was shown to nobody."
        assert len(shown) == len(result.findings), "One bug is two findings."
        for number, finding in shown.items():
            bug = self.bugs[number]
            assert number in live or finding.dismissed, f"A false block: case_{number} is mended."
            assert finding.dismissed or live[number] not in bug.dismissed_at, "A dismissal did not hold."
            bug.ids.add(finding.id)
            if number in live and live[number][1] in bug.quotes:
                bug.places.add(live[number])
            assert len(bug.ids) == 1 or bug.was_resolved, f"The id of case_{number} changed."
        assert (result.verdict == "REQUEST_CHANGES") == any(finding.blocking for finding in result.findings)
