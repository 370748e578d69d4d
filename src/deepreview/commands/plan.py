"""`deepreview plan`."""

from typing import Any

import click

from deepreview.commands import flags
from deepreview.commands.printing import print_json, print_lines
from deepreview.plan import run_plan
from deepreview.problems import has_error


@click.command("plan", short_help="Write the prompts of the pending rule tasks, for an agent to run.")
@flags.with_flags(
    flags.PATHS,
    flags.SCOPE,
    flags.BASE,
    flags.COMMITS,
    flags.CADENCE,
    flags.RULE,
    flags.FOCUS,
    flags.CACHE,
    flags.TRUST,
)
@flags.output_format("text", "json")
def command(output_format: str, **fields: Any) -> int:
    """Write a prompt file for each rule task that has not passed, for a host agent to run. Calls no model.

    \b
    Examples:
      deepreview plan
      deepreview plan --pr --format json
    """
    plan = run_plan(flags.to_options(**fields))
    if output_format == "json":
        print_json(plan)
    else:
        from deepreview.report.text import plan_lines

        print_lines(plan_lines(plan))
    return 2 if has_error(plan.problems) else 0
