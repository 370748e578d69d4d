"""`deepreview hook review`: `review` as the hosts run it, for `/deep-review`, Pi's `/review` and the agent's tool."""

import shlex
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource
from msgspec.structs import replace

from deepreview.claude_plugin import deep_review, stand_in
from deepreview.commands import flags, review
from deepreview.commands.host_help import usage
from deepreview.commands.printing import NOT_REPEATED, print_result
from deepreview.commands.progress import PiProgress, PlainProgress
from deepreview.conversation.rule_review import panel_for_rules
from deepreview.conversation.wording import cut, for_host
from deepreview.model.options import Options
from deepreview.model.results import Result
from deepreview.problems import UsageError
from deepreview.report.text import View, plain, result_lines
from deepreview.text.encoding import to_json

# Both hosts cut a longer result on their own, and Claude Code does not say where the rest is.
_MOST_CHARACTERS = 28_000
_EXIT_WAITING = 3
_WITHOUT_RULES = """
Next: for a general review, which needs no rule, run `/deep-review --scope branch`
      to have rules proposed, run `/deep-review init`"""
_OUR_FLAGS = ("--in-pi", "--rules-only", "--by-agent", deep_review.IN_BACKGROUND)
_PASSED_ON = {*Options.__struct_fields__, "pr", "output_format", "verbose"} - {"shard"}
# With these an author could choose its own judge.
_NOT_FOR_AGENTS = {
    "reviewers": "--reviewer",
    "adversaries": "--adversary",
    "cache_dir": "--cache-dir",
    "no_cache": "--no-cache",
    "block_on": "--block-on",
    "quorum": "--quorum",
}


class _InAHost(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Click's own message would show the usage of a command that nobody typed."""
        rules_only = "--rules-only" in args
        if "--in-pi" in args and asks_for_help(args):
            print(to_json({"text": help_text(rules_only=rules_only), "tasks": [], "is_help": True}))
            ctx.exit()
        try:
            return super().parse_args(ctx, args)
        except click.UsageError as error:
            message = error.format_message().rstrip(".")
            ending = "" if message.endswith(("?", "?)")) else "."
            raise UsageError(f"{message}{ending} `{_name(rules_only)} --help` lists the options.") from None


@click.command("review", cls=_InAHost, params=[flag for flag in review.command.params if flag.name in _PASSED_ON])
@click.option("--in-pi", is_flag=True, hidden=True)
@click.option("--rules-only", is_flag=True, hidden=True)
@click.option("--by-agent", is_flag=True, hidden=True)
@click.option(deep_review.IN_BACKGROUND, is_flag=True, hidden=True)
@click.pass_context
def command(context: click.Context, /, **_: Any) -> int:
    """Review the pending change, with the options of `deepreview review`."""
    try:
        options = _options(context)
        return _review_in_pi(options, context) if context.params["in_pi"] else _review_in_claude(options, context)
    except UsageError as error:
        raise UsageError(for_host(str(error))) from None


def parse(words: Sequence[str], folder: Path) -> Options:
    """What the command would make of these words. Raises UsageError."""
    try:
        return replace(_options(command.make_context("/deep-review", list(words), help_option_names=[])), folder=folder)
    except click.UsageError as error:
        raise UsageError(error.format_message()) from None


def asks_for_help(words: Sequence[str]) -> bool:
    return [word for word in words if word not in _OUR_FLAGS] in (["--help"], ["-h"])


def help_text(*, rules_only: bool = False, width: int | None = None) -> str:
    return usage(_name(rules_only), command, width)


def _name(rules_only: bool) -> str:
    return "/review" if rules_only else "/deep-review"


def _options(context: click.Context) -> Options:
    fields = {name: value for name, value in context.params.items() if name in (*Options.__struct_fields__, "pr")}
    for name, flag in _NOT_FOR_AGENTS.items():
        if context.params["by_agent"] and fields[name]:
            raise UsageError(f"{flag} is the user's to choose. They can give it to /deep-review.")
    scope_is_open = context.get_parameter_source("scope") == ParameterSource.DEFAULT and not fields["commits"]
    if scope_is_open and not fields["rules_only"]:
        fields["scope"] = "pending"
    return flags.to_options(**fields)


def _review_in_claude(options: Options, context: click.Context) -> int:
    # Claude Code shows any other status of a background command as its failure.
    in_background = context.params["in_background"]
    waiting_status = 0 if in_background else _EXIT_WAITING
    if notice := deep_review.sandbox_notice(_typed_words()):
        print(notice)
        return waiting_status
    if options.dry_run:
        announcement, details = deep_review.dry_run(options)
        print(f"deepreview plan\n{announcement}\nCommand: the one that printed this, without --dry-run\n\n{details}")
        return 0
    result = review.review_in_terminal(stand_in.with_stand_in(options), PlainProgress(context.params["verbose"]))
    if notice := stand_in.waiting_notice(result, options):
        print(notice)
        return waiting_status
    print(_text(result, context))
    return 0 if in_background and result.verdict != "INCOMPLETE" else result.exit_code


def _review_in_pi(options: Options, context: click.Context) -> int:
    """Prints JSON: the text to show, or the prompts that Pi must have answered before it runs this again."""
    chosen = panel_for_rules(options) if options.rules_only else options
    result = review.review_in_terminal(chosen, PiProgress(context.params["verbose"]))
    waiting = [task for task in result.tasks if task.prompt_file]
    print(to_json({"text": _text(result, context), "tasks": waiting}))
    return result.exit_code


def _text(result: Result, context: click.Context) -> str:
    if (output_format := context.params["output_format"]) != "text":
        with redirect_stdout(StringIO()) as printed:
            print_result(result, output_format)
        return printed.getvalue().rstrip()
    text = plain(result_lines(result, View(again=_again(context)))).rstrip()
    if context.params["rules_only"] and result.changed_files and not (result.verdict or result.tasks):
        text += _WITHOUT_RULES
    return cut(for_host(text), _MOST_CHARACTERS, result.report or for_host("the output of `deepreview review`"))


def _again(context: click.Context) -> str:
    """How whoever asked for this review can ask for it once more."""
    if context.params["by_agent"]:
        return "deepreview_review"
    words = [word for word in _typed_words() if word not in NOT_REPEATED]
    return shlex.join([_name(context.params["rules_only"]), *words])


def _typed_words() -> list[str]:
    return [word for word in sys.argv[3:] if word not in _OUR_FLAGS]
