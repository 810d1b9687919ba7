"""The LLM is scripted, so these test the checks and the plumbing, never how well a model writes."""

import json

import numpy as np
import pytest

from gate.forensics.embedder import Embedder
from rules.diagnosis.table import RULES
from tests.support.requests import ESCALATED, RELEASED
from tests.support.scripted_llm import approves, asked, fails, says, verdict

CONTRADICTS = says(verdict(label="contradicted", sufficiency_score=0.1, gate_decision="escalate"))
UNANSWERED = says(verdict(label="unsupported", answerable=False, sufficiency_score=0.1, gate_decision="hold"))
GOOD = "Only 0% of claims are supported, so change the prompt to use the passages alone."
MISSED = {
    "query": "Do okapis migrate?",
    "answer": "They wander northwards every spring.",
    "passages": [{"id": "blank", "text": " "}, {"id": "tapir-7", "text": "Tapirs swim and browse at dusk."}],
}


def words(sentence=GOOD, **explanations):
    entries = [{"signal": name, "text": text} for name, text in explanations.items()]
    return says({"recommendation": sentence, "explanations": entries})


def suggests(*questions, passage="p1"):
    return says({"questions": [{"question": text, "passage": passage} for text in questions]})


THREE = suggests("Do tapirs swim?", "When do tapirs browse?", "What do tapirs do at dusk?")


def test_a_sound_sentence_is_used_and_each_explanation_stands_or_falls_alone(llm, analysing):
    plain, invented = "The sources back 0% of it.", "It found 7 texts."
    llm.script(CONTRADICTS, words(faithfulness_score=plain, passage_count=invented, score_gap="Wide."))
    found = analysing()(ESCALATED)
    assert (found.rule_id, found.recommendation, found.wording.source) == ("R10", GOOD, "llm")
    assert found.explanations["faithfulness_score"] == plain
    assert found.explanations["passage_count"] == "The number of passages retrieved was 1."
    assert found.explanations["score_gap"].startswith("Not measured")
    assert found.wording.rejected["passage_count"] == "invented_number"
    assert (found.wording.input_tokens, found.wording.prompt_versions) == (100, ("wording-v1",))


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        (words("Change the prompt" + " now" * 47), "too_long"),
        (words("Changing the prompt might help."), "hedged"),
        (words("Only 73% of claims are supported, so change the prompt."), "invented_number"),
        (words("Change the prompt and add a reranker."), "other_component"),
        (words("Leverage a stricter prompt."), "banned_phrase"),
        (says("Sure!"), "no_json, then no_json"),
        (says("", stop="refusal"), "refused, then refused"),
        (fails(500), "http_500"),
        (says("{}", delay=30), "deadline"),
    ],
)
def test_a_bad_or_failed_reply_ends_in_the_rules_own_action(llm, analysing, step, cause):
    llm.script(CONTRADICTS, step)
    deadline = 0.2 if cause == "deadline" else 15
    found = analysing(banned_phrases=["leverage"], analysis_deadline=deadline)(ESCALATED)
    assert (found.decision, found.recommendation) == ("escalate", RULES["R10"].action)
    assert (found.wording.source, found.wording.rejected["recommendation"]) == ("action", cause)
    assert all(found.explanations.values())


def test_a_healthy_answer_over_a_faulty_context_is_not_told_to_change_nothing(llm, analysing):
    llm.script(approves, fails(400))
    found = analysing()(RELEASED | {"passages": RELEASED["passages"] * 2})
    assert (found.rule_id, found.component) == ("R07", "retrieved context")
    assert "duplicate" in found.recommendation


def test_the_wording_prompt_is_sent_no_passage_answer_or_other_text_of_the_user(llm, analysing):
    llm.script(UNANSWERED, THREE, words())
    extras = {"id": "quokka", "history": [{"role": "user", "content": "numbat"}], "metadata": {"a": "dugong"}}
    assert analysing()(MISSED | extras).forensics.query_fit.suggested_questions
    judged, _, worded = llm.requests
    assert set(asked(worded)) == {"rule", "signals"}
    for word in ("okapi", "northwards", "tapir", "dusk", "numbat"):
        assert word in json.dumps(judged).lower()
        assert word not in json.dumps(worded).lower()
    assert not any(word in json.dumps(worded) for word in ("quokka", "dugong"))


def test_failures_of_wording_never_open_the_judges_breaker(llm, analysing):
    llm.script(lambda request: approves(request) if "claims" in asked(request) else fails(503))
    analyze = analysing(judge_breaker_failures=1)
    found = [analyze(RELEASED) for _ in range(2)]
    assert [one.decision for one in found] == ["release", "release"]
    assert found[1].wording.rejected == {"recommendation": "breaker_open"}


class Angles:
    """Puts the suggested questions at a chosen cosine to the query, and the passage in between the limits."""

    def __init__(self, cosine):
        self.cosine = cosine

    def embed(self, texts):
        cosines = [1 if text == MISSED["query"] else self.cosine if "?" in text else 0.35 for text in texts]
        return np.array([[cosine, (1 - cosine**2) ** 0.5] for cosine in cosines], np.float32)


@pytest.mark.parametrize(
    ("cosine", "kind", "rule"),
    [
        (0.61, "query_mismatch", "R08"),
        (0.6, "ambiguous", None),
        (0.3, "ambiguous", None),
        (0.29, "coverage_gap", "R09"),
    ],
)
def test_the_questions_cosine_to_the_query_decides_the_fit_and_the_rule(llm, analysing, cosine, kind, rule):
    llm.script(UNANSWERED, THREE, words())
    found = analysing(Embedder(Angles(cosine), 10), pack="reference")(MISSED)
    fit = found.forensics.query_fit
    assert (found.question_similarity, fit.mismatch_type) == (cosine, kind)
    assert found.rule_id == rule if rule else found.rule_id not in ("R08", "R09")
    assert [question.passage_id for question in fit.suggested_questions] == ["tapir-7"] * 3
    assert "okapi" not in json.dumps(llm.requests[1])
    assert asked(llm.requests[2])["rule"]["root_cause"] == RULES[found.rule_id].root_cause


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        (suggests("One?", "Two?", "Three?", passage="p9"), "too_few"),
        (suggests("One?", "ONE?", "Two?"), "too_few"),
        (suggests("One?", "Two?", "Seen https://example.com?"), "too_few"),
        (fails(400), "http_400"),
    ],
)
def test_unusable_questions_leave_the_fit_as_it_was(llm, analysing, step, cause):
    llm.script(UNANSWERED, step, words())
    found = analysing()(MISSED)
    fit = found.forensics.query_fit
    assert (fit.triggered, fit.suggested_questions, found.question_similarity) == (True, (), None)
    assert found.wording.rejected["suggested_questions"] == cause


def test_at_most_five_questions_are_kept_and_without_embeddings_they_decide_nothing(llm, analysing):
    llm.script(UNANSWERED, suggests(*(f"Question {n}?" for n in range(7))), words())
    found = analysing()(MISSED)
    assert (len(found.forensics.query_fit.suggested_questions), found.question_similarity) == (5, None)
