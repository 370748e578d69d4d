"""The options that several commands share. Each is named for its field in `Options`."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from deepreview.model.options import MAX_JOBS, MAX_TIMEOUT, Options

Command = TypeVar("Command", bound=Callable[..., Any])
Flag = Callable[[Any], Any]

RESULT_FORMATS = ("text", "json", "markdown", "sarif", "github", "gitlab", "rdjson")


def _shard(_context: click.Context, _parameter: click.Parameter, text: str | None) -> tuple[int, int] | None:
    if text is None:
        return None
    if not (parts := re.fullmatch(r"([0-9]{1,6})/([0-9]{1,6})", text)):
        raise click.BadParameter("write it as I/N, such as 2/4.")
    return int(parts[1]), int(parts[2])


PATHS = click.argument("paths", nargs=-1, type=click.Path(readable=False), metavar="[PATH]...")
BASE = click.option("--base", metavar="REF", help="The branch or commit to compare with. [default: detected]")
SCOPE = click.option(
    "--scope",
    type=click.Choice(["branch", "pending", "staged"]),
    default="branch",
    help="branch (default): all since the base. pending: uncommitted work, or else the commits. staged: the index.",
)
COMMITS = click.option("--commits", metavar="REV|A..B", help="Review one commit, or a range, as it is in the history.")
CADENCE = (
    click.option("--cadence", type=click.Choice(["change_cycle", "pull_request", "all"]), help="Which rules apply."),
    click.option("--pr", is_flag=True, help="The same as --cadence pull_request."),
)
RULE = click.option("--rule", "rules", multiple=True, metavar="NAME", help="Only this rule or check. Repeatable.")
FOCUS = click.option("--focus", default="", metavar="TEXT", help="Extra instructions for the reviewers.")
PANEL = (
    click.option(
        "--reviewer",
        "reviewers",
        multiple=True,
        metavar="SPEC",
        help="claude[:MODEL], codex[:MODEL], pi[:MODEL], anthropic:MODEL, openai:MODEL, ollama:MODEL, command:CMD "
        "or host. Repeatable.",
    ),
    click.option(
        "--adversary", "adversaries", multiple=True, metavar="SPEC", help="A reviewer told to break the change."
    ),
)
LIMITS = (
    click.option("--jobs", type=click.IntRange(1, MAX_JOBS), metavar="N", help="Calls at once. [default: 4]"),
    click.option(
        "--timeout",
        type=click.FloatRange(0, MAX_TIMEOUT, min_open=True),
        metavar="SECONDS",
        help="For each call. [default: 600]",
    ),
    click.option("--max-calls", type=click.IntRange(0), metavar="N", help="Stop after so many calls. [default: 200]"),
    click.option("--max-tokens", type=click.IntRange(0), metavar="N", help="Start no call that would pass this total."),
)
SHARD = click.option("--shard", callback=_shard, metavar="I/N", help="Answer only the I-th of N shares of the tasks.")
CACHE_DIR = click.option(
    "--cache-dir", type=click.Path(path_type=Path), metavar="DIR", help="Keep the cache here, and not in .git."
)
CACHE = (click.option("--no-cache", is_flag=True, help="Use nothing from earlier runs."), CACHE_DIR)
TRUST = (
    click.option("--base-policy", is_flag=True, help="Read all policy from the base branch."),
    click.option(
        "--untrusted", is_flag=True, help="For someone else's change: --base-policy, and no project command runs."
    ),
)
BLOCKING = (
    click.option(
        "--block-on",
        type=click.Choice(["agreed", "critical", "warning", "proven"], case_sensitive=False),
        help="agreed (default): a critical, or a warning from every reviewer. critical: no warning. "
        "warning: every warning. proven: only a finding with a proof.",
    ),
    click.option("--quorum", type=click.IntRange(1), metavar="N", help="How many reviewers must finish. [default: 1]"),
)
FAIL_ON = click.option(
    "--fail-on",
    type=click.Choice(["request_changes", "concern"], case_sensitive=False),
    default="request_changes",
    help="With concern, CONCERN exits 1 too.",
)


def output_format(*formats: str) -> Flag:
    return click.option("--format", "output_format", type=click.Choice(formats), default="text", help="[default: text]")


def with_flags(*flags: Flag | tuple[Flag, ...]) -> Callable[[Command], Command]:
    """Apply flags, and groups of them, so that help lists them in this order."""

    def decorate(command: Command) -> Command:
        for flag in reversed([flag for group in flags for flag in (group if isinstance(group, tuple) else (group,))]):
            command = flag(command)
        return command

    return decorate


def to_options(
    *, pr: bool = False, cadence: Any = None, default_cadence: Any = "change_cycle", **fields: Any
) -> Options:
    if pr and cadence not in (None, "pull_request"):
        raise click.UsageError(f"--pr and --cadence {cadence} contradict each other.")
    return Options(cadence="pull_request" if pr else cadence or default_cadence, **fields)
