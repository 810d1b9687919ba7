"""Moves a whole store through a file."""

import gzip
import os
import shutil
import sys
import tempfile
import zlib
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO

from audit.archive import ArchiveError, Line, decode
from audit.archive_export import export_store
from audit.archive_import import Imported, Importer
from audit.connection import StoreUnavailable
from gate.errors import SetupError
from gate.settings import Settings
from gate.wiring import open_store

_GZIP = b"\x1f\x8b"


async def export_all(settings: Settings, output: Path | None) -> int:
    """Gives the number of decisions. A file appears only once it is whole."""
    decisions = 0
    async with open_store(settings) as store:
        try:
            with _private_output(output) as file:
                async for row in export_store(store):
                    file.write(row)
                    decisions += row.startswith(b'{"kind":"decision"')
        except BrokenPipeError:
            raise
        except OSError as error:
            raise SetupError(f"Cannot write {output or 'to standard output'}: {error.strerror}.") from None
    return decisions


async def import_all(settings: Settings, source: str) -> Imported:
    """Reads `source` twice, so that a faulty file changes nothing. `-` is standard input."""
    name = "standard input" if source == "-" else source
    try:
        with _rewindable(source) as file:
            deque(_lines(file), maxlen=0)
            async with open_store(settings) as store:
                try:
                    return await Importer(store).run(_lines(file))
                except StoreUnavailable as error:
                    advice = "The import may be partly done. Run it again to finish it."
                    raise SetupError(f"Redis is away or refuses ({error}). {advice}") from None
    except ArchiveError as error:
        raise SetupError(f"Cannot import {name}: {error}. Nothing was imported.") from None
    except OSError as error:
        raise SetupError(f"Cannot read {name}: {error.strerror}.") from None


def _lines(file: IO[bytes]) -> Iterator[Line]:
    file.seek(0)
    zipped = file.read(len(_GZIP)) == _GZIP
    file.seek(0)
    try:
        yield from decode(gzip.GzipFile(fileobj=file, mode="rb") if zipped else file)
    except EOFError:
        raise ArchiveError("it is cut short") from None
    except (gzip.BadGzipFile, zlib.error):
        raise ArchiveError("its compression is damaged") from None


@contextmanager
def _rewindable(source: str) -> Iterator[IO[bytes]]:
    with ExitStack() as stack:
        file = sys.stdin.buffer if source == "-" else stack.enter_context(Path(source).open("rb"))
        if file.seekable():
            yield file
        else:
            copy = stack.enter_context(tempfile.TemporaryFile())
            shutil.copyfileobj(file, copy)
            yield copy


@contextmanager
def _private_output(path: Path | None) -> Iterator[IO[bytes] | gzip.GzipFile]:
    if path is None or (path.exists() and not path.is_file()):
        with ExitStack() as stack:
            stream = stack.enter_context(path.open("wb")) if path else sys.stdout.buffer
            yield stream
            stream.flush()
        return
    descriptor, draft = tempfile.mkstemp(".part", f"{path.name}.", path.parent)
    try:
        with os.fdopen(descriptor, "wb") as file:
            if path.suffix == ".gz":
                with gzip.GzipFile("", "wb", 6, file) as zipped:
                    yield zipped
            else:
                yield file
            file.flush()
            os.fsync(descriptor)
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)
