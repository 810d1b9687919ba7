"""Starts a gate in a temporary folder, fills it, and serves until it is stopped."""

import argparse
import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from demo.traffic import Traffic, examples

_USUAL_PORT = 8000
_MOST_CASES = 700


def main() -> None:
    """The entry point."""
    parser = argparse.ArgumentParser(prog="make demo", description=__doc__)
    parser.add_argument("--port", type=int, help=f"default: {_USUAL_PORT}, or any free one if that is taken")
    parser.add_argument("--cases", type=int, default=400, help="how many answers to send (default: 400)")
    given = parser.parse_args()
    if not 1 <= given.cases <= _MOST_CASES:
        parser.error(f"--cases must be from 1 to {_MOST_CASES}")
    for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(stop, lambda *_: sys.exit(0))

    port = _default_port() if given.port is None else given.port
    with tempfile.TemporaryDirectory(prefix="gate-demo-") as name, _gate(Path(name), port) as (gate, url):
        print(f"Console: {url}/console\nSending {given.cases} model-written answers...", flush=True)
        traffic = Traffic(url)
        try:
            traffic.send(examples(given.cases))
            traffic.label()
            traffic.review()
        except OSError as error:
            sys.exit(f"The demo could not fill its gate: {error}")
        print(f"Ready. Commands reach this gate with --config {name}/gate.toml")
        print("Ctrl-C stops it and deletes its data.", flush=True)
        sys.exit(gate.wait())


def _default_port() -> int:
    try:
        socket.create_server(("127.0.0.1", _USUAL_PORT)).close()
    except OSError:
        return 0
    return _USUAL_PORT


@contextmanager
def _gate(folder: Path, port: int) -> Iterator[tuple["subprocess.Popen[bytes]", str]]:
    # None of the user's settings but the verifier: they could name a real store, a webhook or a paid judge.
    environment = {name: value for name, value in os.environ.items() if not name.upper().startswith("GATE_")}
    verifier = json.dumps(os.environ.get("GATE_VERIFIER") or "fast")
    (folder / "gate.toml").write_text(f'data_dir = "data"\nsample_rate = 0.6\nverifier = {verifier}\n')
    log = folder / "gate.log"
    command = [sys.executable, "-m", "gate", "serve", "--port", str(port)]
    with log.open("wb") as output:
        gate = subprocess.Popen(command, cwd=folder, env=environment, stdout=output)
    try:
        while not (lines := [line for line in log.read_text().split("\n")[:-1] if '"listening"' in line]):
            if gate.poll() is not None:
                sys.exit(gate.returncode or 1)
            time.sleep(0.05)
        yield gate, json.loads(lines[0])["url"]
    finally:
        gate.terminate()
        gate.wait()


main()
