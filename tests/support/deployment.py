"""The files in deploy/, and the real programs that read them."""

import json
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest
import yaml

from tests.support.servers import clean_environment, free_port, wait_for

ROOT = Path(__file__).parents[2]
DEPLOY = ROOT / "deploy"
# Where .ci/run puts the programs that the machine lacks.
_FETCHED = ROOT / ".venv/tools/bin"


def program(name):
    """Its path. Skips the test if it is not installed."""
    return shutil.which(name, path=_FETCHED) or shutil.which(name) or pytest.skip(f"{name} is not installed")


def run(*command, check=True, **env):
    done = subprocess.run(command, capture_output=True, text=True, env=clean_environment(**env), timeout=120)
    assert not (check and done.returncode), done.stdout + done.stderr
    return done


def read_yaml(path):
    return yaml.safe_load((DEPLOY / path).read_text())


def rules(name):
    return [rule for group in read_yaml(f"prometheus/rules/{name}.yml")["groups"] for rule in group["rules"]]


def dashboard():
    return json.loads((DEPLOY / "grafana/dashboards/gate.json").read_text())


def dashboard_queries():
    """Each panel's expressions, with Grafana's variables filled in."""
    return [
        target["expr"].replace("$__rate_interval", "1m").replace("$policy", ".*").replace("$mode", ".*")
        for panel in dashboard()["panels"]
        for target in panel.get("targets", ())
    ]


class Prometheus(httpx.Client):
    def query(self, expression):
        """The values of an instant query."""
        reply = self.get("/api/v1/query", params={"query": expression})
        assert reply.is_success, reply.text
        return [float(series["value"][1]) for series in reply.json()["data"]["result"]]


@contextmanager
def scraping(folder, ports, token):
    """Prometheus with the shipped files. Only the targets, the token's path and the intervals are changed."""
    binary, port = program("prometheus"), free_port()
    shutil.copytree(DEPLOY / "prometheus", folder, dirs_exist_ok=True)
    (folder / "token").write_text(token)
    config = read_yaml("prometheus/prometheus.yml")
    config["global"] = {"scrape_interval": "1s", "evaluation_interval": "1s"}
    (job,) = config["scrape_configs"]
    job["authorization"]["credentials_file"] = "token"
    job["static_configs"] = [{"targets": [f"127.0.0.1:{target}" for target in ports]}]
    (folder / "prometheus.yml").write_text(yaml.safe_dump(config))
    flags = [
        "--config.file=prometheus.yml",
        "--storage.tsdb.path=data",
        f"--web.listen-address=127.0.0.1:{port}",
    ]
    log = folder / "prometheus.log"
    with (
        log.open("w") as output,
        subprocess.Popen([binary, *flags], cwd=folder, stderr=output) as process,
        Prometheus(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=60) as client,
    ):

        def ready():
            assert process.poll() is None, log.read_text()
            return "ready to receive" in log.read_text()

        try:
            wait_for(ready)
            yield client
        finally:
            process.terminate()
