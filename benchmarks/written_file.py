"""What the after-write check costs when no schema applies, as a share of `plan` on a small repository.

Run: python benchmarks/written_file.py
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

DEEPREVIEW = Path(sys.executable).parent / "deepreview"
ROUNDS = 40
RULE = "style: {description: Style, match: {include: '**/*.py'}, review: {strategy: individual, instructions: Look.}}"
SCHEMA = "matchers: ['conf/{0}/*.yml']\nrequirements: {{a: It MUST hold.}}\nverification_bash_command: ['true']\n"


def make_repository(root: Path, env: dict[str, str], modules: int, schemas: int) -> Path:
    """A repository with one rule and three edited files."""
    files = {f"src/{n // 100}/m{n}.py": f"value = {n}\n" for n in range(modules)}
    files |= {f".deepwork/schemas/s{n}/deepschema.yml": SCHEMA.format(n) for n in range(schemas)}
    for path, text in {**files, ".deepreview": RULE}.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text)
    settings = ["-c", "user.name=Bench", "-c", "user.email=bench@example.invalid", "-c", "maintenance.auto=false"]
    for arguments in (["init", "-qb", "main"], ["add", "."], ["commit", "-qm", "Start"]):
        subprocess.run(["git", *settings, *arguments], cwd=root, env=env, check=True)
    for n in range(3):
        (root / f"src/0/m{n}.py").write_text("value = None\n")
    return root


def seconds(root: Path, env: dict[str, str], arguments: list[str]) -> float:
    written = json.dumps({"path": "src/0/m0.py"}).encode()
    began = time.perf_counter()
    subprocess.run([DEEPREVIEW, *arguments], cwd=root, env=env, input=written, capture_output=True, check=True)
    return time.perf_counter() - began


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        env = {"HOME": scratch, "PATH": os.defpath}
        small = make_repository(Path(scratch, "small"), env, 50, 0)
        check = ["tool", "check_written_file"]
        cases = {
            "plan, 50 files, no schemas": (small, ["plan", "--format", "json"]),
            "check, 50 files, no schemas": (small, check),
            "check, 50 files, 5 schemas": (make_repository(Path(scratch, "schemas"), env, 50, 5), check),
            "check, 20,000 files, 5 schemas": (make_repository(Path(scratch, "large"), env, 20_000, 5), check),
        }
        # The cases take turns, so that a busy moment slows them all alike.
        rounds = [[seconds(root, env, arguments) for root, arguments in cases.values()] for _ in range(ROUNDS)]
    medians = [statistics.median(column) for column in zip(*rounds, strict=True)]
    for name, median in zip(cases, medians, strict=True):
        print(f"{name:<32}{median * 1000:6.0f} ms{median / medians[0]:7.2f} of plan")


if __name__ == "__main__":
    main()
