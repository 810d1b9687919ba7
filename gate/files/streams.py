"""Opens a path or standard input as bytes, gunzipped, with its first bytes to tell the format by."""

import gzip
import io
import os
import shutil
import stat
import sys
import tempfile
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from gate.files.row import Meter

_GZIP = b"\x1f\x8b"
# Enough for any signature. Waiting for more would stall a pipe that is fed a row at a time.
_LEAST_HEAD = 8
_CHUNK = 1 << 16


class _Rejoined(io.RawIOBase):
    """A stream with its first bytes put back."""

    def __init__(self, rest: Any, meter: Meter) -> None:
        self._rest, self._meter = rest, meter
        self.head = b""
        while len(self.head) < _LEAST_HEAD and (more := rest.read1(_CHUNK)):
            self.head += more
        self._ahead = self.head

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._ahead[: len(buffer)] or self._rest.read1(len(buffer))
        self._ahead = self._ahead[len(data) :]
        buffer[: len(data)] = data
        self._meter.done += len(data)
        return len(data)


@dataclass(frozen=True)
class Stream:
    """The bytes of one input, from the start."""

    head: bytes
    data: IO[bytes]
    plain_file: IO[bytes] | None

    def seekable(self, stack: ExitStack) -> IO[bytes]:
        """For formats whose index is at the end. A pipe or gzip data goes to a file with no name first."""
        file = self.plain_file
        if file is None:
            file = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
            shutil.copyfileobj(self.data, file)
        file.seek(0)
        return file


def open_stream(source: str, stack: ExitStack, meter: Meter) -> Stream:
    """`-` is standard input."""
    file = sys.stdin.buffer if source == "-" else stack.enter_context(Path(source).open("rb"))  # noqa: SIM115
    meter.total = _size(file)
    raw = _Rejoined(file, meter)
    if not raw.head.startswith(_GZIP):
        return Stream(raw.head, io.BufferedReader(raw, _CHUNK), None if meter.total is None else file)
    raw = _Rejoined(gzip.GzipFile(fileobj=io.BufferedReader(raw)), Meter())
    return Stream(raw.head, io.BufferedReader(raw, _CHUNK), None)


def _size(file: IO[bytes]) -> int | None:
    try:
        status = os.fstat(file.fileno())
    except io.UnsupportedOperation:
        return None
    return status.st_size if stat.S_ISREG(status.st_mode) else None
