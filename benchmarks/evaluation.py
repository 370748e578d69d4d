"""Shows that `deepreview eval` measures, with three scripted reviewers: python benchmarks/evaluation.py REPOSITORY

`knowing` flags the changed lines only where a change undoes a fix, `silent` flags nothing, and `noisy` flags every
changed line. They take their lines from `git diff`, and so owe nothing to the product's own idea of the faults.
"""

import json
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

FIXES = 25


def git(*arguments, cwd="."):
    return subprocess.run(["git", *arguments], cwd=cwd, capture_output=True, check=True).stdout.decode(errors="replace")


def edited_blobs(before, after, cwd="."):
    return re.findall(r"(?m)^:\d+ \d+ (\w+ \w+)", git("diff-tree", "-r", before, after, cwd=cwd))


def changed_lines():
    path, old, new = "", 0, 0
    for line in git("diff-tree", "-r", "-p", "-U0", "--no-prefix", "main", "HEAD").split("\n"):
        if line.startswith(("--- ", "+++ ")):
            path = line[4:].strip()
        elif hunk := re.match(r"@@ -(\d+)\S* \+(\d+)", line):
            old, new = map(int, hunk.groups())
        elif line.startswith("-"):
            yield path, old, line[1:]
            old += 1
        elif line.startswith("+"):
            yield path, new, line[1:]
            new += 1


def review(manner, known_bugs):
    sys.stdin.read()
    undoes_a_fix = set(edited_blobs("main", "HEAD")) <= set(json.loads(Path(known_bugs).read_text()))
    speaks = manner == "noisy" or (manner == "knowing" and undoes_a_fix)
    findings = [
        {"severity": "warning", "title": "This line is wrong", "path": path, "line": number, "quote": text}
        for path, number, text in changed_lines()
        if speaks and text.strip()
    ]
    print(json.dumps({"findings": findings}))


def main(repository):
    with tempfile.TemporaryDirectory() as folder:
        known_bugs = Path(folder, "known")
        command = [sys.executable, "-m", "deepreview", "eval", "--limit", str(FIXES), "--cache-dir", f"{folder}/cache"]
        for manner in ("knowing", "silent", "noisy"):
            script = [sys.executable, str(Path(__file__).resolve()), "--review", str(known_bugs), manner]
            command += ["--reviewer", f"command:{shlex.join(script)}"]
        planned = subprocess.check_output([*command, "--dry-run", "--format", "json"], cwd=repository)
        fixes = {case["name"] for case in json.loads(planned)["cases"]}
        known_bugs.write_text(json.dumps([pair for fix in fixes for pair in edited_blobs(fix, f"{fix}~", repository)]))
        return subprocess.run(command, cwd=repository).returncode


if __name__ == "__main__":
    if sys.argv[1] == "--review":
        review(sys.argv[3], sys.argv[2])
    else:
        sys.exit(main(sys.argv[1]))
