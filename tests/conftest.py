"""Fixtures for every test: a clean environment, one real Redis, and real gates."""

import os
import uuid
from contextlib import ExitStack

import pytest
from hypothesis import HealthCheck, settings

from tests.support.servers import CLEARED, GateServer, RedisServer

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _no_keys_or_settings(monkeypatch):
    for name in [name for name in os.environ if name.startswith(CLEARED)]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("GATE_VERIFIER", "fast")


@pytest.fixture(scope="session")
def redis_server(tmp_path_factory):
    """Shared by all tests, so each uses a key prefix of its own."""
    server = RedisServer(tmp_path_factory.mktemp("redis"))
    yield server
    server.stop()


@pytest.fixture(scope="session")
def gate_server(tmp_path_factory, redis_server):
    """A keyless gate with default settings, shared by all tests."""
    with GateServer(tmp_path_factory.mktemp("gate"), {"GATE_REDIS_URL": redis_server.url}) as server:
        yield server


@pytest.fixture(scope="session")
def gate(gate_server):
    """An httpx client for the shared keyless gate."""
    return gate_server.client


@pytest.fixture(scope="module")
def start_gate(tmp_path_factory, redis_server):
    """`start_gate(env, config, arguments)` gives a GateServer with an empty store, until the module ends."""
    with ExitStack() as running:

        def start(env=None, config=None, arguments=()):
            store = {"GATE_REDIS_URL": redis_server.url, "GATE_REDIS_PREFIX": f"{uuid.uuid4().hex}:"}
            folder = tmp_path_factory.mktemp("gate")
            return running.enter_context(GateServer(folder, store | (env or {}), config, arguments))

        yield start
