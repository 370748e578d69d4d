"""The Action's main step. It reviews once, and gives that one result in every format."""

import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

import msgspec

from deepreview.commands.printing import print_result
from deepreview.model.results import Result
from deepreview.report import markdown, sarif

WORK = Path(os.environ["RUNNER_TEMP"], "deepreview")
WRONG_CALL = 2


def given(name: str) -> str:
    return os.environ[f"INPUT_{name.upper()}"].strip()


def is_on(name: str) -> bool:
    if given(name).lower() not in ("true", "false"):
        raise ValueError(f"'{name}' must be true or false")
    return given(name).lower() == "true"


def posts() -> bool:
    return is_on("post") and bool(given("token"))


def environment() -> dict[str, str]:
    """The token goes only into the variable that `--post` empties before it starts any other program."""
    variables = {name: value for name, value in os.environ.items() if name != "INPUT_TOKEN"}
    return variables | {"GH_TOKEN": given("token")} if posts() else variables


def arguments() -> list[str]:
    """Raises ValueError for an input that cannot be meant."""
    command = given("command")
    if command not in ("review", "check"):
        raise ValueError("'command' must be review or check")
    if is_on("post") and command != "review":
        raise ValueError("'post' needs the command review")
    words = [command, f"--base=origin/{given('base')}", "--untrusted" if is_on("untrusted") else "--base-policy"]
    if posts():
        words.append("--post")
    if command == "review":
        words.append("--cadence=all")
        for name, flag in (("reviewers", "--reviewer"), ("adversaries", "--adversary")):
            words += [f"{flag}={spec.strip()}" for spec in re.split("[,\n]", given(name)) if spec.strip()]
    if given("shard"):
        words.append(f"--shard={given('shard')}")
    return [*words, *shlex.split(given("args")), f"--cache-dir={WORK / 'cache'}", "--format=json"]


def set_outputs(result: Result, as_json: str) -> None:
    folder = Path(tempfile.mkdtemp(dir=WORK))
    files = {
        "json": (folder / "review.json", as_json),
        "markdown": (folder / "review.md", markdown.render(result)),
        "sarif": (folder / "review.sarif", sarif.render(result)),
    }
    with open(os.environ["GITHUB_OUTPUT"], "a", encoding="utf-8") as outputs:
        outputs.write(f"verdict={result.verdict or ''}\n")
        for name, (path, text) in files.items():
            path.write_text(text, "utf-8", errors="replace")
            outputs.write(f"{name}={path}\n")


def main() -> int:
    try:
        command = [str(Path(sys.executable).with_name("deepreview")), *arguments()]
    except ValueError as error:
        print(f"::error title=deepreview::An input is wrong: {error}.")
        return WRONG_CALL
    done = subprocess.run(command, env=environment(), stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True)
    try:
        result = msgspec.convert(json.loads(done.stdout), Result)
    except ValueError:
        print("::error title=deepreview::The review gave no result, so this change is not approved. The log says why.")
        return done.returncode or WRONG_CALL
    set_outputs(result, done.stdout)
    print_result(result, "github")
    return done.returncode


if __name__ == "__main__":
    sys.exit(main())
