from contextlib import nullcontext

import pytest

from support.loop_faults import FAULTS, first_failure
from support.loop_machine import FixLoop

# For each fault, a history of the machine's own steps that shows it.
HISTORIES = {
    "an edit of the quoted line ends a finding": [("reword_the_faulty_line", 0)],
    "a fix in another file can be undone unseen": [("fix", 0, False), ("undo_a_fix",)],
    "a finding passes to unrelated work": [("switch_to_the_other_work",), ("edit_elsewhere", 0)],
}


def test_no_history_of_edits_and_reviews_loses_or_misplaces_a_finding():
    if failure := first_failure(histories=6, steps=20, number=0):
        raise failure


def play(steps):
    machine = FixLoop()
    try:
        machine.start("general")
        for name, *arguments in steps:
            getattr(machine, name)(*arguments)
        machine.review_the_branch(None)
    finally:
        machine.teardown()


@pytest.mark.parametrize("is_put_back", [False, True])
@pytest.mark.parametrize("fault", FAULTS)
def test_the_machine_catches_a_fault_that_is_put_back(fault, is_put_back):
    caught = pytest.raises(AssertionError, match=r"A false pass|Other work's")
    with FAULTS[fault]() if is_put_back else nullcontext(), caught if is_put_back else nullcontext():
        play(HISTORIES[fault])
