"""What the sandbox adds to one run of a script, by the size of the project.

Run: python benchmarks/sandbox.py   (with bwrap 0.11 or later on PATH)
"""

import statistics
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

from msgspec.structs import replace
from scratch import empty_repository

from deepreview.change.collect import Project
from deepreview.model.options import Options
from deepreview.policy.config import ConfigFile
from deepreview.proof.sandboxes import find_sandbox
from deepreview.proof.script import Script
from deepreview.proof.trial import Runner
from deepreview.proof.versions import Versions

# Files of the project's own, and files in node_modules.
SIZES = ((100, 0), (5_000, 25_000), (50_000, 100_000))
ROUNDS = 21
ROUNDS_WITH_A_COPY = 3
SCRIPT = Script("proof.sh", "cat src/0/0.js\n", ("sh", "proof.sh"), "never printed")


def fill(root: Path, env: dict[str, str], own: int, installed: int) -> None:
    for top, files in (("src", own), ("node_modules", installed)):
        for number in range(files):
            folder = root / top / str(number // 50)
            folder.mkdir(parents=True, exist_ok=True)
            (folder / f"{number}.js").write_text(f"exports.value = {number}\n")
    (root / ".gitignore").write_text("node_modules/\n")
    settings = ["-c", "user.name=Bench", "-c", "user.email=bench@example.invalid", "-c", "maintenance.auto=false"]
    for arguments in (["add", "."], ["commit", "-qm", "Start"]):
        subprocess.run(["git", *settings, *arguments], cwd=root, env=env, check=True)
    for number in range(10):
        (root / f"src/0/{number}.js").write_text("exports.value = null\n")


def seconds(work: Callable[[], object], rounds: int) -> float:
    times = []
    for _ in range(rounds):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return statistics.median(times)


def run_script(runner: Runner) -> None:
    observed = runner.observe(SCRIPT, "change")
    assert observed.output == "exports.value = null\n", observed


def measure(root: Path) -> list[float]:
    change = Project(Options(folder=root, scope="pending")).collect(None)
    sandbox = find_sandbox(root, ConfigFile())
    assert sandbox.can_write_dependencies, f"There is no overlay here: {sandbox.name}"
    versions = Versions(change)
    bare = seconds(lambda: subprocess.run(["sh", "-c", SCRIPT.content], cwd=root, capture_output=True), ROUNDS)
    return [
        seconds(lambda: run_script(Runner(sandbox, versions)), ROUNDS) - bare,
        seconds(lambda: run_script(Runner(replace(sandbox, overlay=False), versions)), ROUNDS_WITH_A_COPY) - bare,
        seconds(lambda: Versions(change), ROUNDS_WITH_A_COPY),
    ]


def main() -> None:
    print(f"{'own files':>10}{'installed':>11}{'overlay':>11}{'copy':>11}{'survey, once':>14}")
    for own, installed in SIZES:
        with empty_repository() as (root, env):
            fill(root, env, own, installed)
            overlay, copy, survey = measure(root)
        print(f"{own:>10,}{installed:>11,}{overlay:>9.3f} s{copy:>9.3f} s{survey:>12.3f} s")


if __name__ == "__main__":
    main()
