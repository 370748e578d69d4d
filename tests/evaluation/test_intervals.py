import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deepreview.evaluation.intervals import Amount, Rate, amount, rate


@pytest.mark.parametrize(
    ("count", "of", "interval"), [(0, 10, (0, 0.2775)), (10, 10, (0.7225, 1)), (5, 10, (0.2366, 0.7634))]
)
def test_wilson_intervals(count, of, interval):
    assert rate([True] * count + [False] * (of - count)) == Rate(count, of, count / of, interval)


def test_nothing_counted_is_no_rate():
    assert rate([]).rate is None


@given(st.lists(st.booleans(), min_size=1))
def test_an_interval_holds_its_rate_and_narrows_with_more_cases(outcomes):
    few, many = rate(outcomes), rate(outcomes * 4)
    assert 0 <= few.interval[0] <= many.interval[0] <= few.rate <= many.interval[1] <= few.interval[1] <= 1


@settings(max_examples=25)
@given(st.lists(st.integers(0, 10**6), min_size=2, max_size=12))
def test_the_interval_of_a_cost_lies_among_the_costs(costs):
    result = amount(costs)
    assert min(costs) <= result.interval[0] <= result.mean <= result.interval[1] <= max(costs)


def test_unfinished_reviews_are_in_the_total_and_not_in_the_mean():
    assert amount([4], [100]) == Amount(total=104, mean=4, interval=None)
