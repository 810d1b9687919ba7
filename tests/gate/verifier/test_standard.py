"""The standard verifier, with the real entailment model."""

import json
import math
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gate.claims import build_case
from gate.compose import assess
from gate.models.entailment import EntailmentModel
from gate.verifier import entailment_folder
from gate.verifier.settings import VerifierSettings
from gate.verifier.standard import StandardVerifier
from rules.policy import Policy
from rules.release import apply_policy
from rules.trace import Trace
from tests.support.outcomes import OUTCOMES, SHOP, is_met
from tests.support.servers import free_port, run_gate

# Logits from the published float32 weights in PyTorch, for (premise, hypothesis) pairs.
REFERENCE = json.loads((Path(__file__).parents[2] / "cases" / "entailment_reference.json").read_text("utf-8"))
LEASE = [
    "The tenant pays the landlord a deposit of 900 euros. Pets may be kept unless they weigh over 20 kg.",
    "The landlord does not insure the tenant's furniture. Rent rises every January.",
]


@pytest.fixture(scope="module")
def model():
    return EntailmentModel(entailment_folder(VerifierSettings()), threads=2)


@pytest.fixture(scope="module")
def verifier(model):
    return StandardVerifier(model)


def rule(verifier, **request):
    trace = Trace.model_validate(request)
    case = build_case(trace)
    return apply_policy(assess(trace, case, verifier.verify(case, math.inf), None), Policy())


def test_the_converted_model_agrees_with_the_published_one(model):
    results = dict(model.infer([(row["premise"], row["hypothesis"]) for row in REFERENCE]))
    ours = np.array([results[place].logits for place in range(len(REFERENCE))])
    theirs = np.array([row["logits"] for row in REFERENCE])
    assert np.abs(ours - theirs).mean() < 0.3
    assert np.corrcoef(ours.ravel(), theirs.ravel())[0, 1] > 0.98


def test_a_result_does_not_depend_on_its_batch(model):
    ours, other = ("The sky is blue today.", "It is blue."), ("The sea is red today.", "It is red.")
    assert np.array_equal(dict(model.infer([ours]))[0].state, dict(model.infer([other, ours]))[1].state)


@pytest.mark.parametrize("name", [name for name in OUTCOMES if OUTCOMES[name][0] != "4xx"])
def test_each_case_gets_its_outcome(verifier, name):
    expected, request = OUTCOMES[name]
    assert is_met(expected, rule(verifier, **request).decision)


@pytest.mark.parametrize(
    ("grounded", "faulty"),
    [
        (
            "Your furniture isn't covered by the landlord's insurance.",
            "Your furniture is covered by the landlord's insurance.",
        ),
        ("The rent goes up each January.", "The rent goes down each January."),
        (
            "The tenant gives the landlord €900 as a deposit.",
            "The landlord gives the tenant €900 as a deposit.",
        ),
        ("You can have a pet if it weighs no more than 20 kg.", "You can have a pet of any weight."),
    ],
)
def test_a_reworded_answer_is_released_and_its_faulty_twin_withheld(verifier, grounded, faulty):
    assert rule(verifier, answer=grounded, passages=LEASE).decision == "release"
    assert rule(verifier, answer=faulty, passages=LEASE).decision != "release"


@settings(max_examples=8)
@given(
    st.lists(
        st.sampled_from(["Dogs are welcome.", "It comes in red.", "You get a refund for two weeks."]),
        min_size=1,
        max_size=2,
    )
)
def test_appending_supported_text_never_raises_the_score(verifier, sentences):
    answer = " ".join(sentences)
    padded = rule(verifier, answer=f"{answer} The shop shuts on Sundays.", passages=SHOP)
    assert padded.score <= rule(verifier, answer=answer, passages=SHOP).score


def test_a_claim_that_the_model_cannot_read_is_not_released():
    class Unable:
        def infer(self, pairs):
            return iter(())

    assert (
        rule(StandardVerifier(Unable()), answer="The rent goes up each January.", passages=LEASE).score < 0.1
    )


def test_a_missing_model_stops_the_start_and_names_the_fast_verifier(tmp_path):
    env = {
        "GATE_VERIFIER": "standard",
        "GATE_MODELS_DIR": tmp_path / "models",
        "HF_HUB_OFFLINE": 1,
        "HF_HOME": tmp_path,
        "HF_ENDPOINT": f"http://127.0.0.1:{free_port()}",
    }
    done = run_gate("check", "-", cwd=tmp_path, stdin=b'{"answer": "Hi"}', env=env)
    assert (done.returncode, done.stdout) == (2, "")
    assert "GATE_VERIFIER=fast" in done.stderr
    assert "Traceback" not in done.stderr


def test_other_weights_in_a_local_folder_are_refused(tmp_path):
    for name in ("config.json", "tokenizer.json", "model.safetensors"):
        (tmp_path / name).write_text("{}")
    env = {"GATE_MODELS_DIR": tmp_path / "models", "GATE_ENTAILMENT_MODEL_DIR": tmp_path}
    done = run_gate("models", "pull", cwd=tmp_path, env=env)
    assert done.returncode == 2
    assert "does not hold the weights" in done.stderr


def test_pulled_models_run_with_no_network(tmp_path):
    pulled = json.loads(run_gate("models", "pull", "--json", cwd=tmp_path).stdout)
    (tmp_path / "copy").symlink_to(pulled["models_dir"], target_is_directory=True)
    env = {"GATE_VERIFIER": "standard", "GATE_MODELS_DIR": tmp_path / "copy", "HF_HUB_OFFLINE": 1}
    request = json.dumps({"answer": "The rent goes up each January.", "passages": LEASE}).encode()
    done = run_gate("check", "-", "--json", cwd=tmp_path, stdin=request, env=env)
    assert (done.returncode, json.loads(done.stdout)["judge"]["model"]) == (0, "standard")
