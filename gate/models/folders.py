"""Finds a model's prepared folder, downloading and converting it the first time."""

import multiprocessing
import shutil
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from filelock import FileLock

from gate.errors import SetupError
from gate.models.catalog import Model


def prepared_folder(model: Model, models_dir: Path, local_copy: Path | None = None) -> Path:
    """A folder that is already there is used as it is, with no network and no write."""
    folder = models_dir / f"{model.name.replace('/', '--')}-{model.revision[:12]}-{model.layout}"
    if folder.is_dir():
        return folder
    try:
        models_dir.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"):
            if not folder.is_dir():
                _prepare(model, folder, local_copy)
    except Exception as error:
        cause = str(error) if isinstance(error, SetupError) else _first_line(error)
        raise SetupError(
            f"The model {model.name} is not in {models_dir}, and could not be put there: {cause}.\n"
            "Run `gate models pull` where huggingface.co can be reached, and point GATE_MODELS_DIR at a copy "
            "of its folder. Or set GATE_VERIFIER=fast, which needs no model and catches fewer faults."
        ) from None
    return folder


def _prepare(model: Model, folder: Path, local_copy: Path | None) -> None:
    download, draft = Path(f"{folder}.download"), Path(f"{folder}.draft")
    source = local_copy or _download(model, download)
    if missing := [name for name in model.files if not (source / name).is_file()]:
        raise SetupError(f"{source} lacks {', '.join(missing)}")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir()
    # In a process of its own, so that a server does not keep the memory that conversion takes.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as converter:
        converter.submit(model.prepare, source, draft).result()
    draft.rename(folder)
    shutil.rmtree(download, ignore_errors=True)


def _download(model: Model, folder: Path) -> Path:
    from huggingface_hub import hf_hub_download

    print(f"Downloading {model.name}, once. GATE_VERIFIER=fast needs no model.", file=sys.stderr)
    for name in model.files:
        hf_hub_download(model.name, name, revision=model.revision, local_dir=folder)
    return folder


def _first_line(error: Exception) -> str:
    return f"{type(error).__name__}: {str(error).strip().partition(chr(10))[0][:200].rstrip('.')}"
