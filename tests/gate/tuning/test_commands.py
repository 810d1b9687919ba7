import tomllib
from datetime import UTC, datetime, timedelta

import pytest

from audit.certificates import Certificates
from rules.policy import Policy
from tests.support.requests import ESCALATED, RELEASED
from tests.support.samples import fast_scorer
from tests.support.servers import free_port

TEN = ("--target", "0.1", "--json")


def fill(filled, good=60, **more):
    return [filled.add(0.6, True, **more) for _ in range(good)] + [
        filled.add(0.3, False, **more) for _ in range(9)
    ]


def status(filled, policy, scorer=None):
    (found,) = filled.run(
        Certificates(filled.sample).statuses({"default": (policy, scorer or fast_scorer())})
    )
    return found


def test_a_certificate_holds_once_applied_until_the_scorer_changes_and_warns_of_drift(
    filled, command, tmp_path
):
    fill(filled)
    done = command("calibrate", "--target", "0.1")
    lines = done.out[done.out.index("[policies") :]
    assert (done.status, tomllib.loads(lines)) == (0, {"policies": {"default": {"threshold": 0.6}}})
    applied = Policy(threshold=0.6)
    assert not status(filled, Policy()).applied
    assert (status(filled, applied).applied, status(filled, applied).drift) == (True, None)
    assert not status(filled, applied).void and status(filled, applied, "another").void
    (tmp_path / "gate.toml").write_text(lines)
    again = command("calibrate", *TEN).json
    assert (again["try_number"], again["threshold"], again["release_share"]) == (1, 0.6, 60 / 69)
    for _ in range(40):
        filled.add(0.1, rate=0.01)
    assert status(filled, applied).drift.drifted


def test_other_tries_on_the_same_labels_get_less_of_the_budget(filled, command):
    fill(filled, at=datetime.now(UTC) - timedelta(days=9))

    def tried(*arguments):
        found = command("calibrate", "--json", "--target", *arguments).json
        return found["try_number"], found["error_budget"]

    assert tried("0.001") == (1, 0.025)
    assert [tried(target)[0] for target in ("0.1", "0.2", "0.1", "0.2")] == [1, 2, 1, 2]
    fill(filled)
    assert tried("0.1", "--since", "1d") == (1, 0.025)
    assert tried("0.1") == (3, pytest.approx(0.05 / 12, rel=1e-4))


def test_skips_are_bad_and_other_scorers_policies_and_unsampled_labels_are_left_out(filled, command):
    fill(filled)
    filled.add(0.9, False, scorer_version="old")
    filled.add(0.9, False, name="regulated")
    skipped = [filled.add(0.9) for _ in range(8)]
    for one in skipped:
        filled.run(filled.sample.skip(one))
    done = command("calibrate", *TEN)
    assert (done.status, done.json["certified"], done.json["threshold"]) == (1, False, None)
    assert (done.json["labels"], done.json["skipped"], done.json["other_scorer"]) == (77, 8, 1)
    for one in skipped:
        filled.label(one, True)
    filled.add(0.9, False, rate=0)
    assert command("calibrate", *TEN).json["bad"] == 0


def test_a_file_needs_no_store_and_20_labels_are_refused(command, monkeypatch, tmp_path):
    monkeypatch.setenv("GATE_DATA_DIR", str(tmp_path / "data"))
    good, bad = RELEASED | {"grounded": True}, ESCALATED | {"grounded": False}
    refused = command("calibrate", [good] * 20, "--json")
    assert (refused.status, refused.json["labels"], refused.json["labels_needed"]) == (1, 20, 149)
    done = command("calibrate", [good] * 30 + [bad] * 10, *TEN)
    assert (done.status, done.json["release_share"], done.json["error_budget"]) == (0, 0.75, 0.05)
    assert command("calibrate", [good] * 30 + [RELEASED] * 5, *TEN).json["reason"] == "too_many_bad"
    assert not (tmp_path / "data").exists()


def test_a_files_certificate_is_stored_on_request(filled, command):
    assert command("calibrate", [RELEASED | {"grounded": True}] * 30, "--record", *TEN).status == 0
    assert status(filled, Policy()).certificate.labels == 30


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--target", "2"], "--target"),
        (["--target", "nan"], "--target"),
        (["--confidence", "95"], "--confidence"),
        (["--policy", "nope"], "default, regulated"),
        ([[RELEASED]], "No row has `grounded`"),
        ([[RELEASED | {"grounded": True}, "{"]], "line 2"),
    ],
)
def test_bad_input_names_its_cause(command, arguments, cause):
    done = command("calibrate", *arguments)
    assert (done.status, done.out) == (2, "") and cause in done.err


def test_replay_shows_flips_load_and_false_releases(filled, command, tmp_path):
    filled.add(0.95, True)
    caught, unlabelled = filled.add(0.75, False), filled.add(0.8)
    filled.add(0.95, contradicted=True)
    filled.add(0.75, scorer_version="old")
    filled.add(0.75, name="gone")
    (tmp_path / "new.toml").write_text("[policies.default]\nthreshold = 0.9")
    found = command("replay", "--config", "new.toml", "--json").json
    assert [(f["id"], f["after"], f["grounded"]) for f in found["flips"]] == [
        (caught, "hold", False),
        (unlabelled, "hold", None),
    ]
    assert [found[n] for n in ("replayed", "review_load_change", "needs_eval", "unknown_policy")] == [
        4,
        2,
        1,
        1,
    ]
    assert [found[side]["false_release"]["rate"] for side in ("before", "after")] == [0.5, 0]
    assert "2 of 4 decisions would flip" in command("replay", "--config", "new.toml").out


@pytest.mark.parametrize("setting", ['judge = "anthropic"', 'verifier = "standard"'])
def test_replay_sends_a_change_of_scorer_to_eval(filled, command, tmp_path, monkeypatch, setting):
    filled.add()
    if "verifier" in setting:
        monkeypatch.delenv("GATE_VERIFIER")
    monkeypatch.setenv("ANTHROPIC_BASE_URL", f"http://127.0.0.1:{free_port()}")
    (tmp_path / "new.toml").write_text(setting)
    done = command("replay", "--config", "new.toml")
    assert done.status == 2 and "`gate eval`" in done.err
