"""Whether a second round's time grows with the number of findings, or with the reviews that came before."""

import json
import statistics
import subprocess
import sys
import time
from pathlib import Path

from scratch import empty_repository

DEEPREVIEW = Path(sys.executable).parent / "deepreview"


def second_rounds(findings: int, rounds: int) -> list[float]:
    """The seconds of each review after an edit, with so many findings open."""
    with empty_repository() as (root, env):
        found = []
        for number in range(findings):
            line = f"rate_{number} = total_{number} / len(items_{number})"
            with (root / f"part_{number % 20}.py").open("a") as file:
                file.write(f"{line}\n")
            place = {"path": f"part_{number % 20}.py", "quote": line}
            found.append({"severity": "critical", "title": f"rate_{number} divides by zero", **place})
        answer = root / ".git/answer"
        answer.write_text(json.dumps({"findings": found, "resolved": []}))
        command = [DEEPREVIEW, "review", "--rule", "general", "--format", "json", "--reviewer", f"command:cat {answer}"]
        seconds = []
        for number in range(rounds + 1):
            (root / "notes.py").write_text(f"edits = {number}\n")
            start = time.perf_counter()
            result = json.loads(subprocess.run(command, cwd=root, env=env, capture_output=True).stdout)
            seconds.append(time.perf_counter() - start)
            assert len(result["findings"]) == findings
        return seconds[1:]


if __name__ == "__main__":
    times = {findings: statistics.median(second_rounds(findings, 3)) for findings in (10, 100, 400)}
    for findings, seconds in times.items():
        print(f"{findings} open findings: {seconds:.2f} s, {seconds / times[10]:.1f} times that of 10")
    history = second_rounds(20, 120)
    early, late = statistics.median(history[:25]), statistics.median(history[-25:])
    print(f"Rounds 1 to 25: {early:.2f} s. Rounds 96 to 120: {late:.2f} s, {late / early:.2f} times that")
