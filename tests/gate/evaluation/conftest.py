import json
import logging
import sys
from dataclasses import dataclass

import pytest
import structlog

from gate.cli import main


@dataclass
class Done:
    status: int
    out: str
    err: str

    @property
    def runs(self):
        return json.loads(self.out)["candidates"]


@pytest.fixture
def evaluate(tmp_path, monkeypatch, capsys):
    """Runs `gate eval` in this process, in an empty folder. A list of rows stands for a file of them."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(logging.root, "handlers", [])
    logs = structlog.get_config().copy()

    def run(*arguments):
        words = []
        for argument in arguments:
            if isinstance(argument, list):
                lines = (row if isinstance(row, str) else json.dumps(row) for row in argument)
                argument = f"rows{len(words)}.jsonl"
                (tmp_path / argument).write_text("\n".join(lines))
            words.append(str(argument))
        monkeypatch.setattr(sys, "argv", ["gate", "eval", *words])
        with pytest.raises(SystemExit) as stop:
            main()
        return Done(stop.value.code or 0, *capsys.readouterr())

    yield run
    structlog.configure(**logs)
    logging.captureWarnings(False)
