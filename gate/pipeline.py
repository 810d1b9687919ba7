"""The pipeline: split, check side by side, apply the policy, diagnose. `gate.service` records the result."""

import asyncio
import secrets
import time
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial

from gate.case import Case
from gate.claims import build_case
from gate.compose import assess, compose, judged_claims
from gate.cores import usable_cores
from gate.forensics.embedder import FAILED, NO_MODEL, Embedded, Embedder
from gate.forensics.measure import measure
from gate.judge.protocol import Judge, JudgeReview
from gate.overload.lane import Lane, Ticket
from gate.overload.refusals import Overloaded
from gate.stages import Runner, Stages
from gate.verifier.protocol import LocalReview, Verifier
from rules.assessment import Assessment
from rules.claim import Claim
from rules.decision import Decision, JudgeInfo, PolicyInfo
from rules.diagnosis import diagnose
from rules.diagnosis.packs import PACKS, Pack
from rules.diagnosis.signals import Forensics, unmeasured
from rules.diagnosis.vocabulary import Standing
from rules.fingerprint import fingerprint
from rules.policy import Policy
from rules.release import apply_policy, effective_risk
from rules.trace import Trace

# Up to this much text takes a few milliseconds without a model, and is not worth a thread.
_LIGHT_ANSWER, _LIGHT_PASSAGES = 4000, 16_000
# Beside a judge the verifier has time to spare, so it first lets judges' calls go out and their replies in.
_GIVE_WAY = 0.001
_THREADS = max(2, usable_cores())
# The share of the deadline that a job may expect to wait, and still be accepted.
_EXPECTED_WAIT = 1 / 3
# Seconds on a thread for one answer, until some have been timed.
_FIRST_GUESS = {"standard": 0.3}

ARRIVED: ContextVar[float | None] = ContextVar("arrived", default=None)
"""When the request of a waiting caller had arrived in full. Its deadline runs from then, and a full queue
refuses it. Other work waits its turn."""


@dataclass(frozen=True)
class Job:
    """One answer to decide, under the policy that its caller may use."""

    trace: Trace
    policy_name: str
    policy: Policy
    ignored_fields: tuple[str, ...] = ()
    id: str | None = None
    """The decision's id, when it was promised beforehand."""
    pack: Pack | None = None
    """In place of the pipeline's."""
    patient: bool = False
    """The diagnosis matters more than speed, so embeddings are waited for until the deadline."""


@dataclass(frozen=True)
class Result:
    """A decision, with what its record and the metrics need."""

    trace: Trace
    decision: Decision
    assessment: Assessment
    judge_review: JudgeReview | None
    stage_seconds: dict[str, float]


def new_id() -> str:
    """An unguessable decision id."""
    return secrets.token_hex(16)


