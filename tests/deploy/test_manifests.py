"""The image, Compose, Kubernetes and Envoy files, as far as they can be checked with no engine or cluster."""

import json
import re
import shlex
import shutil
import sys
import tomllib
from importlib import import_module
from pathlib import Path

import kubernetes_validate
import pytest
import typer.main
import yaml
from google.protobuf.json_format import ParseDict, ParseError

from gate.cli import app
from gate.settings import Settings, load_settings
from tests.support.deployment import DEPLOY, ROOT, program, read_yaml, run
from tests.support.servers import free_port

DOCKERFILE = (ROOT / "Dockerfile").read_text()
IMAGE_ENV = dict(re.findall(r"^ +(GATE_\w+)=(\S+)", DOCKERFILE, re.M))


@pytest.fixture
def copied(tmp_path):
    """deploy/, without any secrets of the developer's."""
    return shutil.copytree(DEPLOY, tmp_path / "deploy", ignore=shutil.ignore_patterns(".env"))


@pytest.fixture
def compose(copied):
    if shutil.which("docker") and not run("docker", "compose", "version", check=False).returncode:
        command = ["docker", "compose"]
    else:
        command = [program("docker-compose")]
    flags = ["-f", copied / "compose/compose.yaml", "config", "--format", "json"]
    return lambda **options: run(*command, *flags, **options)


@pytest.fixture(scope="module")
def objects():
    built = yaml.safe_load_all(run(program("kubectl"), "kustomize", DEPLOY / "kubernetes").stdout)
    found = [*built, read_yaml("kubernetes/drain-job.yaml")]
    return {(one["kind"], one["metadata"]["name"]): one for one in found}


def pods(objects):
    return {
        name: one["spec"]["template"]
        for (_, name), one in objects.items()
        if "template" in one.get("spec", {})
    }


def settings_of(monkeypatch, env, config):
    for name, value in (IMAGE_ENV | env).items():
        monkeypatch.setenv(name, value)
    return load_settings(config)


def assert_is_a_command(words):
    """Parses them as the arguments of `gate`, and runs nothing."""
    command, words = typer.main.get_command(app), list(words)
    while hasattr(command, "commands"):
        command = command.commands[words.pop(0)]
    command.make_context("gate", words)


def test_secrets_are_random_private_and_never_overwritten(copied):
    run(copied / "make-secrets", "compose")
    file = copied / "compose/.env"
    first = file.read_text()
    values = re.findall(r"^\w+=([0-9a-f]{64})$", first, re.M)
    assert len(set(values)) == len(first.splitlines()) == 7
    run(copied / "make-secrets", "compose")
    assert (file.read_text(), file.stat().st_mode & 0o777) == (first, 0o600)
    assert run(copied / "make-secrets", "elsewhere", check=False).returncode == 2


def test_compose_has_no_default_secret(compose):
    done = compose(check=False)
    assert done.returncode and "make-secrets" in done.stderr
    assert not re.search(r"(TOKEN|PASSWORD|KEY):?-[^}]", (DEPLOY / "compose/compose.yaml").read_text())


def test_compose_is_valid_stays_on_loopback_and_its_parts_meet(compose, copied, monkeypatch):
    run(copied / "make-secrets", "compose")
    services = json.loads(compose().stdout)["services"]
    assert services.keys() == {"gate", "redis", "prometheus", "grafana"}
    assert {port["host_ip"] for one in services.values() for port in one.get("ports", ())} == {"127.0.0.1"}
    for volume in (volume for one in services.values() for volume in one["volumes"]):
        assert volume["type"] == "volume" or Path(volume["source"]).exists()

    settings = settings_of(monkeypatch, services["gate"]["environment"], copied / "compose/gate.toml")
    assert settings.has_tokens and settings.judge == "local"
    redis = " ".join(services["redis"]["command"])
    assert "--appendonly yes" in redis and "--maxmemory-policy noeviction" in redis
    assert redis.endswith(f"--requirepass {settings.redis_password.get_secret_value()}")
    (job,) = read_yaml("prometheus/prometheus.yml")["scrape_configs"]
    assert job["static_configs"] == [{"targets": [f"gate:{settings.port}"]}]
    secret = services["prometheus"]["secrets"][0]["source"]
    assert job["authorization"]["credentials_file"] == f"/run/secrets/{secret}"

    judged = json.loads(compose(GATE_JUDGE="anthropic", ANTHROPIC_API_KEY="dummy").stdout)["services"]["gate"]
    assert {"GATE_JUDGE": "anthropic", "ANTHROPIC_API_KEY": "dummy"}.items() <= judged["environment"].items()


def test_kubernetes_objects_fit_their_schemas(objects):
    assert len(objects) == 10
    for one in objects.values():
        kubernetes_validate.validate(one, "1.33", strict=True)
    misspelt = objects["Service", "gate"] | {"spec": {"selecter": {}}}
    with pytest.raises(kubernetes_validate.ValidationError):
        kubernetes_validate.validate(misspelt, "1.33", strict=True)


def test_selectors_and_autoscalers_find_their_pods(objects):
    labels = [pod.get("metadata", {}).get("labels") for pod in pods(objects).values()]
    for (kind, _), one in objects.items():
        if selector := one.get("spec", {}).get("selector"):
            assert labels.count(selector.get("matchLabels", selector)) == 1
        if kind == "HorizontalPodAutoscaler":
            target = one["spec"]["scaleTargetRef"]
            assert "replicas" not in objects[target["kind"], target["name"]]["spec"]


