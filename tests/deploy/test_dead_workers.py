import subprocess
import sys

from gate.metrics import Metrics
from tests.support.servers import clean_environment

WORKER = """
from prometheus_client import Counter, Gauge
Counter("done", "").inc(3)
Gauge("busy", "", multiprocess_mode="livesum").set(2)
print(flush=True)
input()
"""


def test_a_killed_workers_counts_stay_and_its_gauges_go(tmp_path, monkeypatch):
    metrics = Metrics({})
    monkeypatch.setenv("PROMETHEUS_MULTIPROC_DIR", str(tmp_path))
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "env": clean_environment()}
    with (
        subprocess.Popen([sys.executable, "-c", WORKER], **pipes) as first,
        subprocess.Popen([sys.executable, "-c", WORKER], **pipes) as second,
    ):
        assert first.stdout.readline() and second.stdout.readline()
        assert {"done_total 6.0", "busy 4.0"} <= set(metrics.render().decode().splitlines())
        first.kill()
        first.wait()
        assert {"done_total 6.0", "busy 2.0"} <= set(metrics.render().decode().splitlines())
        second.kill()
