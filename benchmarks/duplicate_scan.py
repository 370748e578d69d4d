"""The duplicate scan beside jscpd, the second run of `check`, and growth with size, on real Python code.

    python benchmarks/duplicate_scan.py clones TREE --jscpd PROGRAM [--show 30]
    python benchmarks/duplicate_scan.py second-run TREE
    python benchmarks/duplicate_scan.py growth TREE

TREE is a folder; its `.py` files are copied to a scratch repository. `growth` sets it against a random tenth of it.
Each time is the median of whole processes, start-up included, run in turn with those that it is compared to.
"""

import argparse
import json
import os
import random
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from planted_clones import KINDS, plant

DEEPREVIEW = Path(sys.executable).parent / "deepreview"
RULES = [
    {"id": "cycles", "type": "dependency", "check": "circular"},
    {"id": "size", "type": "file-metric", "check": "line-count", "max": 1000},
    {"id": "debugger", "type": "forbidden-pattern", "pattern": r"\bbreakpoint\(\)"},
]
NEW_CODE = """

def summarise_{0}(records, threshold):
    import {1}
    totals = {{}}
    for record in records:
        if record.amount > threshold and not record.cancelled:
            totals[record.owner] = totals.get(record.owner, 0) + record.amount
    return sorted(totals.items(), key=lambda pair: -pair[1])
"""


class Cost(NamedTuple):
    wall: float
    cpu: float
    megabytes: float

    def __str__(self):
        return f"{self.wall:.2f} s wall, {self.cpu:.2f} s CPU, {self.megabytes:.0f} MB"

    def against(self, other):
        return "wall {:.3f}, CPU {:.3f}, memory {:.2f}".format(*(a / b for a, b in zip(self, other, strict=True)))