def test_prometheus_looks_up_services_that_name_each_pod(objects):
    for job in read_yaml("prometheus/kubernetes.yml")["scrape_configs"]:
        port, _, name, namespace, *_ = job["dns_sd_configs"][0]["names"][0].split(".")
        service = objects["Service", name]
        assert (service["metadata"]["namespace"], service["spec"]["clusterIP"]) == (namespace, "None")
        assert port == "_" + service["spec"]["ports"][0]["name"]
        assert list(service["spec"]["selector"].values()) == [job["job_name"]]


def test_every_pod_is_confined_and_runs_a_real_command(objects):
    assert pods(objects).keys() == {"gate", "gate-worker", "gate-drain"}
    for pod in (template["spec"] for template in pods(objects).values()):
        (container,) = pod["containers"]
        assert pod["enableServiceLinks"] is False and pod["securityContext"]["runAsNonRoot"]
        assert container["securityContext"]["readOnlyRootFilesystem"]
        assert_is_a_command(container["args"])


@pytest.mark.parametrize(("name", "port"), [("gate", "port"), ("gate-worker", "worker_port")])
def test_a_pods_probes_volumes_and_grace_fit_its_settings(objects, copied, monkeypatch, name, port):
    pod = pods(objects)[name]["spec"]
    (container,) = pod["containers"]
    run(copied / "make-secrets", "kubernetes")
    env = dict(line.split("=") for line in (copied / "kubernetes/.env").read_text().split())
    env |= {one["name"]: one["value"] for one in container["env"]}
    settings = settings_of(monkeypatch, env, copied / "kubernetes/gate.toml")
    assert settings.has_tokens and settings.redis_url
    assert container["ports"] == [{"name": "http", "containerPort": getattr(settings, port)}]
    paths = [container[f"{kind}Probe"]["httpGet"]["path"] for kind in ("startup", "liveness", "readiness")]
    assert paths == ["/healthz", "/healthz", "/readyz"]
    mounts = {mount["mountPath"]: mount["name"] for mount in container["volumeMounts"]}
    assert mounts.keys() == {str(settings.data_dir), "/tmp", str(Path(env["GATE_CONFIG"]).parent)}

    needed = settings.client_timeout + settings.deadline + 5
    if settings.spool_bytes:
        (claim,) = objects["StatefulSet", name]["spec"]["volumeClaimTemplates"]
        assert claim["metadata"]["name"] == mounts[str(settings.data_dir)]
        hook = container["lifecycle"]["preStop"]["exec"]["command"][-1]
        assert_is_a_command(shlex.split(hook.partition("gate ")[2]))
        needed += sum(map(int, re.findall(r"\d+", hook)))
    assert pod["terminationGracePeriodSeconds"] > needed


def test_the_image_gets_every_package_and_runs_real_commands_as_a_user():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    needed = {
        *project["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"],
        project["project"]["readme"],
    }
    assert needed < set(re.findall(r"^!(.+)", (ROOT / ".dockerignore").read_text(), re.M))
    assert int(re.findall(r"^USER (\d+)", DOCKERFILE, re.M)[-1]) > 0
    assert_is_a_command(json.loads(re.search(r"^CMD (.+)", DOCKERFILE, re.M)[1]))
    assert_is_a_command(re.search(r"bin/gate ([\w ]+)", DOCKERFILE)[1].split())


def test_the_images_health_check_tells_a_serving_gate_from_none(gate):
    _, *arguments = json.loads(re.search(r"^HEALTHCHECK .* CMD (.+)", DOCKERFILE, re.M)[1])
    run(sys.executable, *arguments, GATE_PORT=gate.base_url.port)
    assert run(sys.executable, *arguments, check=False, GATE_PORT=free_port()).returncode == 1


def test_every_variable_and_command_that_is_named_exists():
    pages = [ROOT / f"docs/{name}.md" for name in ("deployment", "monitoring", "runbook")]
    shipped = [path for path in DEPLOY.rglob("*") if path.is_file() and path.suffix != ".pyc"]
    text = DOCKERFILE + "".join(path.read_text() for path in pages + shipped if path.name != ".env")
    known = {f"GATE_{name.upper()}" for name in (*Settings.model_fields, "config")}
    assert set(re.findall(r"\bGATE_[A-Z_]+", text)) <= known
    assert set(re.findall(r"`gate ([a-z-]+)", text)) <= typer.main.get_command(app).commands.keys()


def test_the_envoy_file_fits_envoys_schema():
    text = (DEPLOY / "envoy/mirror.yaml").read_text()
    for package, message in re.findall(r"type\.googleapis\.com/([\w.]+)\.(\w+)", text):
        module = "_".join(re.findall("[A-Z][a-z]+", message)).lower()
        import_module(f"{package}.{module}_pb2")
    bootstrap = import_module("envoy.config.bootstrap.v3.bootstrap_pb2").Bootstrap
    clusters = ParseDict(yaml.safe_load(text), bootstrap()).static_resources.clusters
    assert set(re.findall(r"\bcluster: (\w+)", text)) == {cluster.name for cluster in clusters}
    with pytest.raises(ParseError):
        ParseDict(yaml.safe_load(text.replace("request_mirror_policies:", "mirror:")), bootstrap())
