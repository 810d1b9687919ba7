"""A report on a file of requests, which are decided here, or of decisions already made."""

from datetime import UTC, datetime
from functools import cache, partial
from typing import Any

from pydantic import TypeAdapter, ValidationError

from audit.evaluations import Evaluation
from audit.search import Moment
from gate.errors import SetupError
from gate.files.cells import as_moment, is_blank
from gate.files.reader import source_name
from gate.files.walk import Source, complain, walk
from gate.intake import build_job, invalid_fields, parse_json
from gate.pipeline import Job
from gate.refusal import FieldError, Refusal
from gate.reporting.digest import Digest, digest_decision, digest_result
from gate.reporting.model import Report
from gate.reporting.scope import Scope
from gate.reporting.traffic import Traffic
from gate.settings import Settings
from gate.shapes.normalise import has_answer, row_field
from gate.shapes.settings import FieldMap
from gate.wiring import build_pipeline, open_store

_MOMENT: TypeAdapter[datetime | None] = TypeAdapter(Moment | None)
# A decision quotes its answer twice and its evidence once, and `gate check` escapes all but ASCII.
_DECISION_GROWTH = 8


async def report_on_file(source: Source, settings: Settings, scope: Scope) -> Report:
    """Streams the rows, and records nothing. Each bad row is named and left out."""
    traffic = Traffic(source_name(source.file), scope)
    roomy = settings.model_copy(update={"max_body_bytes": settings.max_body_bytes * _DECISION_GROWTH})
    # A file of decisions loads no model.
    pipeline = cache(partial(build_pipeline, settings))

    def take(body: bytes) -> Digest | tuple[Job, datetime | None]:
        data = parse_json(body, roomy)
        if "decision" in data and not has_answer(data, settings.map):
            return _from_decision(data)
        return build_job(parse_json(body, settings), settings), _time_of(data, settings.map)

    usable = False
    try:
        with walk(source, roomy, take) as rows:
            for place, row in rows:
                if isinstance(row, Refusal):
                    traffic.bad_rows += 1
                    complain(place, row.detail)
                    continue
                usable = True
                traffic.add(
                    row if isinstance(row, Digest) else digest_result(await pipeline().run(row[0]), row[1])
                )
    finally:
        if pipeline.cache_info().currsize:
            await pipeline().aclose()
    if not usable:
        raise SetupError("The input holds no usable requests or decisions.")
    return traffic.report(await _evaluations(settings, traffic))


def _from_decision(data: dict[str, Any]) -> Digest:
    try:
        return digest_decision(data, _time_of(data, {}))
    except ValidationError as error:
        fault = error.errors()[0]
        detail = (
            f"{fault['msg']}. A row with `decision` and no `answer` is read as `gate check --json` prints it."
        )
        raise invalid_fields([FieldError(field=str(fault["loc"][0]), detail=detail)]) from None


def _time_of(data: dict[str, Any], paths: FieldMap) -> datetime | None:
    place, value = next(iter(row_field(data, "created_at", paths)), ("", None))
    try:
        moment = _MOMENT.validate_python(None if is_blank(value) or not value else as_moment(value))
        return moment.astimezone(UTC) if moment else None
    except (ValidationError, OverflowError):
        raise invalid_fields([FieldError(field=place, detail="Expected an ISO 8601 time.")]) from None
    except ValueError as error:
        raise invalid_fields([FieldError(field=place, detail=str(error))]) from None


async def _evaluations(settings: Settings, traffic: Traffic) -> list[Evaluation] | None:
    if not traffic.versioned_policies() or not (settings.redis_url or _has_embedded_store(settings)):
        return []
    try:
        async with open_store(settings) as store:
            return await store.evaluations()
    except SetupError as error:
        traffic.warnings.append(f"Which prompt versions were evaluated is unknown. {error}")
        return None


def _has_embedded_store(settings: Settings) -> bool:
    """Whether one was ever started. A report on a file is no reason to make one."""
    return (settings.data_dir / "store").is_dir()
