"""`deepreview demo`."""

import shlex
import sys
from collections.abc import Iterator
from pathlib import Path

import click
from msgspec.structs import replace

from deepreview.commands import flags
from deepreview.commands.printing import print_lines, print_result, prose_width
from deepreview.commands.progress import make_progress
from deepreview.commands.review import review_in_terminal
from deepreview.findings.verdict import EXIT_CODES
from deepreview.model.options import Options
from deepreview.model.results import Result
from deepreview.panel.choose import Panel, choose_panel
from deepreview.policy.config import load_config
from deepreview.problems import UsageError
from deepreview.report.distinct import sections
from deepreview.report.lines import Line, line, plain
from deepreview.report.proofs import PROOF_LIMITS
from deepreview.report.text_findings import finding_lines
from deepreview.setup.sample import BASE_BRANCH, build_sample, prove_in_sample


@click.command("demo", short_help="Review a sample change with planted faults. Needs no account.")
@flags.with_flags(flags.PANEL, flags.output_format(*flags.RESULT_FORMATS))
def command(reviewers: tuple[str, ...], adversaries: tuple[str, ...], output_format: str) -> int:
    """Build a small repository in a temporary folder, and run the real review on a change with planted faults.

    The exact checks need no model. Where there is one, it is called as `review` would call it. Where a sandbox works,
    a recorded answer's proof is run too. The exit status is 0 when the change is sent back, as it should be. The
    sample is kept, to try things on.

    \b
    Examples:
      deepreview demo
      deepreview demo --reviewer ollama:qwen3-coder
      deepreview demo --format markdown
    """

    def say(lines: Iterator[Line]) -> None:
        if output_format == "text":
            print_lines(lines)
            sys.stdout.flush()
        else:
            sys.stderr.write(plain(lines))

    options = Options(reviewers=reviewers, adversaries=adversaries, base=BASE_BRANCH)
    panel = choose_panel(options, load_config(None)[0])
    root = build_sample()
    say(_opening(root, panel))
    result = review_in_terminal(replace(options, folder=root), make_progress(verbose=False))
    print_result(result, output_format)
    say(_what_models_add(result))
    say(_proof(root))
    say(_closing(root))
    return 0 if result.verdict == "REQUEST_CHANGES" else EXIT_CODES["INCOMPLETE"]


def _opening(root: Path, panel: Panel) -> Iterator[Line]:
    yield line(("A sample bookshop", "bold"), " is in ", (str(root), "cyan"))
    yield line("Its branch adds discount codes and five planted faults. Two take a model to see.")
    if names := ", ".join(str(member.id) for member in panel.everyone):
        yield line("This calls ", (names, "bold"), " to review the sample. Your usual rates apply.")
    else:
        yield line("No model was found here, so only the checks run.")
    yield line()


def _what_models_add(result: Result) -> Iterator[Line]:
    yield line()
    if all(task.status == "incomplete" for task in result.tasks):
        yield line(("The checks found those faults with no model.", "bold"), " The general review, the safe_sql")
        yield line("rule and the contract need one, so two faults went unseen: an SQL injection and")
        yield line("a missing expiry check. Install Claude Code, Codex or Pi, or name a model:")
        yield line("  ", ("deepreview demo --reviewer ollama:MODEL", "cyan"), "   (or anthropic:MODEL, openai:MODEL)")
    else:
        yield line("The two faults for a model to see: an SQL injection and a missing expiry check.")
    yield line()


def _proof(root: Path) -> Iterator[Line]:
    try:
        [entry] = sections([prove_in_sample(root)]).undismissed
    except UsageError as error:
        yield line(f"A proof of the injection would be shown here. {error}")
        return
    yield line(("What --prove adds.", "bold"), " The reviewer's answer below is recorded, and no model was called.")
    yield line("Its script has just run here in the sandbox: on the change, with the fix, and on the base.")
    yield line()
    yield from finding_lines(entry, prose_width())
    yield line((PROOF_LIMITS, "dim"))


def _closing(root: Path) -> Iterator[Line]:
    yield line()
    yield line("Mend a fault and look again:")
    yield line("  ", (f"cd {shlex.quote(str(root))} && deepreview review", "cyan"))
    yield line("In your own repository:")
    yield line("  ", ("deepreview init", "cyan"), ", then ", ("deepreview review", "cyan"))
