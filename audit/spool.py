"""A folder of decisions that Redis has not taken yet, shared by the workers of one replica.

An entry is a file named by its id and dated by its decision. Its second line holds all its words, so erasure
is a truncation, which works on a full disk too. Every method blocks, and raises OSError when the disk fails.
"""

import errno
import fcntl
import os
import re
import struct
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import astuple, dataclass, replace
from pathlib import Path

_NAME = re.compile(r"[\w-]{1,64}", re.ASCII)
_WAITING, _DAMAGED, _UNFINISHED = ".jsonl", ".damaged", ".tmp"
_LEDGER = struct.Struct("<qqqd")
_BLOCK = 4096
_ABANDONED_SECONDS = 60


@dataclass
class Totals:
    """What a spool holds. A ledger keeps it, so that no write and no scrape has to list the folder."""

    entries: int = 0
    bytes: int = 0
    """In whole disk blocks, damaged entries included."""
    damaged: int = 0
    oldest: float = 0
    """The time of the oldest entry, or 0."""


@dataclass(frozen=True, order=True)
class Listed:
    """One entry, unread."""

    decided_at: float
    id: str
    damaged: bool


class Spool:
    """Safe across threads and processes. The folder is made at the first write."""

    def __init__(self, folder: Path, capacity: int) -> None:
        self.folder = folder
        self.capacity = capacity

    def add(self, id: str, decided_at: float, head: bytes, words: bytes) -> None:
        """Returns once the entry would survive a power cut. Neither part may hold a line break."""
        content = b"%s\n%s" % (head, words)
        size = _on_disk(len(content))
        self._need_room(self.totals(), size)
        with self._draft(content, id) as draft:
            os.utime(draft, (decided_at, decided_at))
            _sync(draft)
            with self._ledger() as totals:
                self._need_room(totals, size)
                draft.rename(self.folder / (id + _WAITING))
                totals.entries += 1
                totals.bytes += size
                totals.oldest = min(totals.oldest or decided_at, decided_at)
        _sync(self.folder)

    def check(self) -> None:
        """Returns if an entry of the usual size could be added now."""
        totals = self.totals()
        self._need_room(totals, max(_BLOCK, totals.bytes // max(1, totals.entries + totals.damaged)))
        with self._draft(bytes(_BLOCK), "probe"):
            pass

    def holds(self, id: str) -> bool:
        """Whether this decision waits here."""
        return bool(_NAME.fullmatch(id)) and os.access(self.folder / (id + _WAITING), os.F_OK)

    def read(self, id: str) -> tuple[bytes, bytes]:
        """The two lines of an entry. The second is empty once the words are gone."""
        head, _, words = (self.folder / (id + _WAITING)).read_bytes().partition(b"\n")
        return head, words

    def erase(self, id: str) -> bool:
        """Cuts an entry's words off. False if there is no such entry."""
        if not (_NAME.fullmatch(id) and self.folder.is_dir()):
            return False
        with self._ledger() as totals:
            for suffix in (_WAITING, _DAMAGED):
                with suppress(FileNotFoundError), (self.folder / (id + suffix)).open("r+b") as file:
                    before, head = os.fstat(file.fileno()), file.readline()
                    # Damage can have joined the two lines.
                    kept = len(head) if suffix == _WAITING and head.endswith(b"\n") else 0
                    if kept < before.st_size:
                        file.truncate(kept)
                        os.utime(file.fileno(), ns=(before.st_atime_ns, before.st_mtime_ns))
                        os.fsync(file.fileno())
                        totals.bytes -= _on_disk(before.st_size) - _on_disk(kept)
                    return True
        return False

    def remove(self, entry: Listed) -> None:
        """Deletes an entry, if it is still there."""
        path = self.folder / (entry.id + (_DAMAGED if entry.damaged else _WAITING))
        with self._ledger() as totals, suppress(FileNotFoundError):
            size = path.stat().st_size
            path.unlink()
            totals.bytes -= _on_disk(size)
            totals.damaged -= entry.damaged
            totals.entries -= not entry.damaged
            totals.oldest = totals.oldest if totals.entries else 0

    def mark_damaged(self, id: str) -> None:
        """Keeps an unreadable entry out of the others' way."""
        with self._ledger() as totals:
            (self.folder / (id + _WAITING)).rename(self.folder / (id + _DAMAGED))
            totals.entries -= 1
            totals.damaged += 1

    def totals(self) -> Totals:
        """By the ledger."""
        if not self.folder.is_dir():
            return Totals()
        with self._ledger() as totals:
            return replace(totals)

    def survey(self) -> list[Listed]:
        """Every entry, the oldest first. It mends the ledger, and deletes what a killed writer left."""
        if not self.folder.is_dir():
            return []
        before, found, listed = self.totals(), Totals(), []
        for path in self.folder.iterdir():
            with suppress(FileNotFoundError):
                facts = path.stat()
                if path.suffix == _UNFINISHED and facts.st_ctime < time.time() - _ABANDONED_SECONDS:
                    path.unlink()
                elif path.suffix in (_WAITING, _DAMAGED):
                    listed.append(Listed(facts.st_mtime, path.stem, path.suffix == _DAMAGED))
                    found.bytes += _on_disk(facts.st_size)
        found.damaged = sum(entry.damaged for entry in listed)
        found.entries = len(listed) - found.damaged
        found.oldest = min((entry.decided_at for entry in listed if not entry.damaged), default=0)
        with self._ledger() as totals:
            # A listing that raced with writers is no better than the ledger, unless that counts too little.
            if totals == before or found.bytes > totals.bytes:
                vars(totals).update(vars(found))
        return sorted(listed)

    @contextmanager
    def turn(self) -> Iterator[bool]:
        """Gives True to one replayer at a time. The kernel ends the turn of one that is killed."""
        if not self.folder.is_dir():
            yield False
            return
        with self._open("turn") as descriptor:
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                ours = False
            else:
                ours = True
            yield ours

    def note(self, name: str, value: str, *, overwrite: bool) -> str:
        """Keeps a value beside the entries, and gives the one that is then kept."""
        path = self.folder / name
        with self._draft(value.encode(), name) as draft, self._ledger():
            if overwrite or not path.exists():
                _sync(draft)
                draft.rename(path)
            return path.read_text(errors="replace") or value

    def _need_room(self, totals: Totals, size: int) -> None:
        if totals.bytes + size > self.capacity:
            raise OSError(errno.ENOSPC, "It is at `spool_bytes`")

    @contextmanager
    def _draft(self, content: bytes, name: str) -> Iterator[Path]:
        for folder in (self.folder.parent, self.folder):
            if not folder.is_dir():
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                _sync(folder.parent)
        descriptor, path = tempfile.mkstemp(_UNFINISHED, f"{name}.", self.folder)
        try:
            with os.fdopen(descriptor, "wb") as file:
                file.write(content)
            yield Path(path)
        finally:
            Path(path).unlink(missing_ok=True)

    @contextmanager
    def _ledger(self) -> Iterator[Totals]:
        with self._open("ledger") as descriptor:
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            stored = os.pread(descriptor, _LEDGER.size, 0)
            totals = Totals(*_LEDGER.unpack(stored)) if len(stored) == _LEDGER.size else Totals()
            yield totals
            if (changed := _LEDGER.pack(*astuple(totals))) != stored:
                # The next survey mends a write that a full disk refused.
                with suppress(OSError):
                    os.pwrite(descriptor, changed, 0)

    @contextmanager
    def _open(self, name: str) -> Iterator[int]:
        descriptor = os.open(self.folder / name, os.O_RDWR | os.O_CREAT, 0o600)
        try:
            yield descriptor
        finally:
            os.close(descriptor)


def _on_disk(size: int) -> int:
    return -(-size // _BLOCK) * _BLOCK


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
