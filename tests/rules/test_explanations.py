import pytest

from rules.diagnosis.signals import SIGNALS, Forensics, QueryFit, unmeasured
from rules.explanations import fixed_explanations
from rules.wording import explanation_fault


@pytest.mark.parametrize("kind", [None, "query_mismatch", "coverage_gap", "ambiguous"])
def test_every_signal_has_a_fixed_text_that_meets_the_bar_set_for_an_llm(kind):
    cases = {"score_source": "caller", "answerable": bool(kind), "query_fit": QueryFit(mismatch_type=kind)}
    texts = fixed_explanations(Forensics(**dict.fromkeys(SIGNALS, 1) | cases))
    assert texts.keys() == {*SIGNALS, "query_fit"}
    assert [name for name, text in texts.items() if explanation_fault(text, [1], ())] == []
    assert [name for name, text in texts.items() if text.startswith("Its value")] == []


def test_a_null_signal_says_why():
    assert fixed_explanations(unmeasured("too busy"))["score_gap"] == "Not measured: too busy."
