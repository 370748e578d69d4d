"""What `/deep-review --help` and `/review --help` show."""

import click

_WIDTH = 78
_REVIEWS = {
    "/deep-review": "Review what is not committed, or else the branch's commits.",
    "/review": "Apply the project's rules and checks to the whole branch.",
}
# The terminal's own help names its default, which is not that of /deep-review.
_SCOPE = "branch: all since the base. pending: uncommitted work, or else the commits. staged: the index."


def usage(name: str, command: click.Command, width: int | None) -> str:
    context, formatter = click.Context(command), click.HelpFormatter(width=width or _WIDTH)
    with formatter.section("Usage"):
        formatter.write_dl(
            [
                (f"{name} [OPTIONS]", _REVIEWS[name]),
                (f"{name} FILE…", "Review those files or folders, changed or not."),
                (f"{name} dismiss ID REASON", "Stop a finding from counting."),
                (f"{name} stop", "End the running review."),
                ("/deep-review init", "Propose rules and checks for this project."),
            ]
        )
    options = [param for param in command.params if isinstance(param, click.Option)]
    records = {option.name: record for option in options if (record := option.get_help_record(context))}
    records["scope"] = (records["scope"][0], _SCOPE)
    with formatter.section("Options"):
        formatter.write_dl(list(records.values()))
    return formatter.getvalue().rstrip()
