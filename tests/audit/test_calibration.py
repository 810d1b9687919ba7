import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from audit.calibration import GRID, Ladder, Point, Refused, certify, curve, released_needed, share_of_error
from audit.certificate_drift import measure_drift
from rules.assessment import Assessment, ClaimAssessment, JudgeOpinion, JudgeReading, LocalReading
from rules.policy import Policy
from rules.release import apply_policy
from tests.support.samples import assessed

LADDER = Ladder(Policy())
UNIT = st.floats(0, 1)
CLAIMS = st.builds(
    ClaimAssessment,
    local=st.builds(LocalReading, support=st.none() | UNIT, critical=st.booleans()),
    judge=st.builds(JudgeReading),
    cites_nothing=st.booleans(),
)
OPINIONS = st.none() | st.builds(JudgeOpinion, score=UNIT, decision=st.just("release"))


def items(*groups):
    return [item for count, score, good in groups for item in [LADDER.place(assessed(score), good)] * count]


@settings(max_examples=60)
@given(st.lists(CLAIMS, max_size=2), OPINIONS, st.sampled_from(["low", "medium", "high"]))
def test_an_answers_step_is_where_the_whole_policy_starts_to_release_it(claims, judge, risk):
    found = Assessment(claims=tuple(claims), judge=judge)
    step = Ladder(Policy(risk_level=risk)).place(found, True).step
    released = [apply_policy(found, Policy(threshold=t, risk_level=risk)).decision == "release" for t in GRID]
    assert released == [place >= step for place in range(len(GRID))]


def test_149_clean_labels_certify_2_percent_and_148_do_not():
    assert released_needed(0, 0.02, 0.05) == 149
    assert certify(items((149, 0.9, True)), 0.02, 0.05, 0.7) == Point(0.7, 149, 0, 1.0)
    assert certify(items((148, 0.9, True)), 0.02, 0.05, 0.7) == Refused("too_few_labels", 149)
    assert certify([], 0.02, 0.05, 0.7) == Refused("too_few_labels", 149)


def test_abstentions_prove_nothing():
    assert certify(items((500, None, True), (20, 0.9, True)), 0.02, 0.05, 0.7).reason == "too_few_labels"


def test_the_search_passes_a_bad_answer_at_the_top_and_stops_before_the_bad_ones():
    labelled = items(
        (1, 0.99, False), (40, 0.98, True), (200, 0.9, True), (59, 0.8, True), (100, 0.75, False)
    )
    assert certify(labelled, 0.1, 0.05, 0.7) == Point(0.76, 300, 1, 0.75)


def test_the_labels_that_a_refusal_asks_for_are_enough_if_they_are_clean():
    labelled = items((196, 0.9, True), (4, 0.9, False))
    refused = certify(labelled, 0.02, 0.05, 0.7)
    assert refused.reason == "too_many_bad"
    for missing, kind in ((0, Point), (1, Refused)):
        more = items((refused.labels_needed - 200 - missing, 0.9, True))
        assert isinstance(certify(labelled + more, 0.02, 0.05, 0.7), kind)


@pytest.mark.parametrize("risk", [lambda score: 0.5 * (1 - score), lambda _: 0.11])
def test_the_bound_breaks_no_more_often_than_its_confidence_allows(risk):
    scores = [step / 100 for step in range(2, 100, 2)]
    traffic = items(
        *((round(200 * (1 - risk(s) if g else risk(s))), s, g) for s in scores for g in (True, False))
    )
    truth = {point.threshold: point.bad / point.released for point in curve(traffic) if point.released}
    chance = random.Random(0)
    found = [certify(chance.choices(traffic, k=400), 0.1, 0.05, 0.7) for _ in range(400)]
    rates = [truth[one.threshold] for one in found if isinstance(one, Point)]
    assert rates and sum(rate > 0.1 for rate in rates) <= 20


def test_all_tries_together_stay_within_the_budget():
    assert 0.99 < sum(map(share_of_error, range(1, 1000))) < 1


def test_drift_is_found_when_scores_move_and_not_by_chance():
    chance = random.Random(0)

    def scores(count, shape):
        return [round(chance.betavariate(shape, 2), 2) for _ in range(count)]

    assert not any(measure_drift(scores(150, 8), scores(count, 8)).drifted for count in [30, 300] * 100)
    assert measure_drift(scores(150, 8), scores(300, 3)).drifted
    assert measure_drift(scores(150, 8), scores(29, 1)) is None
