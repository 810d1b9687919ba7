"""The README's first example, run as written."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

README = (Path(__file__).parents[1] / "README.md").read_text("utf-8")


def shown_of(reply, shown):
    """The parts of the reply that the README shows."""
    if isinstance(shown, dict):
        return {key: shown_of(reply[key], value) for key, value in shown.items()}
    if isinstance(shown, list):
        return [shown_of(*pair) for pair in zip(reply, shown, strict=True)]
    return reply


@pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")
def test_the_curl_example_prints_what_the_readme_shows(gate_server):
    command = re.search(r"```sh\n(curl .*?)```", README, re.DOTALL)[1]
    shown = json.loads(re.search(r"```json\n(.*?)```", README, re.DOTALL)[1])
    printed = subprocess.check_output(command.replace("http://127.0.0.1:8000", gate_server.url), shell=True)
    assert shown_of(json.loads(printed), shown) == shown
