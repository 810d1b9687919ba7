from pathlib import Path

import pytest

from gate.errors import SetupError
from gate.settings import Settings, load_settings, unknown_variables


@pytest.fixture(autouse=True)
def toml(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path / "gate.toml"


def test_flags_beat_variables_which_beat_the_file(toml, monkeypatch):
    toml.write_text("port = 1\nworkers = 2\ndeadline = 3")
    monkeypatch.setenv("GATE_PORT", "4")
    monkeypatch.setenv("GATE_WORKERS", "5")
    monkeypatch.setenv("GATE_DEADLINE", "")
    settings = load_settings(port=6, workers=None)
    assert (settings.port, settings.workers, settings.deadline) == (6, 5, 3)


def test_the_file_is_the_flags_then_the_variables_then_the_one_here(toml, monkeypatch):
    for port, name in enumerate(("gate.toml", "variable.toml", "flag.toml")):
        toml.with_name(name).write_text(f"port = {port}")
    monkeypatch.setenv("GATE_CONFIG", "variable.toml")
    assert (load_settings(Path("flag.toml")).port, load_settings().port) == (2, 1)


def test_a_named_file_must_exist():
    with pytest.raises(SetupError, match=r"Cannot read absent\.toml"):
        load_settings(Path("absent.toml"))


def test_with_no_file_the_built_in_policies_are_there():
    assert {name: p.threshold for name, p in load_settings().policies.items()} == {
        "default": 0.7,
        "regulated": 0.9,
    }


def test_a_table_changes_a_built_in_policy_field_by_field(toml):
    toml.write_text('[policies.regulated]\nmode = "shadow"\n[policies.faq]\nthreshold = 0.5')
    policies = load_settings().policies
    regulated = policies["regulated"]
    assert (regulated.mode, regulated.threshold, regulated.risk_level) == ("shadow", 0.9, "high")
    assert (policies["faq"].threshold, policies["default"].threshold) == (0.5, 0.7)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_is_read(toml, encoding):
    toml.write_bytes('[policies.default]\r\nfallback = "Désolé"\r\n'.encode(encoding))
    assert load_settings().policies["default"].fallback == "Désolé"


def test_a_path_in_the_file_is_relative_to_the_file(tmp_path):
    (tmp_path / "etc").mkdir()
    (tmp_path / "etc/gate.toml").write_text('data_dir = "data"')
    assert load_settings(tmp_path / "etc/gate.toml").data_dir == tmp_path / "etc/data"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sample_rat = 1", "unknown key `sample_rat`. Did you mean `sample_rate`"),
        ("[policies.a]\ntreshold = 1", "unknown key `policies.a.treshold`. Did you mean `threshold`"),
        ("threshold = 0.8", r"belongs in a table such as \[policies.default\]"),
        ("[policies.a]\nport = 1", "belongs above the first table"),
        ("[policies.a]\nthreshold = 70", "`policies.a.threshold`: .*less than or equal to 1"),
        ("deadline = nan", "`deadline`"),
        ("port = ", "not valid TOML"),
    ],
)
def test_a_mistake_in_the_file_stops_the_start_and_is_named(toml, text, message):
    toml.write_text(text)
    with pytest.raises(SetupError, match=f"gate.toml.*{message}"):
        load_settings()


def test_a_bad_variable_is_named_and_its_value_is_not_shown(monkeypatch):
    monkeypatch.setenv("GATE_HASH_KEY", "tooshort")
    with pytest.raises(SetupError, match="GATE_HASH_KEY") as raised:
        load_settings()
    assert "tooshort" not in str(raised.value)


def test_a_misspelt_variable_is_noticed(monkeypatch):
    monkeypatch.setenv("GATE_JUGDE", "anthropic")
    assert unknown_variables() == ["GATE_JUGDE"]


def test_every_setting_is_in_the_manual():
    manual = "".join(page.read_text() for page in (Path(__file__).parents[2] / "docs").glob("*.md"))
    assert [
        n for n in Settings.model_fields if f"`{n}`" not in manual and f"GATE_{n.upper()}" not in manual
    ] == []
