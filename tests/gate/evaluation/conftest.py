from functools import partial

import pytest

from tests.support.commands import commands


@pytest.fixture
def evaluate(tmp_path, monkeypatch, capsys):
    with commands(tmp_path, monkeypatch, capsys) as run:
        yield partial(run, "eval")
