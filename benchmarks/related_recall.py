"""How often related code holds the line that a change should have updated too.

Run: python benchmarks/related_recall.py CASES_PER_REPOSITORY REPOSITORY…

A case is a real commit with its edits to one source file taken back. That file counts as forgotten if the commit
edited a line of it that uses a function or type whose first line the commit edited elsewhere. The case is a hit if the
prompt of `general` holds such a line. Regular expressions choose the cases, and no code of the product does.
"""

import os
import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

DEEPREVIEW = Path(sys.executable).parent / "deepreview"
SOURCE = r"\.(py|[cm]?[jt]sx?|go|rs|java|c|h|cc|cpp|hpp)$"
TEST = r"(^|/)(tests?|__tests__|testdata|playground)/|[._](test|spec)\.|(^|/)test_"
DEFINITION = (
    r"^\s*(?:export |pub |async )*(?:def|class|function|fn|func(?: \([^)]*\))?) (\w+)"
    r"|^(?:[A-Za-z_][\w:]* )+\*?(\w+)\([^;]*$|^ +(?:public|protected) (?:[\w<>\[\]]+ )+(\w+)\("
)
MOST_FILES, MOST_LINES = 15, 600


def git(folder: Path, *arguments: str) -> str:
    settings = ["-c", "user.name=Bench", "-c", "user.email=bench@example.invalid"]
    done = subprocess.run(["git", *settings, *arguments], cwd=folder, capture_output=True, check=True)
    return done.stdout.decode(errors="replace")


def removed_lines(patch: str) -> dict[str, list[str]]:
    removed, path = defaultdict(list), ""
    for line in patch.split("\n"):
        if line.startswith("--- "):
            path = line[6:]
        elif line.startswith("-") and re.search(SOURCE, path) and not re.search(TEST, path):
            removed[path].append(line[1:])
    return removed


def defined_names(lines: list[str]) -> set[str]:
    matches = filter(None, (re.match(DEFINITION, line) for line in lines))
    return {match[match.lastindex] for match in matches if not match[match.lastindex].startswith("__")}


def cases(project: Path) -> Iterator[tuple[str, str, list[str]]]:
    """Newest first: the commit, the file to forget, and the lines of it that needed an edit."""
    for commit in git(project, "rev-list", "--no-merges", "--min-parents=1", "-n3000", "HEAD").split():
        patch = git(project, "diff", "-U0", "--no-renames", "--diff-filter=M", f"{commit}~", commit)
        if patch.count("\ndiff --git") >= MOST_FILES or patch.count("\n") > MOST_LINES:
            continue
        removed = removed_lines(patch)
        defined = {path: defined_names(lines) for path, lines in removed.items()}
        for path, lines in sorted(removed.items()):
            names = set().union(*defined.values()) - defined[path]
            uses = [line for line in lines if names.intersection(re.findall(r"(\w+)\(", line))]
            uses = [line for line in uses if not re.match(r"\s*(#|//|\*|/\*)", line)]
            if uses and not path.endswith(".h"):
                yield commit, path, uses
                break


def prompt_without(project: Path, commit: str, path: str) -> str:
    git(project, "read-tree", commit)
    git(project, "reset", "-q", f"{commit}~", "--", path)
    partial = git(project, "commit-tree", "-p", f"{commit}~", "-m", "Partial", git(project, "write-tree").strip())
    saved = project.parent / "prompt"
    saved.write_text("")
    reviewer = f"""command:sh -c 'cat >> {saved}; echo {{\\"findings\\": []}}'"""
    command = [DEEPREVIEW, "review", "--rule", "general", "--commits", partial.strip(), "--reviewer", reviewer]
    env = {"PATH": os.defpath, "HOME": str(project.parent)}
    subprocess.run([*command, "--no-cache"], cwd=project, env=env, capture_output=True, check=True)
    return saved.read_text()


def main() -> None:
    hits = total = 0
    for repository in sys.argv[2:]:
        with tempfile.TemporaryDirectory() as scratch:
            project = Path(scratch, "project")
            git(Path(scratch), "clone", "-q", "--shared", "--no-checkout", os.path.abspath(repository), "project")
            for commit, path, uses in islice(cases(project), int(sys.argv[1])):
                related = prompt_without(project, commit, path).partition("\n## Related code\n")[2]
                of_file = related.partition(f"### `{path}`")[2].partition("\n### ")[0]
                is_hit = any(line.strip()[:200] in of_file for line in uses)
                hits, total = hits + is_hit, total + 1
                print("hit " if is_hit else "MISS", repository, commit[:10], path, uses[0].strip()[:80], flush=True)
    print(f"{hits} of {total}")


if __name__ == "__main__":
    main()
