import json

import pytest

from gate.files.columns import Columns
from gate.files.reader import read_rows
from gate.refusal import Refusal
from gate.shapes.settings import parse_map_flags
from tests.support.commands import commands


@pytest.fixture(scope="module")
def rows(tmp_path_factory):
    """Reads bytes or text from a file with no telling name. A bad row is `place: why`."""
    path = tmp_path_factory.mktemp("files") / "file"

    def read(content, *paths, limit=10**6, **options):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return [
            f"{row.place}: {row.content.detail}" if isinstance(row.content, Refusal) else json.loads(row.body)
            for row in read_rows(str(path), Columns(parse_map_flags(paths)), limit, **options)
        ]

    return read


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("GATE_DATA_DIR", str(tmp_path / "data"))
    with commands(tmp_path, monkeypatch, capsys) as run:
        yield run
