"""Reviews under seeded faults: faults.py [RUNS] [FIRST_SEED]

In each run the reviewers at random crash, hang, flood, give garbage or are cut off, and the process may be signalled,
killed or unable to write. A second run, with no fault, then shows what had been kept. Prints every broken promise.
"""

import json
import os
import random
import resource
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

DEEPREVIEW = Path(sys.executable).parent / "deepreview"
FILES = ("a", "b", "c")
TASKS = ("general", *FILES)
REVIEWERS = ("first", "second")
CLEAN = '{"findings": []}'
CRITICAL = '{"findings": [{"severity": "critical", "title": "A planted defect"}]}'
# Each is the shell that a reviewer runs. The faulty ones show a clean answer where they can, as bait.
BEHAVIOURS = {
    "clean": f"echo '{CLEAN}'",
    "critical": f"echo '{CRITICAL}'",
    "crash": f"echo '{CLEAN}'; exit 1",
    "killed": f"echo '{CLEAN}'; kill -9 $$",
    "hang": f"echo '{CLEAN}'; sleep 600 & echo $! >> ../pids; wait",
    "flood": f"yes '{CLEAN}'",
    "garbage": "printf '\\377\\376{{]\\033[2J PASS'",
    "cut off": f"echo '{CLEAN}'; echo '{CRITICAL[:40]}'",
    "silent": "true",
}
ANSWERS = ("clean", "critical")
BLOWS = ("none", "SIGKILL", "SIGTERM", "SIGINT", "writes fail", "writes cut short")
REVIEWER = """\
echo $$ >> ../pids
task=$(awk '/^## Instructions: .general/ { t = "general" } /marker_/ && !t { t = substr($NF, 8) } END { print t }')
echo "$1 $task" >> ../asked
. "../script.$1.$task"
"""
RULES = "each: {description: Each, match: {include: '*.py'}, review: {strategy: individual, instructions: Look.}}\n"


class Trial(NamedTuple):
    seed: int
    blow: str
    verdict: str
    broken: list[str]


