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
from gate.models.catalog import EMBEDDING, ENTAILMENT
from gate.verifier.settings import VerifierSettings

_USUAL_PORT = 8000
_MOST_CASES = 700
_ROUND = 40
_FAST = (
    "This is the fast verifier, which downloads nothing and errs often on reworded answers like these.\n"
    "For the default one: GATE_VERIFIER=standard make demo"
)


def main() -> None:
    """The entry point."""
    parser = argparse.ArgumentParser(prog="make demo", description=__doc__)
    parser.add_argument("--port", type=int, help=f"default: {_USUAL_PORT}, or any free one if that is taken")
    parser.add_argument("--cases", type=int, default=240, help="how many answers to send (default: 240)")
    given = parser.parse_args()
    if not 1 <= given.cases <= _MOST_CASES:
        parser.error(f"--cases must be from 1 to {_MOST_CASES}")
    for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(stop, lambda *_: sys.exit(0))

    port = _default_port() if given.port is None else given.port
    models = _models()
    print(_FAST if models["verifier"] == "fast" else "Loading the standard verifier...", flush=True)
    with (
        tempfile.TemporaryDirectory(prefix="gate-demo-") as name,
        _gate(Path(name), port, models) as (gate, url),
    ):
        print(f"Console: {url}/console\nSending {given.cases} model-written answers...", flush=True)
        traffic, rows = Traffic(url), examples(given.cases)
        try:
            # In rounds, so that every page has something to show within seconds.
            for start in range(0, len(rows), _ROUND):
                traffic.send(rows[start : start + _ROUND])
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


def _models() -> dict[str, str]:
    """The standard verifier if its models are here already. The demo waits for no download unless told to."""
    folder = Path(os.environ.get("GATE_MODELS_DIR") or VerifierSettings().models_dir).expanduser().absolute()
    ready = all(any(folder.glob(f"*-{one.revision[:12]}-{one.layout}")) for one in (ENTAILMENT, EMBEDDING))
    verifier = os.environ.get("GATE_VERIFIER") or ("standard" if ready else "fast")
    return {"verifier": verifier, "models_dir": str(folder)}


@contextmanager
def _gate(folder: Path, port: int, models: dict[str, str]) -> Iterator[tuple["subprocess.Popen[bytes]", str]]:
    # None of the user's other settings: they could name a real store, a webhook or a paid judge.
    environment = {name: value for name, value in os.environ.items() if not name.upper().startswith("GATE_")}
    settings = {"data_dir": "data", "sample_rate": 0.8, **models}
    toml = "".join(f"{name} = {json.dumps(value, ensure_ascii=False)}\n" for name, value in settings.items())
    (folder / "gate.toml").write_text(toml, "utf-8")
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
