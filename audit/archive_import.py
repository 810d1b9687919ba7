"""Adds an archive's lines to a store. What the store already holds wins, so it can be repeated or resumed."""

import json
import sys
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import groupby, islice
from typing import Any

from audit.archive import DecisionLine, EventLine, Header, KeyLine, Line, MarkLine, ShadowLine, kind_of
from audit.connection import reaching_redis
from audit.hash_key import hasher_of, key_id
from audit.keys import position
from audit.labels import LABEL
from audit.record import Record
from audit.review import REVIEW
from audit.sample import Sample
from audit.sample_marks import Mark
from audit.shadow import ShadowQueue
from audit.store import Store

_BATCH = 32
Command = list[object]

# Runs each step until one finds a key that stops it, and says how many ran.
_STEPS = """#!lua
local steps = cjson.decode(ARGV[1])
for number, step in ipairs(steps) do
  if redis.call('EXISTS', unpack(step.unless)) > 0 then return number - 1 end
  for _, command in ipairs(step.run) do redis.call(unpack(command)) end
end
return #steps
"""

# The last mark of a decision is in force, so an older one never goes after the store's own.
_MARK = """#!lua
local record, marks = unpack(KEYS)
local mark, id, skip, has_marks = unpack(ARGV)
if redis.call('HEXISTS', record, skip == '1' and 'label-count' or 'label:' .. id) == 0 then return 0 end
local label = redis.call('HGET', record, 'label')
if has_marks == '1' and not (label and cjson.decode(label).id == id) then return 0 end
return redis.call('RPUSH', marks, mark)
"""


@dataclass
class Imported:
    """What became of an archive. The first four count its decisions."""

    added: int = 0
    present: int = 0
    different: int = 0
    """The store has these with other labels, feedback or review, and keeps its own."""
    expired: int = 0
    different_certificates: int = 0
    """The store has another for the policy, and keeps its own."""
    different_hash_key: bool = False
    """The archive's HMACs were made under another key than the store's."""


