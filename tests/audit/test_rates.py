from math import comb

import pytest
from hypothesis import given
from hypothesis import strategies as st

from audit.rates import Labelled, accuracy, auroc, exact_interval, false_release, reliability, risk_coverage

SCORED = st.lists(st.builds(Labelled, st.just("hold"), st.sampled_from([0, 0.2, 0.5, 0.9, 1]), st.booleans()))


def at_most(count, total, chance):
    return sum(comb(total, k) * chance**k * (1 - chance) ** (total - k) for k in range(count + 1))


@pytest.mark.parametrize(("count", "total"), [(1, 2), (3, 10), (7, 400), (99, 100)])
def test_each_bound_leaves_two_and_a_half_percent_in_the_binomial_tail(count, total):
    lower, upper = exact_interval(count, total)
    assert at_most(count, total, upper) == pytest.approx(0.025)
    assert 1 - at_most(count - 1, total, lower) == pytest.approx(0.025)


def test_no_bad_answer_in_a_sample_still_has_an_upper_bound():
    assert exact_interval(0, 100) == (0, pytest.approx(1 - 0.025 ** (1 / 100)))
    assert exact_interval(5, 5, confidence=0.9) == (pytest.approx(0.05 ** (1 / 5)), 1)


@pytest.mark.parametrize("labels", [[], [Labelled("hold", 0.1, False)], [Labelled("release", 1, True, True)]])
def test_the_rate_is_null_until_a_claim_is_released(labels):
    assert dict(false_release(labels)) == {
        "labelled": 0,
        "bad": 0,
        "rate": None,
        "lower": None,
        "upper": None,
    }


def test_every_figure_of_a_worked_example():
    found = accuracy(
        [
            *[Labelled("release", 0.9, True)] * 3,
            Labelled("release", 0.8, False, expected_decision="escalate"),
            Labelled("release", 1, False, abstention=True),
            Labelled("hold", 0.6, True, expected_decision="release"),
            Labelled("hold", 0.5, False, expected_decision="hold"),
            Labelled("hold", 0.4, False, expected_decision="escalate"),
            Labelled("escalate", 0.1, False, expected_decision="escalate"),
        ]
    )
    assert (found.false_release.bad, found.false_release.labelled, found.false_release.rate) == (1, 4, 0.25)
    assert (found.abstentions, found.bad_abstentions) == (1, 1)
    assert (found.bad_released.rate, found.good_withheld.rate, found.good_escalated.rate) == (2 / 5, 1 / 4, 0)
    assert dict(found.withheld) == {"precision": 3 / 4, "recall": 3 / 5, "f1": 2 / 3}
    assert (found.by_grounded.hold.precision, found.by_grounded.hold.recall) == (2 / 3, 2 / 5)
    assert (found.by_grounded.escalate.precision, found.by_grounded.escalate.recall) == (1, 1 / 5)
    assert (found.by_expected.hold.precision, found.by_expected.hold.recall) == (1 / 3, 1)
    assert (found.by_expected.escalate.precision, found.by_expected.escalate.recall) == (1, 1 / 3)
    assert found.auroc == 15 / 20


def test_what_the_labels_cannot_show_is_null():
    found = accuracy([Labelled("release", 0.9, True)])
    assert {found.auroc, found.by_expected, found.bad_released.rate, *dict(found.withheld).values()} == {None}


@given(SCORED)
def test_auroc_is_the_share_of_pairs_in_the_right_order(labels):
    pairs = [(a.score, b.score) for a in labels for b in labels if a.grounded and not b.grounded]
    wins = sum((good > bad) + (good == bad) / 2 for good, bad in pairs)
    assert auroc(labels) == (pytest.approx(wins / len(pairs)) if pairs else None)


@given(SCORED)
def test_each_point_of_the_curve_is_what_its_threshold_would_release(labels):
    curve = risk_coverage([*labels, Labelled("release", 1, False, abstention=True)])
    assert [point.threshold for point in curve] == sorted({label.score for label in labels}, reverse=True)
    for point in curve:
        bad = [not label.grounded for label in labels if label.score >= point.threshold]
        assert (point.coverage, point.risk) == (len(bad) / len(labels), sum(bad) / len(bad))


def test_a_score_of_one_is_in_the_top_bin_and_empty_bins_are_left_out():
    bins = reliability([Labelled("hold", 0, False), Labelled("hold", 0.9, False), Labelled("hold", 1, True)])
    assert [(one.mean_score, one.grounded.rate) for one in bins] == [(0, 0), (0.95, 0.5)]
