"""Streams the rows of a Parquet file. It needs the `parquet` extra."""

from collections.abc import Iterator
from typing import IO

from gate.files.row import Meter, Record, Unreadable

_BATCH_ROWS = 256
# Without a buffer a whole row group is read at once, and pandas writes a million rows to a group.
_BUFFER_BYTES = 1 << 16


def parquet_records(file: IO[bytes], meter: Meter) -> Iterator[Record]:
    """The column names as record 0, then the rows from 1."""
    try:
        import pyarrow
        import pyarrow.parquet
    except ImportError:
        raise Unreadable(
            "it is Parquet, which needs an extra: pip install 'rag-release-gate[parquet]'."
        ) from None
    try:
        table = pyarrow.parquet.ParquetFile(file, buffer_size=_BUFFER_BYTES, pre_buffer=False)
        meter.done, meter.total = 0, table.metadata.num_rows
        yield Record(0, table.schema_arrow.names)
        for batch in table.iter_batches(_BATCH_ROWS, use_threads=False):
            # Python's times end at microseconds, and pandas's have nanoseconds.
            columns = (
                column.cast(pyarrow.timestamp("us", column.type.tz), safe=False)
                if pyarrow.types.is_timestamp(column.type)
                else column
                for column in batch.columns
            )
            for cells in zip(*(column.to_pylist(maps_as_pydicts="lossy") for column in columns), strict=True):
                meter.done += 1
                yield Record(meter.done, list(cells))
    except (pyarrow.ArrowException, OSError, ValueError, OverflowError):
        raise Unreadable("its Parquet data is damaged or cut short.") from None
