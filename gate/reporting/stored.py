"""A report on the records in Redis."""

from audit.search import Filter
from audit.store import Store
from gate.reporting.digest import digest_entry
from gate.reporting.model import PassageFeedback, Report
from gate.reporting.scope import Scope
from gate.reporting.traffic import Traffic

_EXCERPT = 100


async def report_on_store(store: Store, scope: Scope) -> Report:
    """Streams the records. The only text it reads is that of the passages it names."""
    traffic = Traffic("the stored decisions", scope)
    async for entry in store.stream(Filter(policy=scope.policy, since=scope.since, until=scope.until)):
        traffic.add(digest_entry(entry))
    # Whether a version is new depends on what came before the period.
    if scope.since and (waiting := traffic.versioned_policies()):
        async for entry in store.stream(Filter(policy=scope.policy, until=scope.since)):
            if (seen := digest_entry(entry)).prompt_version:
                traffic.note_baseline(seen)
                waiting.discard(seen.policy)
            if not waiting:
                break
    report = traffic.report(await store.evaluations())
    return report.model_copy(
        update={"passages": tuple([await _named(store, one) for one in report.passages])}
    )


async def _named(store: Store, counted: PassageFeedback) -> PassageFeedback:
    _, text = await store.read(counted.decision_id) or (None, None)
    if text is None:
        return counted
    passage = text.request.passages[counted.passage_index]
    excerpt = passage.text[:_EXCERPT] + "…" * (len(passage.text) > _EXCERPT)
    return counted.model_copy(update={"passage_id": passage.id, "source": passage.source, "excerpt": excerpt})
