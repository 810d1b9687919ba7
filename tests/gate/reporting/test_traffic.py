from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gate.errors import SetupError
from gate.reporting.digest import Digest
from gate.reporting.scope import Scope, parse_moment
from gate.reporting.traffic import MOST_GROUPS, OTHERS, Traffic

NOON = datetime(2026, 6, 1, 12, tzinfo=UTC)
GOOD = Digest("a", "default", "release", True, ("supported",), 2, 2, rule_id="R07")
BAD = Digest("b", "default", "hold", False, ("unsupported_claim",), 1, 2, rule_id="R10")


def report(*answers, **scope):
    traffic = Traffic("a test", Scope(**scope))
    for answer in answers:
        traffic.add(answer)
    return traffic.report([])


def test_rates_over_nothing_are_unknown():
    found = report()
    assert {found.support.rate, found.answerable_failures.rate, found.guardrails.per_thousand} == {None}
    assert found.warnings == ()


def test_unchecked_claims_and_unknown_answerability_are_in_neither_count():
    found = report(
        replace(GOOD, answerable=True),
        replace(BAD, answerable=True),
        replace(BAD, answerable=False),
        replace(BAD, unchecked=True),
    )
    assert (found.support.count, found.support.total) == (4, 6)
    assert (found.answerable_failures.count, found.answerable_failures.total) == (1, 2)
    assert found.guardrails.reasons_per_thousand == {"unsupported_claim": 750}


def test_causes_that_withhold_rank_above_commoner_ones_and_an_unknown_rule_is_kept():
    found = report(GOOD, BAD, *[replace(GOOD, rule_id="R06")] * 3, replace(GOOD, rule_id="R99"))
    assert [(c.id, c.count, c.withheld, bool(c.fix)) for c in found.causes] == [
        ("R10", 1, 1, True),
        ("R06", 3, 0, True),
        ("R99", 1, 0, False),
    ]


def test_a_gate_that_never_tripped_earns_a_warning():
    assert "never tripped" in report(GOOD).warnings[0]
    assert report(GOOD, BAD).warnings == ()


@given(st.lists(st.integers(0, 10**7), min_size=1, max_size=60))
def test_token_percentiles_are_those_of_the_sorted_values(values):
    found = report(*(replace(GOOD, prompt_tokens=value) for value in values)).prompt_tokens
    exact = [sorted(values)[-(-len(values) * percent // 100) - 1] for percent in (50, 95)]
    assert [found.p50, found.p95] == pytest.approx(exact, rel=5e-4)
    assert found.p50 <= found.p95 <= found.max == max(values)


def test_each_policy_has_its_own_baseline_the_earliest_even_outside_the_period():
    later = NOON + timedelta(days=1)
    found = report(
        replace(GOOD, prompt_version="v2", at=later),
        replace(GOOD, prompt_version="v1", at=NOON),
        replace(GOOD, prompt_version="other", at=later, policy="strict"),
        since=later,
    )
    assert {one.prompt_version: one.new for one in found.prompt_versions} == {"v2": True, "other": False}
    assert [one.id for one in found.traffic_symptoms] == ["prompt_change_unmeasured"]


def test_periods_are_in_utc_and_undated_answers_come_last():
    late = datetime.fromisoformat("2026-06-01T23:30-02:00")
    found = report(GOOD, replace(GOOD, at=late), replace(BAD, at=NOON), by="day")
    assert [(g.value, g.guardrails.trips) for g in found.groups] == [
        ("2026-06-01", 1),
        ("2026-06-02", 0),
        (None, 0),
    ]


def test_endless_prompt_versions_share_one_group():
    answers = (replace(GOOD, prompt_version=f"v{number}") for number in range(MOST_GROUPS + 3))
    found = report(*answers, by="prompt_version")
    assert (found.groups[0].value, found.groups[0].answers) == (OTHERS, 3)
    assert len(found.prompt_versions) == MOST_GROUPS


@pytest.mark.parametrize("text", ["", "2026", "yesterday", "-7d", "99999999999d"])
def test_a_time_that_is_not_one_is_refused(text):
    with pytest.raises(SetupError, match="--since must be a time"):
        parse_moment("--since", text)
