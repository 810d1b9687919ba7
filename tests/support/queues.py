"""A review queue and an outbox in a real Redis, filled with made-up records."""

import json
import uuid
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from audit.connection import Retention, connect
from audit.outbox import Outbox
from audit.record import Record
from audit.review import Claimant, Resolution, ReviewSearch, Terms
from audit.reviews import Reviews
from audit.store import Store
from audit.text import Text

_FORMAT_1 = json.loads((Path(__file__).parents[1] / "audit" / "format_1.json").read_text())
RECORD = Record.model_validate(_FORMAT_1["record"])
TEXT = Text.model_validate(_FORMAT_1["text"])
_REASONS = {"hold": "unsupported_claim", "escalate": "contradicted_claim", "release": "supported"}


class Replica:
    """One process's view, with connections of its own."""

    def __init__(self, url, prefix, text=timedelta(days=2), **terms):
        keep = Retention(record=timedelta(days=9), text=text, idempotency=timedelta(days=1))
        self.store = Store(
            connect(url), prefix, keep, terms=Terms(**{"capacity": 500, "outbox": 500} | terms)
        )
        self.reviews = Reviews(self.store)
        self.outbox = Outbox(self.store.redis, self.store.keys)

    async def save(self, name, decision="hold", *reasons, mode="enforce"):
        changes = {
            "id": name,
            "created_at": datetime.now(UTC),
            "decision": decision,
            "reasons": reasons or (_REASONS[decision],),
            "policy": RECORD.policy.model_copy(update={"mode": mode}),
        }
        return await self.store.save(RECORD.model_copy(update=changes), TEXT)

    async def claim(self, name, reviewer="one"):
        return (await self.reviews.claim(name, Claimant(reviewer=reviewer))).lease

    async def resolve(self, name, lease, action="approve", **words):
        return await self.reviews.resolve(name, Resolution(lease=lease, action=action, **words))

    async def listed(self, **filters):
        return [item.id for item in (await self.reviews.search(ReviewSearch(**filters))).items]

    async def events(self):
        """The type and decision of each event that is due, which are then leased."""
        taken = await self.outbox.take(1000, timedelta(hours=1))
        return sorted((one.event.type, one.event.data["id"]) for one in taken)


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
async def replica(redis_server, anyio_backend):
    """`replica(**terms)` opens one more view of the test's own queue."""
    prefix, opened = f"{uuid.uuid4().hex}:", []

    def open_one(**terms):
        opened.append(Replica(redis_server.url, prefix, **terms))
        return opened[-1]

    yield open_one
    for one in opened:
        await one.store.aclose()
