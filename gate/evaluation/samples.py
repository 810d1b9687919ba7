"""Reads the rows to evaluate: each is a request with its labels."""

import json
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, get_args

from gate.errors import SetupError
from gate.files.cells import as_boolean, is_blank
from gate.files.columns import squash
from gate.files.shelf import Shelf, Shelved
from gate.files.walk import Source, walk
from gate.intake import build_job, parse_json
from gate.pipeline import Job
from gate.refusal import Refusal, disagreement, invalid_field
from gate.settings import Settings
from gate.shapes.normalise import normalise, row_field
from rules.assessment import Outcome
from rules.frozen import Frozen

GOLDEN = Path(__file__).with_name("golden.jsonl")
GOLDEN_NAME = "the golden set"
_NO_LABEL = "`grounded`: This field is required. It is true if the passages support every claim, else false."
_OR_COMPARE = " To compare prompt versions with no labels, give the rows of one case the same `id`."
_REPEATED = "An earlier row has the same `id` and `generator.prompt_version`."


@dataclass(frozen=True, slots=True)
class Sample:
    """One row that can be run. Its texts wait on disk."""

    file: str
    place: str
    id: str | None
    prompt_version: str | None
    grounded: bool | None
    expected_decision: Outcome | None
    groups: dict[str, str | None]
    """Its value for each `--by` field."""
    shelved: Shelved[Job]

    @property
    def job(self) -> Job:
        return self.shelved.fetch()

    @property
    def name(self) -> str:
        return self.id or f"{self.file} {self.place}"


class BadRow(Frozen):
    """A row that was left out."""

    file: str
    place: str
    detail: str


@dataclass(frozen=True)
class Dataset:
    """All the files of one evaluation."""

    files: tuple[str, ...]
    samples: tuple[Sample, ...]
    bad_rows: tuple[BadRow, ...]
    versioned: bool
    """Some case was answered under several generator prompt versions, so those are compared."""


def read_dataset(
    sources: Sequence[Source], settings: Settings, policy: str, by: Sequence[str], *, comparing: bool
) -> Dataset:
    """Reads everything before anything is run, so a mistyped file or field costs no judge calls."""
    names = tuple(GOLDEN_NAME if source.file == str(GOLDEN) else source.file for source in sources)
    read = [
        one
        for source, name in zip(sources, names, strict=True)
        for one in _read_file(source, name, settings, policy, by)
    ]
    versioned = _has_versions([one for one in read if isinstance(one, Sample)])
    samples, bad_rows = [], []
    seen = set()
    for one in read:
        if isinstance(one, BadRow):
            bad_rows.append(one)
        elif one.grounded is None and not (comparing or versioned):
            detail = _NO_LABEL + (_OR_COMPARE if one.prompt_version else "")
            bad_rows.append(BadRow(file=one.file, place=one.place, detail=detail))
        elif versioned and (one.name, one.prompt_version) in seen:
            bad_rows.append(BadRow(file=one.file, place=one.place, detail=_REPEATED))
        else:
            if versioned:
                seen.add((one.name, one.prompt_version))
            samples.append(one)
    for field in by:
        if samples and all(sample.groups[field] is None for sample in samples):
            raise SetupError(f"--by {field}: no row has that field.")
    return Dataset(names, tuple(samples), tuple(bad_rows), versioned)


def _read_file(
    source: Source, name: str, settings: Settings, policy: str, by: Sequence[str]
) -> list[Sample | BadRow]:
    shelf = Shelf()

    def take(body: bytes) -> Callable[[str], Sample]:
        data = parse_json(body, settings)
        labels = {field: _take_label(field, data, settings) for field in _LABELS}
        job = build_job(data, settings, policy)
        fields = {"file": name} | (normalise(data, settings.map).data if by else {}) | data | labels
        return partial(
            Sample,
            name,
            id=job.trace.id,
            prompt_version=job.trace.generator.prompt_version if job.trace.generator else None,
            groups={field: _as_text(_value_at(fields, field)) for field in by},
            shelved=shelf.keep(job),
            **labels,
        )

    with walk(source, settings, take) as rows:
        read = [
            BadRow(file=name, place=place, detail=row.detail) if isinstance(row, Refusal) else row(place)
            for place, row in rows
        ]
    if not read:
        raise SetupError(f"{'Standard input' if source.file == '-' else name} holds no rows.")
    return read


def _take_label(field: str, data: dict[str, Any], settings: Settings) -> Any:
    given = [(place, _label(field, place, value)) for place, value in row_field(data, field, settings.map)]
    data.pop(field, None)
    labels = [(place, label) for place, label in given if label is not None]
    if len({label for _, label in labels}) > 1:
        raise disagreement(labels[0][0], labels[1][0], "label")
    return labels[0][1] if labels else None


def _label(field: str, place: str, value: object) -> Any:
    try:
        return _LABELS[field](value)
    except ValueError as error:
        raise invalid_field(place, str(error)) from None


def _as_outcome(value: object) -> str | None:
    word = None if is_blank(value) else str(value).strip().lower()
    if word not in (None, *get_args(Outcome)):
        raise ValueError("Expected release, hold or escalate.")
    return word


_LABELS: dict[str, Callable[[object], object]] = {"grounded": as_boolean, "expected_decision": _as_outcome}


def _value_at(node: object, path: str) -> object:
    """Follows a dotted path. A key may itself hold dots, and a number indexes an array."""
    if isinstance(node, list):
        node = {str(index): item for index, item in enumerate(node)}
    if not isinstance(node, dict):
        return None
    if path in node:
        return node[path]
    # A column may be asked for as the sheet spells it.
    if squash(path) and (same := [key for key in node if squash(key) == squash(path)]):
        return node[same[0]]
    inside = (_value_at(node[key], path[len(key) + 1 :]) for key in node if path.startswith(f"{key}."))
    return next((value for value in inside if value is not None), None)


def _as_text(value: object) -> str | None:
    if value is None or isinstance(value, str):
        return value
    return json.dumps(value, ensure_ascii=False, sort_keys=True)


def _has_versions(samples: Sequence[Sample]) -> bool:
    versions = defaultdict(set)
    for sample in samples:
        if sample.prompt_version is not None:
            versions[sample.name].add(sample.prompt_version)
    return any(len(found) > 1 for found in versions.values())