class Pipeline:
    """Decides answers. HTTP, shadow workers and the CLI share it."""

    def __init__(
        self,
        verifier: Verifier,
        judge: Judge | None,
        deadline: float,
        embedder: Embedder | None = None,
        pack: Pack = PACKS["recommended"],
        threads: int = _THREADS,
    ) -> None:
        self.embedder = embedder
        self.pack = pack
        self.verifier = verifier
        self.judge = judge
        self.deadline = deadline
        # Apart, or the judge's call and the embeddings would start only after a wait behind verifications.
        self._reading = Lane("read", threads)
        self._verifying = Lane("verify", threads, _FIRST_GUESS.get(verifier.name, 0.0))
        self._unverified: set[Stages] = set()
        self._versions: dict[Policy, tuple[str, str]] = {}
        self._running = 0
        # Set while no job runs, for work that gives way to this pipeline's.
        self.idle = asyncio.Event()
        self.idle.set()

    async def run(self, job: Job) -> Result:
        """Ends in a decision: a stage that fails escalates. Only under `ARRIVED` can it raise Overloaded."""
        arrived = ARRIVED.get()
        if arrived is not None:
            self.check_room()
        stages = Stages(arrived, self.deadline)
        self._unverified.add(stages)
        self._running += 1
        self.idle.clear()
        try:
            return await self._run(job, stages)
        finally:
            self._unverified.discard(stages)
            self._running -= 1
            if not self._running:
                self.idle.set()

    def check_room(self) -> None:
        """Raises Overloaded if a job that came now would spend too much of its deadline in the queue."""
        if self._verifying.wait_behind(len(self._unverified)) > _EXPECTED_WAIT * self.deadline:
            raise Overloaded("cpu")

    async def _run(self, job: Job, stages: Stages) -> Result:
        trace = job.trace

        read = self._reading.run_light if _is_light(trace) else self._reading.run
        case = await stages.queue("claims", read, partial(build_case, trace, stages.deadline))
        local, review, vectors = await self._side_by_side(case, job, stages)
        found = assess(trace, case, local, review)
        ruling = apply_policy(found, job.policy)
        claims = judged_claims(case, local, review, ruling)

        failed = sum(claim.verdict not in ("supported", "no_claim") for claim in claims)
        standing = Standing(ruling.decision, ruling.reasons, failed)
        measured = await stages.run("forensics", self._measure(case, claims, standing, found, vectors))
        signals = measured or unmeasured("an error or the request's deadline stopped the measuring")

        decision = compose(
            decision_id=job.id or new_id(),
            trace=trace,
            case=case,
            claims=claims,
            review=review,
            ruling=ruling,
            signals=signals,
            diagnosed=diagnose(signals, standing, job.pack or self.pack),
            verifier_name=self.verifier.name,
            policy=self._policy_info(job),
            fallback=job.policy.fallback,
            ignored_fields=job.ignored_fields,
            latency_ms=round((time.monotonic() - stages.started) * 1000, 2),
        )
        return Result(trace, decision, found, review, stages.seconds)

    def scorer_version(self, policy: Policy) -> str:
        """A hash of all that can change a score under this policy."""
        # The judge is shown the rubric threshold and the risk level; the local verifier sees neither.
        judge = (self.judge.version, policy.rubric_threshold, policy.risk_level) if self.judge else None
        return fingerprint(self.verifier.version, judge)

    async def aclose(self) -> None:
        """Stops the threads and closes the judge's connections."""
        self._reading.close()
        self._verifying.close()
        if self.embedder:
            self.embedder.close()
        if self.judge:
            await self.judge.aclose()

    async def _side_by_side(
        self, case: Case | None, job: Job, stages: Stages
    ) -> tuple[LocalReview | None, JudgeReview | None, Embedded | str]:
        review = asyncio.create_task(self._ask_judge(case, job, stages))
        vectors = asyncio.create_task(self._embed(case, job, stages))
        try:
            return await self._verify(case, stages), await review, await vectors
        finally:
            review.cancel()
            vectors.cancel()

    async def _verify(self, case: Case | None, stages: Stages) -> LocalReview | None:
        if case is None:
            return None
        run: Runner[LocalReview] = self._verifying.run
        if self.verifier.name == "fast" and _is_light(case.trace):
            run = partial(self._verifying.run_light, pause=_GIVE_WAY if self.judge else 0)
        local = await stages.queue("verify", run, partial(self.verifier.verify, case, stages.deadline))
        self._unverified.discard(stages)
        return local

    async def _ask_judge(self, case: Case | None, job: Job, stages: Stages) -> JudgeReview | None:
        if self.judge is None or case is None or not case.claims:
            return None
        risk = effective_risk(job.policy, job.trace.risk_level)
        review = await stages.run("judge", self.judge.review(case, job.policy.rubric_threshold, risk))
        stopped = JudgeInfo(
            kind="llm", model=self.judge.model, error="stopped: an error or the request's deadline"
        )
        return review or JudgeReview(stopped, failure="invalid")

    async def _embed(self, case: Case | None, job: Job, stages: Stages) -> Embedded | str:
        if self.embedder is None or case is None:
            return NO_MODEL
        # The rest of the time is kept for the signals that need no vectors.
        stop = stages.deadline - 0.1 * self.deadline
        return await stages.run("embed", self.embedder.embed_case(case, stop, job.patient)) or FAILED

    async def _measure(
        self,
        case: Case | None,
        claims: tuple[Claim, ...],
        standing: Standing,
        found: Assessment,
        vectors: Embedded | str,
    ) -> Forensics | None:
        if case is None:
            return None
        if _is_light(case.trace):
            return measure(case, claims, standing, found, vectors)
        return await self._reading.run(Ticket(), partial(measure, case, claims, standing, found, vectors))

    def _policy_info(self, job: Job) -> PolicyInfo:
        if job.policy not in self._versions:
            scorer = self.scorer_version(job.policy)
            self._versions[job.policy] = job.policy.version(scorer), scorer
        version, scorer = self._versions[job.policy]
        return PolicyInfo(
            name=job.policy_name,
            mode=job.policy.mode,
            threshold=job.policy.threshold,
            risk_level=effective_risk(job.policy, job.trace.risk_level),
            version=version,
            scorer_version=scorer,
        )


def _is_light(trace: Trace) -> bool:
    return len(trace.answer) <= _LIGHT_ANSWER and sum(len(p.text) for p in trace.passages) <= _LIGHT_PASSAGES
