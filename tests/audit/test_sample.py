import asyncio
from datetime import UTC, datetime, timedelta

import pytest

from audit.labels import MOST_LABELS
from audit.sample import LabelledSearch, Sample
from audit.search import Search
from audit.stats import Statistics, TooManyPeriods
from tests.support import samples

filled = samples.filled
TODAY = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
DAY = timedelta(days=1)


def test_only_sampled_labels_feed_the_rates_and_abstentions_are_apart(filled):
    for support, grounded in [
        (0.9, True),
        (0.9, True),
        (0.8, False),
        (0.2, False),
        (0.6, True),
        (None, False),
    ]:
        filled.add(support, grounded, rate=0.5, draw=0.1)
    filled.add(0.9, False, rate=0.5, draw=0.7)
    filled.add(0.9, rate=0.5, draw=0.2)
    found = filled.stats()
    assert (found.false_release.bad, found.false_release.labelled, found.abstentions) == (1, 3, 1)
    assert (found.bad_released.count, found.bad_released.total, found.good_withheld.count) == (2, 3, 1)
    assert dict(found.outside_sample) == {"labelled": 1, "bad": 1, "bad_released": 1}
    assert (found.sample.size, found.sample.unlabelled, found.sample.unlabelled_share) == (7, 1, 1 / 7)
    assert [point.bad for point in filled.run(Statistics(filled.sample).risk_coverage())] == [0, 1, 1, 2]


def test_a_lower_rate_thins_the_labels_even_if_it_drew_nothing(filled):
    filled.add(0.9, True, draw=0.05, at=TODAY - 3 * DAY)
    filled.add(0.9, False, draw=0.5, at=TODAY - 3 * DAY)
    filled.add(0.9, rate=0.1, draw=0.9, at=TODAY - 2 * DAY)
    filled.add(0.9, False, draw=0.6, at=TODAY - DAY)
    found = filled.stats(by="day")
    assert (found.false_release.labelled, found.sample.rate, found.sample.thinned_out) == (1, 0.1, 2)
    assert [(g.sample.rate, g.false_release.rate) for g in found.groups] == [(1, 0.5), (0.1, None), (1, 1)]
    assert filled.stats(since=TODAY - DAY).false_release.bad == 1
    assert filled.stats(until=TODAY - 2 * DAY).false_release.labelled == 2


def test_a_rate_of_0_is_reported_and_does_not_thin_everything_away(filled):
    filled.add(0.9, False)
    filled.add(0.9, rate=0)
    found = filled.stats()
    assert (found.false_release.rate, found.sample.paused, found.sample.rate) == (1, True, 1)


def test_groups_and_filters_split_the_labels(filled):
    filled.add(0.9, False, mode="shadow", version="a")
    filled.add(0.9, True, version="b", at=TODAY - 60 * DAY)
    assert {g.key: g.false_release.rate for g in filled.stats(by="mode").groups} == {
        "enforce": 0,
        "shadow": 1,
    }
    assert filled.stats(policy_version="b").false_release.rate == 0
    assert filled.stats(policy="regulated").false_release.rate is None
    assert [len(filled.stats(by=period).groups) for period in ("week", "month")] == [2, 2]
    with pytest.raises(TooManyPeriods):
        filled.stats(by="hour")


def test_labels_and_skips_outlive_retention_but_their_text_does_not(filled, redis_server):
    old = TODAY - 100 * DAY
    labelled, skipped, unlabelled = filled.add(0.9, False, at=old), filled.add(at=old), filled.add(at=old)
    assert filled.run(filled.sample.skip(skipped))
    filled.stats()
    latest = filled.add()
    ttl, keys = redis_server.client.ttl, filled.store.keys
    assert ttl(keys.record(labelled)) == ttl(keys.record(skipped)) == -1
    assert ttl(keys.record(unlabelled)) > 0 and ttl(keys.text(labelled)) > 0
    assert [one.id for one in filled.run(filled.store.search(Search())).items] == [latest]
    assert [one.id for one in filled.run(filled.store.search(LabelledSearch())).items] == [labelled]
    found = filled.stats()
    assert (found.false_release.bad, found.sample.skipped, found.sample.unlabelled) == (1, 1, 1)
    filled.run(filled.sample.tally.forget_expired())
    assert redis_server.client.zrange(filled.sample.keys.waiting, 0, -1) == [latest]


def test_relabelling_counts_once_keeps_both_and_is_capped(filled):
    one = filled.add()
    filled.label(one, False, note="wrong")
    filled.label(one, True, "second")
    assert [(x.reviewer, x.grounded, x.note) for x in filled.history(one)] == [
        ("first", False, "wrong"),
        ("second", True, None),
    ]
    assert filled.run(filled.sample.skip(one))
    assert (filled.stats().false_release.rate, filled.stats().sample.size) == (0, 1)
    assert [filled.label(one, True) for _ in range(MOST_LABELS)].count("full") == 2


def test_the_sample_is_served_by_draw_and_not_to_two_people_at_once(filled):
    third, erased, second, first = (filled.add(draw=draw) for draw in (0.8, 0.1, 0.5, 0.3))
    filled.add(rate=0.1, draw=0.2)
    filled.run(filled.store.erase_text(erased))

    def served(reviewer):
        found = filled.run(filled.sample.next_unlabelled(reviewer))
        return found and found[0].id

    assert [served("a"), served("b"), served("a")] == [first, second, first]
    filled.run(filled.sample.skip(first))
    assert [served("a"), served("c")] == [third, None]


def test_racing_workers_tally_each_decision_once_with_those_from_before_tallies(filled, redis_server):
    for number in range(300):
        filled.add(0.9 if number % 3 else 0.1, at=TODAY - DAY)
    redis_server.client.delete(filled.store.keys.index("untallied"))

    async def race():
        await asyncio.gather(*(Sample(filled.store).tally.catch_up() for _ in range(3)))

    filled.run(race())
    (scores,) = redis_server.client.scan_iter(f"{filled.store.keys.prefix}scores:*")
    assert redis_server.client.zcard(scores) == 300
    assert filled.stats().sample.unlabelled == 300


def test_labels_that_redis_has_lost_leave_the_figures(filled, redis_server):
    filled.add(0.9, False)
    assert filled.stats().false_release.bad == 1
    redis_server.client.delete(*redis_server.client.keys(f"{filled.prefix}*"))
    filled.add(0.9, True)
    assert (filled.stats().false_release.bad, filled.stats().false_release.labelled) == (0, 1)
