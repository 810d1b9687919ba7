"""`gate` commands run in the test's own process, which saves the imports of a new one."""

import json
import logging
import sys
from contextlib import contextmanager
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
    def json(self):
        return json.loads(self.out)

    @property
    def runs(self):
        return self.json["candidates"]


@contextmanager
def commands(tmp_path, monkeypatch, capsys):
    """Gives a function that runs one, in an empty folder. A list of rows stands for a file of them."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(logging.root, "handlers", [])
    logs = structlog.get_config().copy()

    def run(command, *arguments):
        words = []
        for argument in arguments:
            if isinstance(argument, list):
                lines = (row if isinstance(row, str) else json.dumps(row) for row in argument)
                argument = f"rows{len(words)}.jsonl"
                (tmp_path / argument).write_text("\n".join(lines))
            words.append(str(argument))
        monkeypatch.setattr(sys, "argv", ["gate", command, *words])
        with pytest.raises(SystemExit) as stop:
            main()
        return Done(stop.value.code or 0, *capsys.readouterr())

    yield run
    structlog.configure(**logs)
    logging.captureWarnings(False)
