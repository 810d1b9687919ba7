import asyncio
import base64
from contextlib import asynccontextmanager
from datetime import timedelta

import pytest
from pydantic import SecretStr
from standardwebhooks import Webhook, WebhookVerificationError

from gate.background import running
from gate.errors import SetupError
from gate.review.settings import signing_keys
from gate.review.webhooks import Sender, delay_after, signed_headers
from gate.settings import load_settings
from tests.support import queues
from tests.support.receiver import SECRET, Receiver
from tests.support.servers import wait_for

anyio_backend, replica = queues.anyio_backend, queues.replica
OTHER = "whsec_" + base64.b64encode(bytes(range(32))).decode()


@asynccontextmanager
async def sending(url, *replicas, patience=timedelta(hours=1)):
    """Runs a sender on each replica, and yields the outcomes of their attempts."""
    outcomes, keys = [], signing_keys(SecretStr(SECRET))
    tasks = [Sender(one.outbox, url, keys, patience, outcomes.append).run for one in replicas]
    async with running(tasks, then=lambda: asyncio.sleep(0)):
        yield outcomes


async def until(condition):
    await asyncio.to_thread(wait_for, condition)


@pytest.mark.anyio
async def test_a_failed_event_is_sent_again_with_the_same_id_and_no_redirect_is_followed(replica):
    one = replica()
    await one.save("a", "escalate")
    with Receiver([307]) as receiver:
        async with sending(receiver.url, one) as outcomes:
            await until(lambda: "delivered" in outcomes)
    assert outcomes == ["retried", "delivered"]
    assert [path for path, _, _ in receiver.requests] == ["/hook", "/hook"]
    assert len({(headers["webhook-id"], body) for _, headers, body in receiver.requests}) == 1
    assert receiver.events()[0]["data"] == {"id": "a", "reasons": ["contradicted_claim"], "policy": "default"}
    assert await one.outbox.sizes() == {"alerts": 0, "outcomes": 0}


@pytest.mark.anyio
async def test_replicas_share_the_events_and_send_each_once(replica):
    one, names = replica(), [f"e{number:02}" for number in range(50)]
    for name in names:
        await one.save(name, "escalate")
    with Receiver() as receiver:
        async with sending(receiver.url, one, replica(), replica()) as outcomes:
            await until(lambda: len(outcomes) >= len(names))
    assert sorted(event["data"]["id"] for event in receiver.events()) == names


@pytest.mark.anyio
async def test_an_event_that_is_too_old_to_retry_is_given_up(replica, redis_server):
    one = replica()
    await one.save("a", "escalate")
    with Receiver([500]) as receiver:
        async with sending(receiver.url, one, patience=timedelta()) as outcomes:
            await until(lambda: outcomes)
    assert outcomes == ["given_up"]
    assert redis_server.dump(one.store.keys.outbox("")) == "{}"


def test_each_of_several_secrets_verifies_and_a_changed_body_does_not():
    headers = signed_headers(signing_keys(SecretStr(f"{SECRET} {OTHER}")), "id", b"{}")
    assert [Webhook(secret).verify(b"{}", headers) for secret in (SECRET, OTHER)] == [{}, {}]
    with pytest.raises(WebhookVerificationError):
        Webhook(SECRET).verify(b"[]", headers)


def test_the_wait_doubles_up_to_ten_minutes():
    for attempt, longest in ((1, 1), (4, 8), (11, 600), (5000, 600)):
        assert longest / 2 <= delay_after(attempt).total_seconds() <= longest


@pytest.mark.parametrize(
    ("url", "secret", "named"),
    [
        ("https://app.example/quokka", None, "webhook_secret"),
        ("https://app.example", "whsec_quokka", "webhook_secret"),
        ("https://app.example", "quokka!" * 9, "webhook_secret"),
        ("https://app.example", " ", "webhook_secret"),
        ("app.example/quokka", SECRET, "webhook_url"),
        ("http://app.example:quokka", SECRET, "webhook_url"),
    ],
)
def test_a_bad_url_or_secret_stops_the_start_without_being_shown(url, secret, named):
    with pytest.raises(SetupError, match=named) as raised:
        load_settings(webhook_url=url, webhook_secret=secret)
    assert "quokka" not in str(raised.value)
