"""Turning the judge on, and what its settings put on the wire."""

import subprocess
import sys

import pytest

from gate.errors import SetupError
from prompts.judge import JUDGE_PROMPTS, JudgeReply
from tests.support.scripted_llm import DUMMY_KEY, system_of


def test_a_key_alone_neither_turns_the_judge_on_nor_imports_the_sdk(llm):
    code = "import sys, gate.judge as j; print(j.load_judge(j.JudgeSettings()), sys.argv[1] in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code, llm.provider], text=True) == "None False\n"


@pytest.mark.parametrize(
    ("suffix", "value"),
    [("API_KEY", "one\ntwo"), ("BASE_URL", "localhost:8080"), ("BASE_URL", "http://localhost:port")],
)
def test_a_bad_key_or_address_stops_the_start_and_names_the_variable(llm, judged, monkeypatch, suffix, value):
    name = f"{llm.provider.upper()}_{suffix}"
    monkeypatch.setenv(name, value)
    with pytest.raises(SetupError, match=name):
        judged()


def test_the_providers_own_api_needs_its_key_and_takes_no_other_credential(llm, judged, monkeypatch):
    name = f"{llm.provider.upper()}_API_KEY"
    monkeypatch.setenv("ANTHROPIC_AUTH_TOKEN", "another-dummy")
    monkeypatch.setenv("OPENAI_ADMIN_KEY", "another-dummy")
    monkeypatch.setenv(name, "")
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)
    with pytest.raises(SetupError, match=name):
        judged()


def test_an_unknown_prompt_version_lists_the_known_ones(judged):
    with pytest.raises(SetupError, match="judge-v1"):
        judged(judge_prompt="judge-v0")


@pytest.mark.parametrize(
    ("content", "cause"), [(None, "No such file"), (b" \n", "empty"), (b"\xff", "UTF-8")]
)
def test_an_unusable_prompt_file_stops_the_start(judged, tmp_path, content, cause):
    path = tmp_path / "prompt.txt"
    if content:
        path.write_bytes(content)
    with pytest.raises(SetupError, match=cause):
        judged(judge_prompt_file=path)


def test_an_operators_prompt_is_sent_as_written_and_versioned_by_its_text(llm, judged, tmp_path):
    versions = []
    for name, text in [("a", "Be strict."), ("b", "Be strict."), ("a", "Be very strict.")]:
        (tmp_path / name).write_text(text)
        versions.append(judged(judge_prompt_file=tmp_path / name).decide().judge.prompt_version)
        assert system_of(llm.requests[-1]) == text
    assert versions[0] == versions[1] != versions[2]


@pytest.mark.parametrize("llm", ["anthropic"], indirect=True)
def test_by_default_it_asks_for_structured_output_without_thinking_or_sampling(llm, judged):
    judged().decide()
    (request,) = llm.requests
    assert request.keys() == {"model", "system", "messages", "max_tokens", "thinking", "output_config"}
    assert (request["system"], request["thinking"]) == (
        JUDGE_PROMPTS["judge-v1"].system,
        {"type": "disabled"},
    )
    schema = request["output_config"]["format"]["schema"]
    assert (schema["required"], schema["additionalProperties"]) == (list(JudgeReply.model_fields), False)
    assert DUMMY_KEY in str(llm.headers[0])


@pytest.mark.parametrize("llm", ["anthropic"], indirect=True)
def test_settings_reach_the_wire(llm, judged):
    judged(
        judge_model="other",
        judge_temperature=0,
        judge_effort="low",
        judge_thinking="model_default",
        judge_structured_output=False,
    ).decide()
    (request,) = llm.requests
    assert (request["model"], request["temperature"], request["output_config"]) == (
        "other",
        0,
        {"effort": "low"},
    )
    assert "thinking" not in request


def test_the_version_follows_what_can_change_a_score_and_nothing_else(llm, judged, monkeypatch, tmp_path):
    def version(**settings):
        return judged(**settings).pipeline.judge.version

    (tmp_path / "prompt").write_text("Be strict.")
    versions = [
        version(),
        version(judge_model="other"),
        version(judge_temperature=0),
        version(judge_thinking="adaptive"),
        version(judge_effort="low"),
        version(judge_structured_output=False),
        version(judge_prompt_file=tmp_path / "prompt"),
    ]
    monkeypatch.setenv(f"{llm.provider.upper()}_API_KEY", "rotated-dummy")
    assert version(judge_deadline=9, judge_max_in_flight=1) == versions[0]
    monkeypatch.setenv(llm.url_variable, f"{llm.url}/other")
    assert len({*versions, version()}) == 8
