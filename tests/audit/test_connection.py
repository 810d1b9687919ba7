import asyncio
from dataclasses import replace

import pytest

from audit.connection import Access, StoreUnavailable, connect, reaching_redis
from tests.support.sentinel import PASSWORD, make_certificates
from tests.support.servers import RedisServer


def ping(url, access):
    async def once():
        async with connect(url, access) as redis:
            with reaching_redis():
                return await redis.ping()

    return asyncio.run(once())


def test_tls_needs_the_ca_the_client_certificate_the_host_name_and_the_password(tmp_path):
    tls, other = make_certificates(tmp_path / "tls"), make_certificates(tmp_path / "other")
    access = Access(PASSWORD, None, tls / "ca.pem", tls / "cert.pem", tls / "key.pem")
    with RedisServer(tmp_path, password=PASSWORD, tls=tls) as redis:
        assert ping(redis.url, access)
        assert ping(redis.url.replace("//", "//:for%2Fthe%40data@"), replace(access, password=None))
        for url, wrong in (
            (redis.url, replace(access, password="another")),
            (redis.url, replace(access, ca_file=other / "ca.pem")),
            (redis.url, replace(access, cert_file=None, key_file=None)),
            (redis.url.replace("127.0.0.1", "localhost"), access),
        ):
            with pytest.raises(StoreUnavailable):
                ping(url, wrong)
    for url, wrong, why in (
        ("redis://127.0.0.1", access, "rediss://"),
        (redis.url, replace(access, ca_file=tmp_path / "none"), "redis_ca_file"),
        (redis.url, replace(access, key_file=other / "key.pem"), "redis_cert_file"),
    ):
        with pytest.raises(ValueError, match=why):
            connect(url, wrong)


def test_a_sentinel_url_gives_its_hosts_master_database_and_user():
    pool = connect("redis+sentinel://me:p%40ss@127.0.0.1,[::1]:5/main/3").connection_pool
    asked = [one.connection_pool.connection_kwargs for one in pool.sentinel_manager.sentinels]
    assert [(one["host"], one["port"], one["password"]) for one in asked] == [
        ("127.0.0.1", 26379, None),
        ("::1", 5, None),
    ]
    given = [pool.connection_kwargs[name] for name in ("username", "password", "db")]
    assert (pool.service_name, given) == ("main", ["me", "p@ss", 3])


@pytest.mark.parametrize(
    "url",
    [
        "redis+sentinel://:hunter2@127.0.0.1",
        "redis+sentinel://:hunter2@/main",
        "redis+sentinel://127.0.0.1:hunter2/main",
        "redis+sentinel://127.0.0.1/main/hunter2",
        "http+sentinel://:hunter2@127.0.0.1/main",
        "redis://127.0.0.1?hunter2=1",
    ],
)
def test_a_bad_url_is_refused_without_being_shown(url):
    with pytest.raises(ValueError, match="must look like") as refused:
        connect(url)
    assert "hunter2" not in str(refused.value)
