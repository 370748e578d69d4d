from support.loop_faults import first_failure


def test_no_history_of_edits_and_reviews_loses_or_misplaces_a_finding():
    if failure := first_failure(histories=6, steps=20, number=0):
        raise failure
