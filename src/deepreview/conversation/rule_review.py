"""Pi's `/review`: the project's rules and checks, without the general review."""

from msgspec.structs import replace

from deepreview.change.collect import Project
from deepreview.model.options import Options
from deepreview.model.outcome import HOST
from deepreview.workflows.gate import has_panel
from deepreview.workspace import read_config


def panel_for_rules(options: Options) -> Options:
    """As at a gate: the panel that the user named, and otherwise the host's own model."""
    config = read_config(Project(options), options)[1]
    return options if has_panel(options, config) else replace(options, reviewers=(HOST,))
