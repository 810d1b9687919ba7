"""A master, its replica and a Sentinel on loopback, with TLS, client certificates and passwords."""

import subprocess
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from tests.support.servers import RedisServer, wait_for

PASSWORD, SENTINEL_PASSWORD = "for/the@data", "for-the-sentinels"


def make_certificates(folder):
    """`ca.pem`, and `cert.pem` with `key.pem` for 127.0.0.1. Servers and clients share them."""
    folder.mkdir(parents=True, exist_ok=True)
    new = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2"
    for rest in (
        "-subj /CN=ca -keyout ca.key -out ca.pem -addext keyUsage=keyCertSign",
        "-subj /CN=redis -keyout key.pem -out cert.pem -CA ca.pem -CAkey ca.key"
        " -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE",
    ):
        subprocess.run(f"{new} {rest}".split(), cwd=folder, check=True, capture_output=True)
    return folder


@dataclass
class Watched:
    master: RedisServer
    replica: RedisServer
    sentinel: RedisServer
    env: dict
    """For a gate. The first Sentinel in its URL is dead."""


@contextmanager
def watched_redis(folder):
    tls = make_certificates(folder / "tls")
    with ExitStack() as running:

        def start(name, *options, password=PASSWORD):
            return running.enter_context(RedisServer(folder / name, *options, password=password, tls=tls))

        dead = start("dead")
        master = start("master", "--repl-diskless-sync-delay", 0)
        replica = start("replica", "--replicaof", "127.0.0.1", master.port, "--masterauth", PASSWORD)
        wait_for(lambda: replica.client.info("replication")["master_link_status"] == "up")
        config = folder / "sentinel.conf"
        config.write_text(
            f"sentinel monitor main 127.0.0.1 {master.port} 1\n"
            f"sentinel auth-pass main {PASSWORD}\n"
            "sentinel down-after-milliseconds main 1000\n"
            "sentinel failover-timeout main 3000\n"
        )
        sentinel = start("sentinel", config, "--sentinel", password=SENTINEL_PASSWORD)
        wait_for(lambda: [one for one in sentinel.client.sentinel_slaves("main") if one["flags"] == "slave"])
        dead.stop()
        env = {
            "GATE_REDIS_URL": f"rediss+sentinel://127.0.0.1:{dead.port},127.0.0.1:{sentinel.port}/main/0",
            "GATE_REDIS_PASSWORD": PASSWORD,
            "GATE_REDIS_SENTINEL_PASSWORD": SENTINEL_PASSWORD,
            "GATE_REDIS_CA_FILE": str(tls / "ca.pem"),
            "GATE_REDIS_CERT_FILE": str(tls / "cert.pem"),
            "GATE_REDIS_KEY_FILE": str(tls / "key.pem"),
        }
        yield Watched(master, replica, sentinel, env)
