"""How close a run comes to perfect parallelism: 200 tasks, a reviewer that sleeps one second, and --jobs 16."""

import json
import math
import subprocess
import sys
import time
from pathlib import Path

from scratch import empty_repository

DEEPREVIEW = Path(sys.executable).parent / "deepreview"
TASKS, JOBS = 200, 16
RULES = "each: {description: Each, match: {include: '*.py'}, review: {strategy: individual, instructions: Look.}}\n"
REVIEWER = """command:sh -c 'cat > /dev/null; sleep 1; echo {\\"findings\\": []}'"""


def main() -> None:
    with empty_repository() as (root, env):
        (root / ".deepreview").write_text(RULES)
        for number in range(TASKS):
            (root / f"file{number}.py").write_text(f"value = {number}\n")
        command = [
            DEEPREVIEW,
            "review",
            "--rule",
            "each",
            "--jobs",
            str(JOBS),
            "--reviewer",
            REVIEWER,
            "--format",
            "json",
        ]
        start = time.perf_counter()
        result = json.loads(subprocess.run(command, cwd=root, env=env, capture_output=True, check=True).stdout)
        seconds = time.perf_counter() - start
    ideal = math.ceil(TASKS / JOBS)
    print(f"{result['verdict']} after {result['usage']['calls']} calls in {seconds:.2f} s")
    print(f"{seconds / ideal:.3f} times the ideal {ideal} s")


if __name__ == "__main__":
    main()
