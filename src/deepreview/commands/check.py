"""`deepreview check`."""

from typing import Any

import click

from deepreview.commands import flags


@click.command("check", short_help="Run only the exact checks, with no model.")
@click.option(
    "--all", "whole_project", is_flag=True, help="Check the whole project, and not only what the change adds."
)
@flags.with_flags(
    flags.PATHS, flags.SCOPE, flags.BASE, flags.COMMITS, flags.RULE, flags.CACHE, flags.TRUST, flags.FAIL_ON
)
@flags.output_format(*flags.RESULT_FORMATS)
def command(output_format: str, whole_project: bool, **fields: Any) -> int:
    """Check layers, import cycles, file sizes, forbidden patterns, colocated tests, duplicates and DeepSchemas.

    \b
    Examples:
      deepreview check                    what this branch brings in
      deepreview check --scope staged     in a commit hook
      deepreview check --all --fail-on concern
    """
    from deepreview.check import run_check
    from deepreview.commands.printing import print_result

    return print_result(run_check(flags.to_options(**fields), whole_project=whole_project), output_format)
