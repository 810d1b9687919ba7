"""Reads the rows to evaluate: each is a request with its labels."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from gate.errors import SetupError
from gate.intake import build_job, parse_json
from gate.pipeline import Job
from gate.refusal import Refusal, disagreement, invalid_field
from gate.rows import read_rows
from gate.settings import Settings
from gate.shapes.normalise import normalise, row_field
from rules.assessment import Outcome
from rules.frozen import Frozen

GOLDEN = Path(__file__).with_name("golden.jsonl")
GOLDEN_NAME = "the golden set"
_LABELS: dict[str, tuple[TypeAdapter[Any], str]] = {
    "grounded": (TypeAdapter(bool), "Expected true or false."),
    "expected_decision": (TypeAdapter(Outcome), "Expected release, hold or escalate."),
}
_NO_LABEL = "`grounded`: This field is required. It is true if the passages support every claim, else false."
_OR_COMPARE = " To compare prompt versions with no labels, give the rows of one case the same `id`."
_REPEATED = "An earlier row has the same `id` and `generator.prompt_version`."


@dataclass(frozen=True)
class Sample:
    """One row that can be run."""

    file: str
    place: str
    job: Job
    grounded: bool | None
    expected_decision: Outcome | None
    groups: dict[str, str | None]
    """Its value for each `--by` field."""

    @property
    def name(self) -> str:
        return self.job.trace.id or f"{self.file} {self.place}"

    @property
    def prompt_version(self) -> str | None:
        generator = self.job.trace.generator
        return generator.prompt_version if generator else None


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
    files: Sequence[str], settings: Settings, policy: str, by: Sequence[str], *, comparing: bool
) -> Dataset:
    """Reads everything before anything is run, so a mistyped file or field costs no judge calls."""
    names = tuple(GOLDEN_NAME if source == str(GOLDEN) else source for source in files)
    read = [
        one
        for source, name in zip(files, names, strict=True)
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
            seen.add((one.name, one.prompt_version))
            samples.append(one)
    for field in by:
        if samples and all(sample.groups[field] is None for sample in samples):
            raise SetupError(f"--by {field}: no row has that field.")
    return Dataset(names, tuple(samples), tuple(bad_rows), versioned)


def _read_file(
    source: str, name: str, settings: Settings, policy: str, by: Sequence[str]
) -> list[Sample | BadRow]:
    read: list[Sample | BadRow] = []
    for row in read_rows(source, settings.max_body_bytes):
        try:
            data = parse_json(row.body, settings)
            labels = {field: _take_label(field, data, settings) for field in _LABELS}
            job = build_job(data, settings, policy)
        except Refusal as refusal:
            read.append(BadRow(file=name, place=row.place, detail=refusal.detail))
        else:
            fields = {"file": name} | (normalise(data, settings.map).data if by else {}) | data | labels
            groups = {field: _as_text(_value_at(fields, field)) for field in by}
            read.append(Sample(name, row.place, job, groups=groups, **labels))
    if not read:
        raise SetupError(f"{'Standard input' if source == '-' else name} holds no rows.")
    return read


def _take_label(field: str, data: dict[str, Any], settings: Settings) -> Any:
    given = [(place, _label(field, place, value)) for place, value in row_field(data, field, settings.map)]
    data.pop(field, None)
    labels = [(place, label) for place, label in given if label is not None]
    if len({label for _, label in labels}) > 1:
        raise disagreement(labels[0][0], labels[1][0], "label")
    return labels[0][1] if labels else None


def _label(field: str, place: str, value: object) -> Any:
    # Labels often come by way of a spreadsheet: "TRUE", 1, or a blank cell.
    value = (value.strip().lower() or None) if isinstance(value, str) else value
    shape, expected = _LABELS[field]
    try:
        return None if value is None else shape.validate_python(value)
    except ValidationError:
        raise invalid_field(place, expected) from None


def _value_at(node: object, path: str) -> object:
    """Follows a dotted path. A key may itself hold dots, and a number indexes an array."""
    if isinstance(node, list):
        node = {str(index): item for index, item in enumerate(node)}
    if not isinstance(node, dict):
        return None
    if path in node:
        return node[path]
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
