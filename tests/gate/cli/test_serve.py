import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx
import pytest
from redis import Redis

from audit.embedded import embedded_server
from tests.support.requests import RELEASED
from tests.support.servers import GateServer, run_gate, wait_for


def processes():
    """The parent of every live process, by its id."""
    table = subprocess.check_output(["ps", "-A", "-o", "pid=", "-o", "ppid=", "-o", "stat="], text=True)
    return {
        int(pid): int(parent) for pid, parent, state in map(str.split, table.splitlines()) if state[0] != "Z"
    }


def descendants(pid):
    children = {child for child, parent in processes().items() if parent == pid}
    return children.union(*map(descendants, children))


@pytest.mark.parametrize("workers", ["1", "2"])
def test_after_kill_9_under_traffic_nothing_is_left_running_and_no_decision_is_lost(tmp_path, workers):
    folder, returned = tmp_path / "my gate", []

    def send(gate):
        with suppress(httpx.TransportError):
            while (response := gate.post("/v1/gate", json=RELEASED)).status_code == 200:
                returned.append(response.json())
            # Workers drain for a moment after their parent, and so the store, has gone.
            assert response.status_code == 503

    with ThreadPoolExecutor(4) as pool, GateServer(folder, arguments=["--workers", workers]) as server:
        with embedded_server(folder / "data/store") as url, Redis.from_url(url) as client:
            store = client.info()["process_id"]
        family = descendants(server.process.pid)
        assert store in family
        senders = [pool.submit(send, server.client) for _ in range(4)]
        wait_for(lambda: len(returned) >= 40)
        server.process.kill()
        for sender in senders:
            sender.result(60)
        wait_for(lambda: not family & processes().keys())

    with GateServer(folder) as server:
        family = descendants(server.process.pid)
        for decision in returned:
            assert server.client.get(f"/v1/decisions/{decision['id']}").json()["claims"] == decision["claims"]
        assert server.stop() == 0
    wait_for(lambda: not family & processes().keys())


def test_erased_text_leaves_the_embedded_stores_files(tmp_path):
    def on_disk():
        with suppress(FileNotFoundError):
            return any(b"quokkaberry" in file.read_bytes() for file in tmp_path.glob("data/store/append*/*"))
        return True

    with GateServer(tmp_path) as server:
        decision = server.client.post("/v1/gate", json=RELEASED | {"query": "quokkaberry"}).json()
        wait_for(on_disk)
        server.client.delete(f"/v1/decisions/{decision['id']}/text")
        wait_for(lambda: not on_disk())


def test_metrics_add_up_over_workers(start_gate):
    server = start_gate(arguments=["--workers", "2"])
    with ThreadPoolExecutor(8) as pool:
        closing = {"Connection": "close"}
        list(pool.map(lambda _: server.client.post("/v1/gate", json=RELEASED, headers=closing), range(60)))
    assert server.metric("gate_decisions_total") == len(server.events("decision")) == 60


def test_start_up_says_which_judge_runs_and_how_to_switch(gate_server):
    [line] = gate_server.events("judge")
    assert line["judge"] == "local"
    assert "GATE_JUDGE=anthropic" in line["message"]


@pytest.mark.parametrize(
    ("env", "words"),
    [
        ({"GATE_HOST": "0.0.0.0"}, "no access control"),
        ({"GATE_REDIS_URL": "user:hunter2@localhost"}, "GATE_REDIS_URL must look like"),
        ({"GATE_DATA_DIR": "a-file"}, "Set GATE_DATA_DIR"),
        ({"GATE_JUDGE": "anthropic", "GATE_WORKERS": "2"}, "ANTHROPIC_API_KEY"),
    ],
)
def test_a_bad_setting_stops_the_start_with_its_cause(tmp_path, env, words):
    (tmp_path / "a-file").touch()
    done = run_gate("serve", "--port", 0, cwd=tmp_path, env=env)
    assert done.returncode == 2
    assert words in done.stderr
    assert "Traceback" not in done.stderr
    assert "hunter2" not in done.stderr + done.stdout


def test_a_port_in_use_is_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = run_gate("serve", "--port", taken.getsockname()[1], cwd=tmp_path)
    assert done.returncode == 2
    assert "already in use" in done.stderr
