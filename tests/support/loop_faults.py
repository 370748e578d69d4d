"""Runs the fix loop's state machine, and puts faults back into the product to show that it finds them."""

from functools import partial
from unittest.mock import patch

from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis.stateful import run_state_machine_as_test

from deepreview.findings import follow_up, standing
from support.loop_machine import FixLoop


def first_failure(histories, steps, number):
    """Not shrunk: each try builds a repository, and the error's notes already list the steps."""
    chosen = settings(
        max_examples=histories,
        stateful_step_count=steps,
        phases=[Phase.generate],
        deadline=None,
        database=None,
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
    )
    try:
        run_state_machine_as_test(seed(number)(lambda: FixLoop()), settings=chosen)
    except AssertionError as error:
        return error
    return None


def _fixed_for_good(*arguments, resolution=follow_up.resolution):
    return follow_up.replace(resolution(*arguments), while_unchanged=(("no such file", ""),))


FAULTS = {
    "an edit of the quoted line ends a finding": partial(
        patch.object, standing, "work_remains", lambda sighting, claim, view: bool(claim.grounded)
    ),
    "a fix in another file can be undone unseen": partial(patch.object, follow_up, "resolution", _fixed_for_good),
    "a finding passes to unrelated work": partial(
        patch.multiple, standing, _is_same_line_of_work=lambda *_: True, work_remains=lambda *_: True
    ),
}
