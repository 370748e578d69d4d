"""Throwaway projects in which the installed command runs, with an empty HOME and no agent program on PATH."""

import json
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
DEEPREVIEW = Path(sys.executable).parent / "deepreview"
BASIC_PROGRAMS = ["git", "sh", "bash", "env", "cat", "sleep", "grep", "sed", "touch", "mktemp", "dirname", "uname"]

AVERAGE = "def average(scores):\n    total = sum(scores)\n    return total / len(scores)\n"
GUARDED_AVERAGE = AVERAGE.replace("    total =", "    if not scores:\n        return 0\n    total =")


def rule_yaml(name="style", include="**/*.py", exclude=(), lifecycle=None, **review):
    """One `.deepreview` rule. Keyword arguments are the keys of its `review` block."""
    definition = {
        "description": f"About {name}",
        "match": {"include": include, "exclude": list(exclude)},
        "review": {"strategy": "individual", "instructions": "Look closely.", **review},
    }
    if lifecycle:
        definition["lifecycle"] = {"cadence": lifecycle}
    return f"{name}: {json.dumps(definition)}\n"


def claim(severity="warning", **fields):
    """A finding about AVERAGE in stats.py, as a reviewer writes it."""
    return {
        "severity": severity,
        "title": "An empty list of scores divides by zero",
        "detail": "average([]) raises ZeroDivisionError because len(scores) is 0.",
        "path": "stats.py",
        "line": 3,
        "quote": "return total / len(scores)",
        **fields,
    }


class ScriptedReviewer:
    """A `command:` reviewer that records its prompts. `script` is shell that runs before it answers."""

    def __init__(self, folder, script):
        folder.mkdir()
        self.folder = folder
        here = shlex.quote(str(folder))
        (folder / "reviewer.sh").write_text(
            f'PROMPT="$(mktemp {here}/asked.XXXXXX)"\ncat > "$PROMPT"\n{script}\ncat {here}/answer\n'
        )
        self.spec = f"command:sh {here}/reviewer.sh"

    def answers(self, *findings, **fields):
        return self.answers_text(json.dumps({"findings": findings, **fields}))

    def answers_text(self, text):
        (self.folder / "answer").write_text(text)
        return self

    @property
    def prompts(self):
        """Oldest first."""
        files = sorted(self.folder.glob("asked.*"), key=lambda file: file.stat().st_mtime_ns)
        return [file.read_text() for file in files]


class Sandbox:
    def __init__(self, scratch):
        self.scratch = scratch
        self.root, self.home, self.bin = scratch / "a project", scratch / "home", scratch / "bin"
        for folder in (self.root, self.home, self.bin):
            folder.mkdir()
        for name in BASIC_PROGRAMS:
            self.add_program(shutil.which(name))
        self.env = {
            "HOME": str(self.home),
            "PATH": str(self.bin),
            "LANG": "C.UTF-8",
            "GIT_CEILING_DIRECTORIES": str(scratch),
            "GIT_CONFIG_NOSYSTEM": "1",
        }
        (self.home / ".gitconfig").write_text("[user]\nname = Tester\nemail = tester@example.invalid\n")

    def add_program(self, path, name=None):
        (self.bin / (name or Path(path).name)).symlink_to(path)

    def git(self, *arguments, check=True):
        done = subprocess.run(["git", *arguments], cwd=self.root, env=self.env, capture_output=True, text=True)
        assert done.returncode == 0 or not check, done.stderr
        return done.stdout.strip()

    def write(self, files):
        for path, content in files.items():
            file = self.root / path
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content.encode() if isinstance(content, str) else content)

    def read(self, path):
        return (self.root / path).read_text()

    def commit(self, files=None, message="A commit"):
        self.write(files or {})
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", "--message", message)

    def land(self, files=None):
        """Commit, and make that commit the tip of main, so that it is no part of the change."""
        self.commit(files)
        self.git("branch", "--force", "main", "HEAD")

    def reviewer(self, *findings, script="", **fields):
        folder = self.scratch / f"reviewer-{len(list(self.scratch.glob('reviewer-*')))}"
        return ScriptedReviewer(folder, script).answers(*findings, **fields)

    def run(self, *arguments, stdin="", cwd=".", timeout=120):
        done = subprocess.run(
            [DEEPREVIEW, *map(str, arguments)],
            cwd=self.root / cwd,
            env=self.env,
            input=stdin,
            capture_output=True,
            text=True,
            timeout=timeout,
        )
        # pytest shows this when a test fails.
        print(f"$ deepreview {arguments} -> {done.returncode}\n{done.stdout[:4000]}\n{done.stderr[:4000]}")
        assert "Traceback (most recent" not in done.stderr
        return done

    def json(self, *arguments, **options):
        """A command's JSON output, with its exit status under "exit"."""
        done = self.run(*arguments, "--format", "json", **options)
        return {**json.loads(done.stdout), "exit": done.returncode}

    def review(self, *arguments, **options):
        """Run `review`. A scripted reviewer among the arguments joins the panel."""
        words = [w for a in arguments for w in (["--reviewer", a.spec] if isinstance(a, ScriptedReviewer) else [a])]
        return self.json("review", *words, **options)

    def tool(self, name, **arguments):
        return json.loads(self.run("tool", f"deepwork_{name}", stdin=json.dumps(arguments)).stdout)
