"""Reads the cells of a sheet of labels."""

from typing import Any

from audit.labels import NewLabel
from gate.errors import SetupError
from gate.files.columns import LabelColumns
from gate.files.reader import source_name
from gate.files.walk import Source, walk
from gate.intake import parse_json
from gate.refusal import Refusal
from gate.settings import Settings
from gate.shapes.normalise import row_field

TableRow = tuple[str, dict[str, Any] | str]
"""A place, with the cells by column name or with why they cannot be read."""
# An exported row has an id and label fields beside a request that may have been at the limit.
_EXPORT_GROWTH = 2


def read_labels(source: Source, settings: Settings) -> list[TableRow]:
    """Only the label's cells are kept. A file that turns out to be damaged has then stored nothing."""
    roomy = settings.model_copy(update={"max_body_bytes": settings.max_body_bytes * _EXPORT_GROWTH})

    def take(body: bytes) -> dict[str, Any]:
        data = parse_json(body, roomy, '{"id": "...", "grounded": true}')
        found = {name: row_field(data, name, settings.map) for name in ("id", *NewLabel.model_fields)}
        return {name: places[0][1] for name, places in found.items() if places}

    columns = LabelColumns(settings.map)
    with walk(source, roomy, take, columns=columns) as rows:
        read = [(place, cells.detail if isinstance(cells, Refusal) else cells) for place, cells in rows]
    if not read:
        raise SetupError(
            f"There are no rows in {source_name(source.file)}, under a header with {columns.needed}."
        )
    return read
