import asyncio
from collections import Counter
from datetime import timedelta

import pytest

from audit.review import Claimant, ReviewSearch
from audit.reviews import ReviewRefused
from tests.support import queues
from tests.support.queues import TEXT

anyio_backend, replica = queues.anyio_backend, queues.replica
pytestmark = pytest.mark.anyio
INSTANT = timedelta(milliseconds=1)


async def why(call):
    """The reason of a refusal, or None."""
    try:
        await call
    except ReviewRefused as refused:
        return refused.why
    return None


def steps(review):
    return [(step.action, step.reviewer) for step in review.history]


async def test_escalations_come_first_then_unchecked_then_holds_each_oldest_first(replica):
    one = replica()
    await one.save("h1")
    await one.save("u1", "escalate", "judge_failed", "no_evidence")
    await one.save("e1", "escalate")
    await one.save("h2")
    await one.save("e2", "escalate", "injected_instruction", "judge_failed")
    order = ["e1", "e2", "u1", "h1", "h2"]
    first = await one.reviews.search(ReviewSearch(limit=3))
    assert [item.id for item in first.items] + await one.listed(cursor=first.next_cursor) == order
    assert await one.listed(reason="judge_failed", lane="escalate") == ["e2"]
    claimed = [await one.reviews.claim_next(Claimant(reviewer="one")) for _ in range(6)]
    assert [item and item.id for item in claimed] == [*order, None]
    assert (await one.listed(status="pending"), await one.listed(reviewer="one")) == ([], order)


async def test_only_enforced_withheld_answers_with_text_are_queued_and_only_once(replica):
    one = replica()
    await one.save("released", "release")
    await one.save("shadow", "escalate", mode="shadow")
    await one.save("shadow-outage", "escalate", "judge_failed", mode="shadow")
    await one.save("empty", "hold", "empty_answer")
    await replica(text=timedelta()).save("no-text")
    await replica(capacity=0).save("off")
    assert await one.listed() + await one.listed(status="closed") + await one.events() == []
    assert await why(one.reviews.read("empty")) == await why(one.claim("empty")) == "unknown"

    await one.save("twice", "escalate")
    await one.resolve("twice", await one.claim("twice"))
    assert await one.save("twice", "escalate") is False
    assert await one.listed() == []
    assert await one.events() == [("decision.escalated", "twice"), ("review.resolved", "twice")]


async def test_an_item_past_the_cap_is_rejected_at_once_and_other_lanes_keep_their_room(replica):
    one = replica(capacity=2)
    for number in range(3):
        await one.save(f"h{number}")
        await one.save(f"u{number}", "escalate", "judge_failed")
    await one.save("e", "escalate")
    assert await one.listed() == ["e", "u0", "u1", "h0", "h1"]
    refused = await one.reviews.read("h2")
    assert (refused.status, refused.cause, refused.output) == ("rejected", "queue_full", TEXT.output)
    assert ("review.resolved", "h2") in await one.events()
    assert await one.reviews.take_tally() == {"refused:hold": 1, "refused:unchecked": 1}
    assert await one.reviews.take_tally() == {}


async def test_of_many_concurrent_reviewers_exactly_one_resolves_each_item(replica):
    # Half of the leases run out at once, so items change hands while their old holders still try.
    clients = [replica(lease=timedelta(milliseconds=2 if number % 2 else 60_000)) for number in range(8)]
    names = [f"item{number}" for number in range(40)]
    for name in names:
        await clients[0].save(name)
    refusals, wins = Counter(), []

    async def work(client, reviewer, name):
        while True:
            try:
                lease = await client.claim(name, reviewer)
                await client.resolve(name, lease, "edit", output=reviewer)
                return wins.append((name, reviewer))
            except ReviewRefused as refused:
                refusals[refused.why] += 1
                if refused.why == "closed":
                    return None

    for name in names:
        await asyncio.gather(*(work(clients[n], f"r{n}", name) for n in (1, 3, 5, 7, 0, 2, 4, 6)))
    assert [name for name, _ in wins] == names
    assert refusals["closed"] == 7 * len(names)
    for name, reviewer in wins:
        review = await clients[0].reviews.read(name)
        assert (review.reviewer, review.output) == (reviewer, reviewer)
    assert len(await clients[0].events()) == len(names)


async def test_concurrent_requests_for_the_next_item_get_different_ones(replica):
    clients = [replica() for _ in range(4)]
    for number in range(60):
        await clients[0].save(f"item{number}")
    asked = (clients[n % 4].reviews.claim_next(Claimant(reviewer="same")) for n in range(64))
    got = [item.id for item in await asyncio.gather(*asked) if item]
    assert len(got) == len(set(got)) == 60


