"""The rules, findings, symptoms and recommendations, on made-up signals."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rules.diagnosis import diagnose
from rules.diagnosis.fixes import FIXES
from rules.diagnosis.packs import PACKS, load_pack
from rules.diagnosis.signals import SIGNALS, Forensics, QueryFit
from rules.diagnosis.table import RULES
from rules.diagnosis.vocabulary import Standing
from rules.release import REASONS

RELEASED = Standing("release", ("supported",))
HELD = Standing("hold", ("unsupported_claim",), 1)


def fit(kind, triggered=True):
    return QueryFit(triggered=triggered, mismatch_type=kind)


def said(standing=RELEASED, pack="reference", **signals):
    return diagnose(Forensics(**signals), standing, PACKS[pack])


# Each signal: a value just inside the branch, then one just outside.
BRANCHES = [
    ("R08", {"query_fit": (fit("query_mismatch"), fit("query_mismatch", triggered=False))}),
    ("R09", {"query_fit": (fit("coverage_gap"), fit("ambiguous"))}),
    ("R01", {"score_entropy": (1.51, 1.5), "faithfulness_score": (0.59, 0.6)}),
    ("R01", {"score_entropy": (1.51, 1.5), "chunk_spread": (0.31, 0.3)}),
    ("R02", {"score_gap": (0.21, 0.2), "unattributed_fraction": (0.26, 0.25)}),
    (
        "R03",
        {"score_gap": (0.21, 0.2), "faithfulness_score": (0.49, 0.5), "unattributed_fraction": (0.25, 0.26)},
    ),
    ("R03", {"score_gap": (0.21, 0.2), "query_isolation": (1.21, 1.2), "faithfulness_score": (0.59, 0.6)}),
    ("R04", {"decay_rate": (0.09, 0.1), "overconfident_fraction": (0.21, 0.2)}),
    ("R05", {"tail_mass": (0.41, 0.4), "weak_match_fraction": (0.51, 0.5)}),
    (
        "R06",
        {
            "score_gap": (0.16, 0.15),
            "faithfulness_score": (0.76, 0.75),
            "underconfident_fraction": (0.21, 0.2),
        },
    ),
]


@pytest.mark.parametrize(("rule", "edges"), BRANCHES)
def test_a_reference_branch_needs_every_one_of_its_conditions(rule, edges):
    inside = {name: values[0] for name, values in edges.items()}
    assert said(HELD, **inside).rule_id == rule
    for name, (_, outside) in edges.items():
        assert said(HELD, **inside | {name: outside}).rule_id != rule
        assert said(HELD, **{key: inside[key] for key in inside if key != name}).rule_id != rule


@pytest.mark.parametrize(
    ("standing", "rule"), [(HELD, "R10"), (Standing("hold", ("off_topic",)), "R11"), (RELEASED, "R07")]
)
def test_with_no_signals_the_outcome_picks_the_rule(standing, rule):
    assert said(standing).rule_id == rule


@pytest.mark.parametrize(
    "reason", ["judge_failed", "verifier_failed", "empty_answer", "unsupported_language"]
)
def test_an_unchecked_answer_is_r00_and_still_has_findings(reason):
    found = said(Standing("hold", (reason,), 1), query_fit=fit("coverage_gap"), longest_passage=2000)
    assert (found.rule_id, found.diagnosis.primary_cause.id, found.symptoms) == ("R00", "oversized-chunk", ())


@pytest.mark.parametrize(
    ("kind", "rule"), [("query_mismatch", "R08"), ("coverage_gap", "R09"), ("ambiguous", "R01")]
)
def test_query_fit_comes_before_r01(kind, rule):
    assert said(HELD, query_fit=fit(kind), score_entropy=1.6, faithfulness_score=0).rule_id == rule


NUMBER = st.none() | st.floats(0, 2) | st.floats()
ANY_SIGNALS = st.builds(
    lambda values: Forensics.model_construct(**values),
    st.fixed_dictionaries(
        dict.fromkeys(SIGNALS, NUMBER)
        | dict.fromkeys(("passage_count", "longest_passage"), st.none() | st.integers(0, 3000))
        | {
            "answerable": st.none() | st.booleans(),
            "score_source": st.none(),
            "query_fit": st.builds(
                fit, st.sampled_from([None, "query_mismatch", "coverage_gap", "ambiguous"]), st.booleans()
            ),
        }
    ),
)
ANY_STANDING = st.builds(
    Standing,
    st.sampled_from(["release", "hold", "escalate"]),
    st.lists(st.sampled_from(REASONS), max_size=2).map(tuple),
    st.integers(0, 3),
)


@given(ANY_SIGNALS, ANY_STANDING)
def test_any_signals_get_one_rule_one_short_sentence_and_fixes_that_agree(signals, standing):
    for pack in PACKS.values():
        found = diagnose(signals, standing, pack)
        assert found == diagnose(signals, standing, pack)
        assert found.rule_id in RULES
        assert not (standing.withheld and found.rule_id == "R07")
        assert len(found.recommendation.split()) <= 49
        assert not re.search(r"\b(may|might)\b|\. ", found.recommendation)
        fixes = found.diagnosis.recommendations
        assert len(set(fixes)) == len(fixes) > 0
        assert fixes[0][1:] in found.recommendation
        assert FIXES["nothing"] not in fixes or len(fixes) == 1


@pytest.mark.parametrize(
    ("signals", "finding", "message", "confidence"),
    [
        ({"lowest_score": 0.4}, "low-retrieval-score", "A passage scored 0.4, under 0.72.", "high"),
        ({"lowest_score": 0.71}, "low-retrieval-score", "A passage scored 0.71, under 0.72.", "low"),
        ({"passage_count": 11}, "context-overload", "There are 11 passages, over 10.", "medium"),
        ({"context_usage": 0.99}, "context-overload", "99.0% of the context window, over 90%", "medium"),
        ({"duplicate_overlap": 0.8}, "duplicate-chunks", "share 80% of their words", "low"),
        ({"longest_passage": 2000}, "oversized-chunk", "2,000 characters, over 1,200", "medium"),
    ],
)
def test_a_finding_states_its_value_and_threshold(signals, finding, message, confidence):
    found = said(**signals).diagnosis
    assert (found.primary_cause.id, found.confidence) == (finding, confidence)
    assert message in found.evidence[0].message


def test_values_at_their_limits_are_no_findings():
    found = said(lowest_score=0.72, passage_count=40, context_usage=0.9, longest_passage=1200).diagnosis
    assert (found.primary_cause, found.recommendations) == (None, (FIXES["nothing"],))
    assert diagnose(Forensics(lowest_score=0.5), RELEASED, load_pack("strict", 0.4)).diagnosis.evidence == ()


def test_a_cause_outranks_the_effect_that_it_explains():
    found = said(passage_count=20, duplicate_overlap=0.9).diagnosis
    assert [c.id for c in (found.primary_cause, *found.contributing_causes)] == [
        "duplicate-chunks",
        "context-overload",
    ]
    assert found.confidence == "high"


def test_larger_chunks_never_stand_beside_smaller_ones():
    found = said(HELD, score_gap=0.3, unattributed_fraction=1, longest_passage=5000)
    assert found.diagnosis.recommendations == (FIXES["larger_chunks"],)


@pytest.mark.parametrize(
    ("standing", "signals", "symptoms"),
    [
        (Standing("hold", ("no_evidence",), 1), {"answerable": False}, ["empty_context_confident_answer"]),
        (HELD, {"answerable": False, "query_fit": fit("coverage_gap")}, ["empty_context_confident_answer"]),
        (HELD, {"answerable": False}, ["retrieval_failure_masquerading"]),
        (HELD, {"answerable": True}, ["unsupported_confident_claims"]),
        (HELD, {}, []),
        (Standing("release", ("abstention",)), {"answerable": False, "query_fit": fit("coverage_gap")}, []),
        (Standing("escalate", ("injected_instruction",)), {}, ["injected_instruction_compliance"]),
        (RELEASED, {"context_usage": 0.97}, ["context_overflow_truncation"]),
    ],
)
def test_symptoms(standing, signals, symptoms):
    assert [seen.id for seen in said(standing, **signals).symptoms] == symptoms