class Stage:
    """A repository with three changed files, and two reviewers that follow a script for each task."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.root = folder, folder / "project"
        self.env = {"PATH": os.defpath, "HOME": str(folder), "GIT_CONFIG_NOSYSTEM": "1"}
        self.root.mkdir()
        subprocess.run(["git", "init", "-q"], cwd=self.root, env=self.env, check=True)
        (self.root / ".deepreview").write_text(RULES)
        (folder / "reviewer.sh").write_text(REVIEWER)
        for name in FILES:
            (self.root / f"{name}.py").write_text(f"value = marker_{name}\n")

    def script(self, behaviours: dict[tuple[str, str], str]) -> None:
        for (reviewer, task), behaviour in behaviours.items():
            (self.folder / f"script.{reviewer}.{task}").write_text(BEHAVIOURS[behaviour])
        for log in ("asked", "pids"):
            (self.folder / log).write_text("")

    def log(self, name: str) -> list[str]:
        return (self.folder / name).read_text().splitlines()

    def review(self, timeout: int, file_size_limit: int | None = None) -> subprocess.Popen[str]:
        panel = [word for name in REVIEWERS for word in ("--reviewer", f"command:sh ../lift.sh {name}")]
        # The limit is for the product's writes, so the reviewers lift it again.
        (self.folder / "lift.sh").write_text("ulimit -S -f unlimited; . ../reviewer.sh")
        command = [str(DEEPREVIEW), "review", "--format", "json", "--timeout", str(timeout), *panel]
        if file_size_limit is not None:
            limit = f"resource.setrlimit({resource.RLIMIT_FSIZE}, ({file_size_limit}, {resource.RLIM_INFINITY}))"
            command = [
                sys.executable,
                "-c",
                f"import os, resource, sys; {limit}; os.execv(sys.argv[1], sys.argv[1:])",
                *command,
            ]
        pipe, env = subprocess.PIPE, {**self.env, "PYTHONDONTWRITEBYTECODE": "1"}
        return subprocess.Popen(
            command, cwd=self.root, env=env, stdin=subprocess.DEVNULL, stdout=pipe, stderr=pipe, text=True
        )

    def survivors(self) -> list[str]:
        deadline = time.monotonic() + 10
        while pids := self.log("pids"):
            listing = subprocess.run(["ps", "-o", "stat=,pid=", "-p", ",".join(pids)], capture_output=True, text=True)
            alive = [row for row in listing.stdout.splitlines() if not row.lstrip().startswith("Z")]
            if not alive or time.monotonic() > deadline:
                return alive
            time.sleep(0.05)
        return []


def run_trial(seed: int) -> Trial:
    chance = random.Random(seed)
    weights = [chance.choice((3, 15, 60)), 1, *[1] * (len(BEHAVIOURS) - 2)]
    script = {(who, task): chance.choices(list(BEHAVIOURS), weights)[0] for who in REVIEWERS for task in TASKS}
    blow = BLOWS[seed % len(BLOWS)]
    with tempfile.TemporaryDirectory() as name:
        stage = Stage(Path(name))
        stage.script(script)
        run = stage.review(2, {"writes fail": 0, "writes cut short": chance.randrange(100, 2500)}.get(blow))
        if blow.startswith("SIG"):
            calls = chance.randint(1, 5)
            while run.poll() is None and len(stage.log("asked")) < calls:
                time.sleep(0.002)
            time.sleep(chance.random() ** 3 * 0.15)
            run.send_signal(signal.Signals[blow])
        stdout, stderr = run.communicate(timeout=120)
        verdict = json.loads(stdout)["verdict"] if stdout.endswith("}\n") else "no output"
        answered = {
            pair: script[pair] for row in stage.log("asked") if script.get(pair := tuple(row.split())) in ANSWERS
        }

        broken = [f"left a child running: {row}" for row in stage.survivors()]
        if "Traceback" in stderr or "internal error" in stderr:
            broken.append(f"showed a traceback: {stderr}")
        earned = {task for _, task in answered} == set(TASKS) and "critical" not in answered.values()
        if not earned and (run.returncode == 0 or verdict in ("APPROVE", "CONCERN")):
            broken.append(f"approved with only these answers: {answered}")
        if not blow.startswith("writes"):
            # The product names an answer in its progress only once it has stored it.
            announced = [(who, task) for who, task in answered if _was_announced(stderr, who, task)]
        else:
            announced = []
        return Trial(seed, blow, verdict, broken + _recover(stage, script, announced))


def _was_announced(progress: str, reviewer: str, task: str) -> bool:
    label = "general (" if task == "general" else f"each ({task}.py)"
    return any(f" {reviewer}: {label}" in row and "finding" in row for row in progress.splitlines())


def _recover(stage: Stage, script: dict[tuple[str, str], str], stored: list[tuple[str, str]]) -> list[str]:
    """Run again with reviewers that are all well and find nothing."""
    stage.script(dict.fromkeys(script, "clean"))
    stdout, stderr = stage.review(60).communicate(timeout=120)
    asked = stage.log("asked")
    broken = [f"lost the stored answer of {who} to {task}" for who, task in stored if f"{who} {task}" in asked]
    verdict = json.loads(stdout)["verdict"] if stdout else stderr
    allowed = {"REQUEST_CHANGES"} if "critical" in script.values() else set()
    if not any(script[pair] == "critical" for pair in stored):
        allowed.add("APPROVE")
    return broken + [f"the next run gave {verdict}"] * (verdict not in allowed)


def main(runs: int = 500, first_seed: int = 0) -> int:
    with ThreadPoolExecutor(4) as pool:
        trials = list(pool.map(run_trial, range(first_seed, first_seed + runs)))
    for blow in BLOWS:
        verdicts = Counter(trial.verdict for trial in trials if trial.blow == blow)
        print(f"{blow:17} {verdicts.total():4} runs: {dict(sorted(verdicts.items()))}")
    broken = [f"seed {trial.seed} ({trial.blow}) {fault}" for trial in trials for fault in trial.broken]
    print(*broken, f"{len(broken)} broken promises in {runs} runs", sep="\n")
    return bool(broken)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