class Importer:
    """For one archive. Raises StoreUnavailable when Redis fails."""

    def __init__(self, store: Store) -> None:
        self._store, self._redis, self._keys = store, store.redis, store.keys
        self._sample = Sample(store)
        # What was accepted once is not refused for lack of room.
        self._queue = ShadowQueue(store, sys.maxsize, sys.maxsize)
        self._steps, self._mark = map(self._redis.register_script, (_STEPS, _MARK))
        self._mark_ids: set[str] = set()
        self._marked: set[str] = set()
        self._done = Imported()

    async def run(self, lines: Iterable[Line]) -> Imported:
        """The lines must have been checked to their end."""
        await self._store.check()
        one_by_one: dict[type, Any] = {
            Header: self._header,
            ShadowLine: self._shadow,
            EventLine: self._event,
            MarkLine: self._add_mark,
            KeyLine: self._key,
        }
        with reaching_redis():
            for kind, group in groupby(lines, type):
                if kind is DecisionLine:
                    while batch := [one for one in islice(group, _BATCH) if isinstance(one, DecisionLine)]:
                        await self._decisions(batch)
                    # Counted before the archive's own counts arrive, which then only fill in for the expired.
                    await self._sample.tally.catch_up()
                    continue
                if kind is MarkLine:
                    await self._read_marks()
                for line in group:
                    await one_by_one[kind](line)
        return self._done

    async def _header(self, line: Header) -> None:
        given, name = self._store.hash_key.given, self._keys.hash_key
        if line.hash_key and not given:
            in_use = await self._redis.exists(self._keys.index("all"), self._keys.index("labelled"))
            await self._redis.set(name, line.hash_key, nx=bool(in_use))
        key = given or await self._redis.get(name)
        self._done.different_hash_key = line.key_id not in (None, key and key_id(hasher_of(key)))

    async def _shadow(self, line: ShadowLine) -> None:
        if _past(line.expires_at):
            return
        keys, end = self._keys, line.expires_at
        request, aside = keys.shadow(f"request:{line.id}"), keys.shadow("set-aside")
        # It arrives set aside and is queued from there, so that an interruption leaves it in sight.
        commands = [*_hash(request, line.fields, end), ["ZADD", aside, end, line.id]]
        commands += [["PEXPIREAT", aside, end, when] for when in ("NX", "GT")]
        stops = [request, keys.record(line.id), keys.erased(line.id), keys.tombstone(line.id)]
        await self._steps(args=[_encode((stops, commands))])
        if not line.set_aside:
            await self._queue.retry(line.id)

    async def _event(self, line: EventLine) -> None:
        name = self._keys.outbox
        commands: list[Command] = [
            ["HSETNX", name("events"), line.id, line.event],
            ["ZADD", name(line.queue), "NX", line.due_at, line.id],
        ]
        if line.attempts:
            commands.append(["HSETNX", name("attempts"), line.id, line.attempts])
        # A store that has the decision has had its events, and may have delivered them.
        await self._steps(args=[_encode(([self._keys.record(line.decision_id)], commands))])

    async def _decisions(self, lines: list[DecisionLine]) -> None:
        live = [line for line in lines if not _past(line.record_expires_at)]
        self._done.expired += len(lines) - len(live)
        keys, batch = self._keys, self._redis.pipeline(transaction=False)
        for line in live:
            record = Record.model_validate_json(line.record["record"])
            id = record.id
            listing = _hash(keys.record(id), line.record, line.record_expires_at) + self._places(record, line)
            words = (
                [] if _past(line.text_expires_at) else _hash(keys.text(id), line.text, line.text_expires_at)
            )
            steps = _encode(([keys.record(id)], listing), ([keys.erased(id), keys.tombstone(id)], words))
            await self._steps(args=[steps], client=batch)
            batch.hgetall(keys.record(id))
        replies = await batch.execute()
        for line, ran, stored in zip(live, replies[::2], replies[1::2], strict=True):
            self._done.added += ran > 0
            self._done.present += not ran and stored == line.record
            self._done.different += not ran and stored != line.record

    def _places(self, record: Record, line: DecisionLine) -> list[Command]:
        keys, place = self._keys, position(record.created_at, record.id)
        indexes = keys.indexes_of(record) + [keys.index("labelled")] * (LABEL in line.record)
        commands: list[Command] = [["ZADD", index, 0, place] for index in indexes]
        if review := json.loads(line.record.get(REVIEW, "{}")):
            if "cause" in review:
                closed = f"{review['resolved_at']:015.0f}000-{record.id}"
                commands.append(["ZADD", keys.reviews("closed"), 0, closed])
            else:
                commands.append(["ZADD", keys.reviews("open"), 0, review["place"]])
                commands.append(["ZADD", keys.reviews("expiry"), review["expires_at"], review["place"]])
        return commands

    async def _read_marks(self) -> None:
        start = 0
        while rows := await self._redis.lrange(self._sample.keys.marks, start, start + 999):
            for mark in map(Mark.model_validate_json, rows):
                self._mark_ids.add(mark.id)
                self._marked.add(mark.decision_id)
            start += len(rows)

    async def _add_mark(self, line: MarkLine) -> None:
        mark = Mark.model_validate_json(line.mark)
        if mark.id not in self._mark_ids:
            await self._mark(
                keys=[self._keys.record(mark.decision_id), self._sample.keys.marks],
                args=[line.mark, mark.id, int(mark.grounded is None), int(mark.decision_id in self._marked)],
            )

    async def _key(self, line: KeyLine) -> None:
        key, (family, _, id) = self._keys.prefix + line.name, line.name.partition(":")
        if _past(line.expires_at):
            return
        if isinstance(line.value, str):
            await self._redis.set(key, line.value, nx=True, pxat=line.expires_at)
            if family == "tombstone":
                await self._store.erase_text(id)
            return
        batch = self._redis.pipeline()
        if kind_of(line.name) == "hash":
            for field, value in line.value.items():
                batch.hsetnx(key, field, value)
        else:
            # An hour's first decision is the earlier of the two stores', and its last the later.
            for member, score in line.value.items():
                batch.zadd(
                    key, {member: score}, lt=member.endswith(" first"), gt=not member.endswith(" first")
                )
        if line.expires_at:
            batch.pexpireat(key, line.expires_at, nx=True)
        replies = await (batch.hgetall(key) if family == "certificates" else batch).execute()
        if family == "certificates":
            self._done.different_certificates += len(line.value.items() - replies[-1].items())


def _past(expiry: int | None) -> bool:
    return expiry is not None and expiry <= time.time() * 1000


def _hash(key: str, fields: Mapping[str, str], expiry: int | None) -> list[Command]:
    commands: list[Command] = [["HSET", key, name, value] for name, value in fields.items()]
    return [*commands, ["PEXPIREAT", key, expiry]] if expiry else commands


def _encode(*steps: tuple[list[str], list[Command]]) -> str:
    """Numbers go as text, because Lua would round them."""
    listed = [{"unless": stops, "run": [list(map(str, one)) for one in run]} for stops, run in steps]
    return json.dumps(listed, ensure_ascii=False)
