import json
import threading

import pytest

from gate.evaluation.candidates import load_candidates
from gate.evaluation.runs import load_pipelines
from gate.settings import load_settings
from tests.support.requests import ESCALATED, RELEASED
from tests.support.scripted_llm import ScriptedLLM, approves, fails, says, verdict

GOOD = RELEASED | {"id": "good", "grounded": True}
MISSED = RELEASED | {"id": "missed", "grounded": False}
DOUBTS = says(verdict(label="unsupported", sufficiency_score=0.2, gate_decision="hold"))


@pytest.fixture
def api(monkeypatch):
    with ScriptedLLM() as server:
        for name in server.env:
            monkeypatch.setenv(name, server.env[name])
        yield server


def flips(run):
    return [tuple(flip.values()) for flip in run["against_first"]["flips"]]


def answered(version, request, **extra):
    return request | {"generator": {"prompt_version": version}} | extra


def test_prompts_and_models_are_compared_by_flips_tokens_and_given_prices(evaluate, api, tmp_path):
    (tmp_path / "trial").mkdir()
    (tmp_path / "trial/wary.txt").write_text("Doubt everything.")
    (tmp_path / "trial/matrix.toml").write_text(
        '[candidates.shipped]\n[candidates.wary]\njudge_prompt_file = "wary.txt"\n'
        '[candidates.unpriced]\njudge_model = "other"\n'
    )
    api.script(lambda request: DOUBTS if request["system"] == "Doubt everything." else approves(request))
    options = ["--candidates", "trial/matrix.toml", "--input-price", 1, "--output-price", 5, "--json"]
    priced = "name=priced judge_model=big input_price=10 output_price=0"
    runs = evaluate([GOOD, MISSED], *options, "--candidate", priced, "--results", "out.jsonl").runs

    assert [run["name"] for run in runs] == ["shipped", "wary", "unpriced", "priced"]
    assert [request["model"] for request in api.requests[4:]] == ["other", "other", "big", "big"]
    assert flips(runs[1]) == [("good", "release", "hold", "broken"), ("missed", "release", "hold", "fixed")]
    assert flips(runs[2]) == []
    assert {(run["input_tokens"], run["output_tokens"]) for run in runs} == {(200, 40)}
    assert [run["cost"] for run in runs] == [0.0004, 0.0004, None, 0.002]
    cases = [json.loads(line) for line in (tmp_path / "out.jsonl").read_text().splitlines()]
    expected = {"candidate": "wary", "case": "missed", "decision": "hold", "flipped_from": "release"}
    assert (len(cases), cases[3] | expected | {"correct": True, "cost": 0.0002}) == (8, cases[3])


def test_rows_run_together_but_never_past_the_judges_cap(evaluate, api, monkeypatch):
    monkeypatch.setenv("GATE_JUDGE_MAX_IN_FLIGHT", "3")
    together = threading.Barrier(3, timeout=4)
    seen = []

    def in_threes(request):
        together.wait()
        seen.append(len(api.requests))
        together.wait()
        return approves(request)

    api.script(in_threes)
    assert evaluate([GOOD] * 6, "--json", "--concurrency", 50).runs[0]["decisions"]["release"] == 6
    assert seen == [3, 3, 3, 6, 6, 6]


def test_a_failing_judge_is_reported_and_cannot_pass_the_limit(evaluate, api):
    api.script(fails(401))
    done = evaluate([GOOD, MISSED], "--json", "--max-false-release", 1)
    assert (done.status, done.runs[0]["unchecked"], done.runs[0]["input_tokens"]) == (1, 2, None)
    assert "a checker failed on 2 of 2 rows" in done.err
    assert "401" in done.err


def test_a_candidates_policy_overrules_the_rows_and_every_candidate_must_pass(evaluate, api):
    api.script(says(verdict(sufficiency_score=0.8)))
    options = [f"--candidate={one}" for one in ("name=now", "policy=regulated", "threshold=0.85")]
    done = evaluate([GOOD | {"policy": "default"}], *options, "--json", "--max-false-release", 0)
    assert [flips(run)[0][2] for run in done.runs[1:]] == ["escalate", "hold"]
    assert (done.status, [run["passed"] for run in done.runs]) == (1, [True, False, False])


def test_generator_prompt_versions_are_matched_by_id_and_need_no_labels(evaluate):
    old = [answered("v1", RELEASED, id="a"), answered("v1", RELEASED, id="b")]
    new = [answered("v2", ESCALATED, id="b"), answered("v2", RELEASED, id="a"), answered("v2", GOOD)]
    done = evaluate(old, new, "--json")
    assert (done.status, [run["name"] for run in done.runs]) == (0, ["v1", "v2"])
    assert flips(done.runs[1]) == [("b", "release", "escalate", None)]
    assert done.runs[0]["false_release"]["rate"] is None
    assert "2 in common" in done.err


def test_a_case_given_twice_for_one_version_is_a_bad_row(evaluate):
    done = evaluate([answered(version, GOOD) for version in ("v1", "v2", "v2")])
    assert done.status == 2
    assert "line 3: An earlier row" in done.err


def test_versions_that_share_no_case_are_one_data_set(evaluate):
    assert len(evaluate([answered("v1", GOOD), answered("v2", MISSED)], "--json").runs) == 1


def test_candidates_with_the_same_verifier_share_it():
    first, second = load_pipelines(load_candidates(load_settings(), None, ["threshold=1", "deadline=9"], {}))
    assert first.verifier is second.verifier
    assert second.deadline == 9


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["treshold=0.9"], "Did you mean `threshold`?"),
        (["threshold=9"], "`threshold`: Input should be less"),
        (["threshold=0.5 threshold=0.6"], "repeats a key"),
        (["strict"], "KEY=VALUE"),
        (["name='a"], "not closed"),
        (["policy=none"], "one of: default"),
        (["input_price=1"], "`output_price`"),
        (["judge_model=big"], "LLM judge off"),
        (["name=a", "name=a"], "Two candidates"),
    ],
)
def test_a_bad_candidate_is_named_with_its_fault(evaluate, options, words):
    done = evaluate([GOOD], *(f"--candidate={option}" for option in options))
    assert (done.status, done.out) == (2, "")
    assert words in done.err


@pytest.mark.parametrize("text", ["", "[strict]\nthreshold = 1", "[[candidates]]", "[candidates]\na = 1"])
def test_a_candidates_file_of_another_shape_is_refused(evaluate, tmp_path, text):
    (tmp_path / "matrix.toml").write_text(text)
    assert "such as [candidates.strict]" in evaluate([GOOD], "--candidates", "matrix.toml").err
