"""Where tokens come from, and what stops the start."""

import json
import tomllib

import pytest
from typer.testing import CliRunner

from gate.access.identity import Identity
from gate.access.tokens import Tokens, digest_of
from gate.cli import app
from gate.errors import SetupError
from gate.http.loopback import check_host
from gate.settings import Settings, load_settings
from gate.shadow.app import create_worker_app

SECRET = "0123456789abcdef-MARKER-0123"
ADMIN = '[tokens.a]\nrole = "admin"\n'


@pytest.fixture
def load(tmp_path, monkeypatch):
    def tokens(config="", **variables):
        (tmp_path / "gate.toml").write_text(config)
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        return Tokens(load_settings(tmp_path / "gate.toml"))

    return tokens


@pytest.mark.parametrize(
    "source", [f'token = "{SECRET}"', f'sha256 = "{digest_of(SECRET).upper()}"', 'file = "a"']
)
def test_a_table_holds_the_token_its_digest_or_a_file_beside_it(load, tmp_path, source):
    (tmp_path / "a").write_text(f"{SECRET}\r\n")
    tokens = load(ADMIN + source)
    assert tokens.find(SECRET).identity == Identity("a", "admin")
    assert [tokens.find(other) for other in ("", SECRET[:-1], SECRET.upper(), digest_of(SECRET))] == [
        None
    ] * 4


def test_variables_add_up(load):
    tables = json.dumps({"b": {"role": "reviewer", "token": SECRET * 2}})
    tokens = load(GATE_CALLER_TOKEN=f"{SECRET}\n", GATE_TOKENS=tables)
    assert tokens.find(SECRET).identity == Identity("caller", "caller", ("default",))
    assert tokens.find(SECRET * 2).identity == Identity("b", "reviewer")


def test_a_short_token_does_not_get_in_by_its_digest(load):
    assert load(f'{ADMIN}sha256 = "{digest_of("admin")}"').find("admin") is None


@pytest.mark.parametrize(
    ("config", "variables", "message"),
    [
        ("", {"GATE_ADMIN_TOKEN": ""}, "GATE_ADMIN_TOKEN is set but empty"),
        ("", {"GATE_TOKENS": " "}, "GATE_TOKENS is set but empty"),
        ("", {"GATE_TOKENS": "null"}, "GATE_TOKENS is set but empty"),
        ("", {"GATE_TOKENS": "{}"}, "at least one table"),
        ("", {"GATE_TOKENS": SECRET}, "GATE_TOKENS.*a JSON object"),
        ("", {"GATE_TOKENS": json.dumps({SECRET: "admin"})}, "a table for each name"),
        ("", {"GATE_TOKENS": json.dumps({SECRET: {"role": "admin"}})}, "exactly one of"),
        ("", {"GATE_METRICS_TOKEN": "MARKER"}, "GATE_METRICS_TOKEN.*24 to 512"),
        ("", {"GATE_ADMIN_TOKEN": SECRET, "GATE_CALLER_TOKEN": SECRET}, "`caller` and `admin` are the same"),
        (f'{ADMIN}sha256 = "{digest_of(SECRET)}"', {"GATE_ADMIN_TOKEN": SECRET}, "are the same"),
        (f'[tokens.admin]\nrole = "admin"\ntoken = "{SECRET}x"', {"GATE_ADMIN_TOKEN": SECRET}, "one name"),
        ("[tokens]", {}, "at least one table"),
        ('admin_token = ""', {}, "24 to 512"),
        (f'{ADMIN}token = ""', {}, "Token `a`: `token`.*24 to 512"),
        (f'{ADMIN}token = "{SECRET} é"', {}, "ASCII"),
        (f'{ADMIN}sha256 = "{SECRET}"', {}, "64 hexadecimal"),
        (f'{ADMIN}sha256 = "{digest_of("")}"', {}, "an empty token"),
        (f'{ADMIN}file = "{SECRET}"', {}, "cannot read its `file`"),
        (f'{ADMIN}file = "empty"', {}, "must hold 24 to 512"),
        (f'{ADMIN}file = "empty"\ntoken = "{SECRET}"', {}, "exactly one of"),
        (f'{ADMIN}secret = "{SECRET}"', {}, "Unknown key `secret`"),
        (f'{ADMIN}token = "{SECRET}"\npolicies = ["default"]', {}, "Only a caller"),
        (f'[tokens.a]\nrole = "{SECRET}"\ntoken = "{SECRET}"', {}, "`role`.*'reviewer'"),
        (f'[tokens.a]\nrole = "caller"\ntoken = "{SECRET}"\npolicies = []', {}, "`policies`.*at least 1"),
        (f'[tokens.a]\nrole = "caller"\ntoken = "{SECRET}"\npolicies = ["x"]', {}, "unknown policy `x`"),
    ],
)
def test_a_bad_token_stops_the_start_and_is_not_shown(load, tmp_path, config, variables, message):
    (tmp_path / "empty").touch()
    with pytest.raises(SetupError, match=message) as raised:
        load(config, **variables)
    assert "MARKER" not in str(raised.value)


def test_only_a_token_lets_a_gate_or_a_worker_leave_loopback(redis_server):
    check_host("0.0.0.0", Settings(metrics_token=SECRET))
    with pytest.raises(SetupError, match="GATE_ADMIN_TOKEN"):
        check_host("0.0.0.0", Settings())
    with pytest.raises(SetupError, match="Refusing to listen"):
        create_worker_app(Settings(worker_host="0.0.0.0"), redis_server.url)


def test_gate_token_prints_a_table_that_admits_the_token_and_does_not_hold_it(load):
    done = CliRunner().invoke(app, ["token", "app.eu", "--policy", "regulated"])
    token = done.stderr.splitlines()[0].split()[-1]
    assert token not in done.stdout and list(tomllib.loads(done.stdout)["tokens"]) == ["app.eu"]
    assert load(done.stdout).find(token).identity == Identity("app.eu", "caller", ("regulated",))
    assert isinstance(CliRunner().invoke(app, ["token", "a", "--role", "boss"]).exception, SetupError)
