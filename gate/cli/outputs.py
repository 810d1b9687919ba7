"""Files that commands write."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from gate.errors import SetupError


def check_outputs(outputs: Sequence[Path], inputs: Sequence[str | Path | None]) -> None:
    """Before the run, which can be long and cost money."""
    taken = {Path(path).resolve() for path in inputs if path}
    for path in outputs:
        if path.resolve() in taken:
            raise SetupError(f"Will not write {path}: this command already reads or writes that file.")
        taken.add(path.resolve())
        if not path.parent.is_dir():
            raise SetupError(f"Cannot write {path}: there is no folder {path.parent}.")
        if path.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK):
            raise SetupError(f"Cannot write {path}: it is a folder, or is not writable.")


def write(path: Path, pieces: Iterable[str]) -> None:
    """In UTF-8. Raises SetupError on failure."""
    try:
        with path.open("w", encoding="utf-8", errors="backslashreplace") as file:
            file.writelines(pieces)
    except OSError as error:
        raise SetupError(f"Cannot write {path}: {error.strerror}.") from None
