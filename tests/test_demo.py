"""What `make demo` runs."""

import subprocess
import sys
from pathlib import Path

import httpx

from tests.support.servers import clean_environment


def test_the_demo_fills_a_gate_of_its_own_and_leaves_nothing_behind(tmp_path, redis_server):
    own = {
        "GATE_REDIS_URL": redis_server.url,
        "GATE_REDIS_PREFIX": "real:",
        "GATE_DATA_DIR": tmp_path / "real",
    }
    command = [sys.executable, "-m", "demo", "--port", "0", "--cases", "48"]
    root, environment = Path(__file__).parents[1], clean_environment(**own)
    with subprocess.Popen(command, cwd=root, env=environment, stdout=subprocess.PIPE, text=True) as demo:
        try:
            console = next(line for line in demo.stdout if line.startswith("Console: ")).split()[1]
            config = Path(
                next(line for line in demo.stdout if "Ready" in line).partition("--config ")[2].strip()
            )
            with httpx.Client(base_url=console.removesuffix("/console"), trust_env=False) as gate:
                decisions = gate.get("/v1/decisions").json()["items"]
                assert len(decisions) == 48
                assert {one["policy"]["mode"] for one in decisions} == {"enforce", "shadow"}
                sample = gate.get("/v1/stats").json()["sample"]
                assert sample["labelled"] and sample["unlabelled"]
                labelled = gate.get("/v1/labels").json()["items"][0]["id"]
                assert gate.get(f"/v1/decisions/{labelled}").json()["label"]["reviewer"] == "model-labelled"
                assert gate.get("/v1/reviews").json()["items"]
                assert "95% interval" in gate.get("/console").text and config.exists()
        finally:
            demo.terminate()
    assert demo.returncode == 0 and not config.parent.exists()
    assert not redis_server.client.keys("real:*") and not (tmp_path / "real").exists()
