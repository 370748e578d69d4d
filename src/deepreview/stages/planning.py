"""`plan`. Hosts call it all day, so it stands apart from `review.py` and imports only what it uses."""

from deepreview.base.options import Options
from deepreview.base.results import Plan
from deepreview.change.collect import Project


def run_plan(options: Options) -> Plan:
    # Git scans the work tree while the rest is imported.
    project = Project(options)

    from deepreview.plan.tasks import make_tasks
    from deepreview.stages.handoff import hand_off
    from deepreview.stages.selection import select
    from deepreview.stages.session import open_session

    session = open_session(options, project=project)
    return hand_off(session, make_tasks(session.change, select(session).rules, options.focus))
