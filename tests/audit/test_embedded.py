import os
import signal

import pytest
from redis import ConnectionError, Redis

from audit.embedded import EmbeddedError, embedded_server
from tests.support.servers import wait_for


def answers(url):
    try:
        with Redis.from_url(url) as client:
            return client.ping()
    except ConnectionError:
        return False


@pytest.mark.parametrize("name", ["my data #1 ?50% é", "deep/" * 30])
def test_data_survives_a_restart_in_any_folder(tmp_path, name):
    with embedded_server(tmp_path / name) as url, Redis.from_url(url) as client:
        client.set("kept", "yes")
    with embedded_server(tmp_path / name) as url, Redis.from_url(url) as client:
        assert client.get("kept") == b"yes"
    assert (tmp_path / name).stat().st_mode & 0o077 == 0


def test_users_share_one_server_and_it_stops_with_the_last(tmp_path):
    first = embedded_server(tmp_path)
    with Redis.from_url(first.__enter__()) as client:
        started = client.info()["process_id"]
    with embedded_server(tmp_path) as url, Redis.from_url(url) as client:
        first.__exit__(None, None, None)
        assert client.info()["process_id"] == started
    with pytest.raises(ProcessLookupError):
        os.kill(started, 0)


def test_a_killed_server_comes_back_with_its_data(tmp_path):
    with embedded_server(tmp_path) as url, Redis.from_url(url) as client:
        client.set("kept", "yes")
        os.kill(client.info()["process_id"], signal.SIGKILL)
        wait_for(lambda: not answers(url))
        wait_for(lambda: answers(url))
        with Redis.from_url(url) as again:
            assert again.get("kept") == b"yes"


def test_damaged_data_stops_the_start_and_names_the_log(tmp_path):
    with embedded_server(tmp_path) as url, Redis.from_url(url) as client:
        client.set("kept", "yes")
    next(tmp_path.glob("appendonlydir/*.incr.aof")).write_text("not a command\n" * 9)
    with pytest.raises(EmbeddedError, match=r"server\.log"), embedded_server(tmp_path):
        pass
