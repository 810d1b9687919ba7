import json
from pathlib import Path

import pytest

from tests.support.commands import commands


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    with commands(tmp_path, monkeypatch, capsys) as run:
        yield run


@pytest.fixture(scope="session")
def records():
    """One case, as each library serialised it."""
    return json.loads((Path(__file__).with_name("samples") / "records.json").read_text())