async def test_a_lease_that_ran_out_resolves_nothing_before_or_after_another_takes_over(replica):
    slow, other = replica(lease=INSTANT), replica()
    await slow.save("a")
    stale = await slow.claim("a", "slow")
    await asyncio.sleep(0.005)
    assert await other.listed(status="pending") == ["a"]
    assert await why(slow.resolve("a", stale)) == await why(slow.reviews.renew("a", stale)) == "lease_lost"
    lease = await other.claim("a", "other")
    assert await why(slow.claim("a", "slow")) == "held"
    assert await why(slow.resolve("a", stale)) == await why(slow.reviews.release("a", stale)) == "lease_lost"
    done = await other.resolve("a", lease)
    assert await why(slow.resolve("a", stale)) == "closed"
    assert steps(done) == [
        ("queued", None),
        ("claimed", "slow"),
        ("lapsed", "slow"),
        ("claimed", "other"),
        ("approved", "other"),
    ]


async def test_a_lease_can_be_renewed_replaced_and_given_back_but_never_outlasts_its_item(replica):
    one = replica()
    await one.save("a")
    old, new = await one.claim("a"), await one.claim("a")
    assert await why(one.resolve("a", old)) == "lease_lost"
    renewed = await replica(lease=timedelta(days=7)).reviews.renew("a", new)
    assert renewed.lease_expires_at == renewed.expires_at
    for _ in range(2):
        assert steps(await one.reviews.release("a", new))[3:] == [("released", "one")]
    assert await why(one.resolve("a", new)) == "lease_lost"
    assert await why(one.claim("a", "two")) is None


async def test_a_repeated_resolve_changes_nothing_and_a_different_one_is_refused(replica):
    one = replica()
    await one.save("a")
    lease = await one.claim("a")
    first = await one.resolve("a", lease, "edit", output="14 days")
    assert await one.resolve("a", lease, "edit", output="14 days") == first
    assert await why(one.resolve("a", lease, "edit", output="15 days")) == "closed"
    assert await why(one.resolve("a", lease, "reject")) == "closed"
    assert await one.reviews.take_tally() == {"resolved:edited": 1}


async def test_an_expired_item_reads_as_rejected_before_any_sweep_and_gets_one_event(replica):
    one = replica(wait=INSTANT)
    await one.save("a")
    await asyncio.sleep(0.005)
    before = await one.reviews.read("a")
    assert (before.status, before.cause, before.deliver) == ("rejected", "expired", False)
    assert (await why(one.claim("a")), await one.listed()) == ("closed", [])
    await asyncio.gather(one.reviews.expire(), replica().reviews.expire())
    assert await one.reviews.read("a") == before
    assert await one.listed(status="rejected") == ["a"]
    assert await one.events() == [("review.expired", "a")]
    assert (await one.reviews.backlog())["hold"].size == 0


async def test_an_item_whose_text_is_gone_can_only_be_rejected_and_stores_no_words(replica, redis_server):
    one = replica()
    await one.save("a")
    lease = await one.claim("a")
    await one.store.erase_text("a")
    assert await why(one.resolve("a", lease)) == "text_gone"
    assert await why(one.resolve("a", lease, "edit", output="quokka")) == "text_gone"
    assert (await one.resolve("a", lease, "reject", note="quokka")).output is None
    assert "quokka" not in redis_server.dump(one.store.keys.prefix)


async def test_an_outage_makes_one_alert_across_replicas_until_the_checker_has_worked_again(replica):
    one, two = replica(quiet=INSTANT), replica(quiet=INSTANT)
    await asyncio.gather(*((one, two)[n % 2].save(f"u{n}", "escalate", "verifier_failed") for n in range(20)))
    await asyncio.sleep(0.005)
    await one.save("later", "escalate", "verifier_failed")
    assert [type for type, _ in await one.events()] == ["checker.failed"]

    await replica().save("works-within-the-quiet-time", "release")
    await one.save("flaps", "escalate", "verifier_failed")
    assert await one.events() == []
    await two.save("works", "release")
    await one.save("again", "escalate", "verifier_failed")
    assert await one.events() == [("checker.failed", "again")]


async def test_a_full_outbox_drops_and_counts_outcomes_but_still_takes_alerts(replica):
    one = replica(capacity=1, outbox=1)
    for name in "abc":
        await one.save(name)
    await one.save("e", "escalate")
    assert await one.events() == [("decision.escalated", "e"), ("review.resolved", "b")]
    assert (await one.reviews.take_tally())["dropped"] == 1


async def test_a_dead_senders_event_passes_to_another_whose_lease_it_cannot_disturb(replica):
    one, two = replica(), replica()
    await one.save("a", "escalate")
    [lost] = await one.outbox.take(5, INSTANT)
    await asyncio.sleep(0.005)
    [again] = await two.outbox.take(5, timedelta(hours=1))
    assert (again.id, again.event, again.attempt) == (lost.id, lost.event, 2)
    await one.outbox.postpone(lost, INSTANT)
    await asyncio.sleep(0.005)
    assert await one.events() == []


async def test_text_erased_before_its_decision_is_saved_is_never_stored(replica):
    one = replica()

    async def knows_a(decision_id):
        return decision_id == "a"

    one.store.join_erasure(knows_a)
    assert [await one.store.erase_text(name) for name in "ab"] == [True, False]
    assert await one.save("a")
    assert not (await one.store.show("a")).text_available
