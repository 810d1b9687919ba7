"""JSON logs, one object a line. Nothing that a caller wrote goes into them."""

import logging
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import TextIO

import structlog

from audit.record import Record

log = structlog.get_logger()

_DECISION_FIELDS = {
    "id",
    "query_hash",
    "decision",
    "deliver",
    "sufficiency_score",
    "reasons",
    "supported_claims_count",
    "unsupported_claims_count",
    "contradicted_claims_count",
    "judge",
    "latency_ms",
    "sampled",
}


def configure_logs(stream: TextIO) -> None:
    """Sends our logs, and libraries' warnings, to `stream`."""
    structlog.configure(
        processors=[
            structlog.processors.add_log_level,
            structlog.processors.TimeStamper(fmt="iso", key="time"),
            structlog.processors.JSONRenderer(),
        ],
        wrapper_class=structlog.make_filtering_bound_logger(logging.INFO),
        logger_factory=structlog.WriteLoggerFactory(stream),
    )
    logging.basicConfig(handlers=[_LibraryHandler(logging.WARNING)], level=logging.WARNING, force=True)
    logging.captureWarnings(True)


def log_decision(
    record: Record, keyed_hash: Callable[[str, str], str], *, callers_set_id: bool, rationale: str | None
) -> None:
    """The one line of a decision. Ids that the caller chose appear only as HMACs."""
    set_id = record.retrieval_set_id
    log.info(
        "decision",
        **record.model_dump(mode="json", include=_DECISION_FIELDS),
        request_id_hash=None if record.request_id is None else keyed_hash("request_id", record.request_id),
        retrieval_set_id=keyed_hash("retrieval_set_id", set_id) if callers_set_id else set_id,
        policy=record.policy.name,
        mode=record.policy.mode,
        policy_version=record.policy.version,
        scorer_version=record.policy.scorer_version,
        **({} if rationale is None else {"rationale": rationale}),
    )


def describe(error: BaseException) -> dict[str, object]:
    """An exception's type and places. Its message can quote users' text, so it is left out."""
    frames = traceback.extract_tb(error.__traceback__)[-8:]
    places = [f"{Path(frame.filename).name}:{frame.lineno} {frame.name}" for frame in frames]
    return {"error": type(error).__name__, "at": places}


class _LibraryHandler(logging.Handler):
    """Says which library warned and where. Only uvicorn's messages are known to be free of request bodies."""

    def emit(self, record: logging.LogRecord) -> None:
        fields: dict[str, object] = {"logger": record.name, "source": f"{record.filename}:{record.lineno}"}
        if record.name == "uvicorn.error":
            fields["message"] = str(record.msg).strip()
        if record.exc_info and record.exc_info[1]:
            fields |= describe(record.exc_info[1])
        (log.error if record.levelno >= logging.ERROR else log.warning)("library", **fields)
