"""The planner beside DeepWork's, in turns on one repository: planning.py REPOSITORY DEEPWORK [ROUNDS]

DEEPWORK is the `deepwork` command of PyPI's deepwork 0.14.0. If REPOSITORY does not exist and is named small, large or
huge, a synthetic monorepo of that size is built there first. Prompts and passes in it are deleted before each run.
"""

import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

DEEPREVIEW = Path(sys.executable).parent / "deepreview"
# Services, files in each, and changed files in all.
SIZES = {"small": (1, 300, 10), "large": (50, 400, 200), "huge": (50, 400, 2000)}


class Run(NamedTuple):
    seconds: float
    peak_megabytes: float
    output: bytes


def build(root: Path, services: int, files_each: int, changed: int, env: dict[str, str]) -> None:
    def rules(*specs: tuple[str, str]) -> str:
        definitions = {
            f"rule_{number}": {
                "description": "A rule",
                "match": {"include": [glob]},
                "review": {"strategy": strategy, "instructions": "Report real defects.\n" * 8},
            }
            for number, (glob, strategy) in enumerate(specs)
        }
        return json.dumps(definitions, indent=2)

    body = "".join(f"def step_{n}(order):\n    order.total += {n}\n    return order\n\n" for n in range(25))
    sources = [
        root / f"services/s{service}/app/part{n // 20}/module{n}.{('py', 'py', 'ts', 'sql')[n % 4]}"
        for service in range(services)
        for n in range(files_each)
    ]
    for file in sources:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"# {file.relative_to(root)}\n{body}")
    (root / ".deepreview").write_text(rules(("**/*.py", "individual"), ("**/*.sql", "matches_together")))
    for service in (root / "services").iterdir():
        own = (("app/**/*.py", "individual"), ("app/**/*.ts", "matches_together"), ("**/*.sql", "all_changed_files"))
        (service / ".deepreview").write_text(rules(*own))
    identity = ("-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.invalid")
    for step in ("init -q -b main", "add --all", "commit -q -m Base", "checkout -q -b topic"):
        subprocess.run(["git", *identity, *step.split()], cwd=root, env=env, check=True)
    for n in range(changed):
        file = sources[n * 7919 % len(sources)]
        file.write_text(file.read_text().replace("+= 12", "-= 12"))


def measure(command: list[str], root: Path, env: dict[str, str]) -> Run:
    for generated in (".deepwork/tmp", ".git/deepreview/passes"):
        shutil.rmtree(root / generated, ignore_errors=True)
    start = time.perf_counter()
    with subprocess.Popen(command, cwd=root, env=env, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as child:
        assert child.stdout
        output = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"{command[0]} failed")
    return Run(time.perf_counter() - start, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3), output)


def main(root: Path, peer: str, rounds: int) -> None:
    with tempfile.TemporaryDirectory() as home:
        env = {"PATH": os.defpath, "HOME": home}
        if not root.exists():
            build(root, *SIZES[root.name], env)
        commands = ([peer, "review", "--instructions-for", "claude"], [str(DEEPREVIEW), "plan", "--format", "json"])
        # The first round only warms the caches of the file system and of Python.
        _, *pairs = ([measure(command, root, env) for command in commands] for _ in range(rounds + 1))
    theirs, ours = zip(*pairs, strict=True)
    tasks = json.loads(ours[0].output)["tasks"]
    print(f"tasks: deepwork {theirs[0].output.count(b'description:')}, deepreview {len(tasks)}")
    for name, runs in (("deepwork", theirs), ("deepreview", ours)):
        seconds = statistics.median(run.seconds for run in runs)
        print(f"{name}: {seconds:.3f} s, peak {max(run.peak_megabytes for run in runs):.0f} MB")
    print(f"{statistics.median(a.seconds / b.seconds for a, b in pairs):.1f} times faster")


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(
        Path(sys.argv[1]).resolve(), os.path.abspath(shutil.which(sys.argv[2]) or sys.argv[2]), int([*sys.argv, "7"][3])
    )
