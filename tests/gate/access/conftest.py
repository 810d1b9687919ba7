import uuid

import pytest

from tests.support.access import CONFIG, ENV
from tests.support.servers import GateServer


@pytest.fixture(scope="session")
def guarded_env(redis_server):
    return ENV | {"GATE_REDIS_URL": redis_server.url, "GATE_REDIS_PREFIX": f"{uuid.uuid4().hex}:"}


@pytest.fixture(scope="session")
def guarded(tmp_path_factory, guarded_env):
    """A gate with the tokens of `tests.support.access`. It leaves its shadow queue to `gate worker`."""
    env = guarded_env | {"GATE_SHADOW_IN_SERVE": "false"}
    with GateServer(tmp_path_factory.mktemp("guarded"), env, CONFIG) as server:
        yield server
