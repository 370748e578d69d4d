import click

from deepreview.problems import UsageError, suggestion
from deepreview.text.encoding import to_json


@click.command("schema")
@click.argument("name", required=False)
def command(name: str | None) -> None:
    """Print the JSON Schema of a policy file, for an editor.

    Without NAME, list the names and the files that they describe.

    \b
    Examples:
      deepreview schema
      deepreview schema job > .vscode/job.schema.json
    """
    from deepreview.policy.published import FILES, published_schema

    if name is None:
        click.echo("\n".join(f"{known:<12}{title}" for known, (title, *_) in FILES.items()))
    elif name in FILES:
        click.echo(to_json(published_schema(name), indent=2))
    else:
        raise UsageError(f"Unknown schema '{name}'. {suggestion(name, FILES)}")
