"""`plan`. Hosts call it all day, so it stands apart from `review.py` and imports only what it uses."""

from deepreview.change.collect import Project
from deepreview.model.options import Options
from deepreview.model.results import Plan


def run_plan(options: Options) -> Plan:
    # Git scans the work tree while the rest is imported.
    project = Project(options)

    from deepreview.tasks.handoff import hand_off
    from deepreview.tasks.matching import make_tasks
    from deepreview.tasks.selection import select
    from deepreview.workspace import open_workspace

    workspace = open_workspace(options, project=project)
    return hand_off(workspace, make_tasks(workspace.change, select(workspace).rules, options.focus))
