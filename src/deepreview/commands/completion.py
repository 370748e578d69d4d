"""`deepreview completion`."""

import click


@click.command("completion", short_help="Print the tab-completion script for a shell.")
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def command(context: click.Context, shell: str) -> None:
    """Print the script that gives a shell tab completion.

    \b
    Examples:
      eval "$(deepreview completion bash)"      in ~/.bashrc; likewise zsh
      deepreview completion fish > ~/.config/fish/completions/deepreview.fish
    """
    from click.shell_completion import get_completion_class

    completion = get_completion_class(shell)
    assert completion
    print(completion(context.find_root().command, {}, "deepreview", "_DEEPREVIEW_COMPLETE").source())