class Repository:
    def __init__(self, root, tree, paths):
        self.root, self.paths = root, paths
        self.output = root.with_suffix(".json")
        self.env = {"HOME": str(root.parent), "PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
        for path in paths:
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(tree / path, root / path)
        lines = sum((root / path).read_bytes().count(b"\n") for path in paths)
        print(f"{len(paths):,} files, {lines:,} lines")

    def commit(self, rules=()):
        (self.root / ".deep-review").mkdir(exist_ok=True)
        fitness = {"rules": [{**rule, "severity": "advisory"} for rule in rules]}
        (self.root / ".deep-review/fitness.json").write_text(json.dumps(fitness))
        settings = ["-c", "user.name=Bench", "-c", "user.email=bench@example.invalid", "-c", "maintenance.auto=false"]
        settings += ["-c", "init.defaultBranch=main"]
        # Git rereads each file that is as young as its index.
        time.sleep(1)
        for arguments in (["init", "-q"], ["add", "."], ["commit", "-qm", "Start"]):
            subprocess.run(["git", *settings, *arguments], cwd=self.root, env=self.env, check=True)

    def run(self, *command):
        with self.output.open("w") as output:
            started = time.perf_counter()
            child = subprocess.Popen(command, cwd=self.root, env=self.env, stdout=output)
            _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
        assert child.returncode == 0, self.output.read_text()[:2000]
        return Cost(time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)

    def deepreview(self, *arguments, cold=True):
        if cold:
            shutil.rmtree(self.root / ".git/deepreview", ignore_errors=True)
        return self.run(DEEPREVIEW, *arguments, "--format", "json")


def race(rounds, **runners):
    results = [{name: run() for name, run in runners.items()} for _ in range(rounds)]
    costs = [Cost(*map(statistics.median, zip(*(result[name] for result in results), strict=True))) for name in runners]
    for name, cost in zip(runners, costs, strict=True):
        print(f"  {name.replace('_', ' ')}: {cost}")
    return costs


def places_of(finding):
    spans = re.findall(r"(?:^Lines |(\S+):)(\d+)-(\d+)", finding["detail"])
    return [(path or finding["path"], range(int(first), int(last) + 1)) for path, first, last in spans]


def print_recall(name, clones, groups):
    """A clone is found when reported blocks cover at least half of its lines of code."""
    reported = {}
    for path, lines in (place for group in groups for place in group):
        reported.setdefault(path, set()).update(lines)
    found = [c.kind for c in clones if len(reported.get(c.path, set()) & c.code_lines) * 2 >= len(c.code_lines)]
    each = len(clones) // len(KINDS)
    print(f"  {name} found:", ", ".join(f"{kind} {found.count(kind) / each:.1%}" for kind in KINDS))


def clones(repository, arguments):
    planted = plant(repository.root, repository.paths, arguments.each, arguments.seed)
    repository.commit()
    report = repository.root.parent / "jscpd"
    jscpd = [arguments.jscpd, ".", "-f", "python", "-k", "50", "-r", "json", "-o", report, "--silent", "--absolute"]
    loose = [*jscpd, "--min-lines", "1", "--skip-comments", "--ignore-literals", "--ignore-identifiers"]
    *theirs, ours = race(
        arguments.rounds,
        jscpd=lambda: repository.run(*jscpd),
        jscpd_ignoring_names_and_literals=lambda: repository.run(*loose),
        entropy=lambda: repository.deepreview("entropy"),
    )
    print("  entropy against jscpd:", ours.against(theirs[0]), "\n  and ignoring:", ours.against(theirs[1]))
    findings = [f for f in json.loads(repository.output.read_text())["findings"] if f["rule"] == "entropy:duplicate"]
    print_recall(f"entropy ({len(findings):,} groups)", planted, map(places_of, findings))
    pairs = [
        [
            (os.path.relpath(side["name"], repository.root), range(side["start"], side["end"] + 1))
            for side in (pair["firstFile"], pair["secondFile"])
        ]
        for pair in json.loads((report / "jscpd-report.json").read_text())["duplicates"]
    ]
    print_recall(f"jscpd, ignoring ({len(pairs):,} pairs)", planted, pairs)
    targets = {clone.path for clone in planted}
    unplanted = [finding for finding in findings if targets.isdisjoint(path for path, _ in places_of(finding))]
    for finding in random.Random(arguments.seed).sample(unplanted, arguments.show):
        path, lines = places_of(finding)[0]
        print(f"\n{path}: {finding['detail']}")
        print(*(repository.root / path).read_text().split("\n")[lines[0] - 1 : lines[-1]], sep="\n")


def second_run(repository, arguments):
    """Each of ten files gains a function with a new import, so that every check has work to do."""
    for label, rules in (("No rules", ()), ("Cycles, size and a pattern", RULES)):
        repository.commit(rules)
        chance = random.Random(arguments.seed + len(rules))
        modules = [path for path in repository.paths if re.fullmatch(r"[\w/]+\.py", path)]
        for number, path in enumerate(chance.sample(modules, 10)):
            with (repository.root / path).open("a") as file:
                file.write(NEW_CODE.format(number, chance.choice(modules).removesuffix(".py").replace("/", ".")))
        print(label)
        whole, _, second = race(
            arguments.rounds,
            check_all=lambda: repository.deepreview("check", "--all"),
            first_check=lambda: repository.deepreview("check"),
            second_check=lambda: repository.deepreview("check", cold=False),
        )
        print("  second check against check --all:", second.against(whole))


def growth(repository, arguments):
    paths = sorted(random.Random(arguments.seed).sample(repository.paths, len(repository.paths) // 10))
    tenth = Repository(repository.root.with_name("tenth"), repository.root, paths)
    for each in (repository, tenth):
        each.commit(RULES)
    for command in (["entropy"], ["check", "--all"]):
        print(*command)
        small, large = race(
            arguments.rounds,
            a_tenth=lambda command=command: tenth.deepreview(*command),
            all_of_it=lambda command=command: repository.deepreview(*command),
        )
        print("  all against a tenth:", large.against(small))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    measures = {"clones": clones, "second-run": second_run, "growth": growth}
    parser.add_argument("measure", choices=measures)
    parser.add_argument("tree", type=Path)
    parser.add_argument("--jscpd", type=lambda path: Path(path).absolute())
    parser.add_argument("--each", type=int, default=200, help="clones of each kind")
    parser.add_argument("--show", type=int, default=0, help="print this many of the unplanted findings")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seed", type=int, default=7)
    arguments = parser.parse_args()
    if arguments.measure == "clones" and not arguments.jscpd:
        parser.error("clones needs --jscpd")
    paths = sorted(str(path.relative_to(arguments.tree)) for path in arguments.tree.rglob("*.py"))
    with tempfile.TemporaryDirectory() as scratch:
        measures[arguments.measure](Repository(Path(scratch).resolve() / "tree", arguments.tree, paths), arguments)


if __name__ == "__main__":
    main()
