"""The conditions of the rules and findings, as packs of thresholds."""

import operator
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from rules.diagnosis.vocabulary import PackName

_COMPARE: dict[str, Callable[[Any, Any], object]] = {
    ">": operator.gt,
    "<": operator.lt,
    "<=": operator.le,
    "==": operator.eq,
}


@dataclass(frozen=True)
class Condition:
    """A test of one signal, or of one fact about the outcome."""

    name: str
    relation: Literal[">", "<", "<=", "=="]
    value: float | str
    basis: str = ""
    """What was measured to choose the value. Empty for a starting value."""

    def holds(self, facts: Mapping[str, object]) -> bool:
        """Null matches nothing, and NaN fails every comparison."""
        found = facts[self.name]
        return found is not None and bool(_COMPARE[self.relation](found, self.value))


Branch = tuple[Condition, ...]


@dataclass(frozen=True)
class Pack:
    """A rule matches when every condition of one of its branches holds."""

    name: PackName
    branches: Mapping[str, tuple[Branch, ...]] = field(repr=False)
    min_score: float = 0.72
    most_context_usage: float = 0.9
    most_passages: int = 10
    duplicate_overlap: float = 0.8
    longest_passage: int = 1200


_C = Condition
_FLAT, _DECISIVE = _C("score_entropy", ">", 1.5), _C("score_gap", ">", 0.2)
_UNFAITHFUL = _C("faithfulness_score", "<", 0.6)

_REFERENCE: dict[str, tuple[Branch, ...]] = {
    "R00": ((_C("checked", "==", False),),),
    "R08": ((_C("mismatch_type", "==", "query_mismatch"),),),
    "R09": ((_C("mismatch_type", "==", "coverage_gap"),),),
    "R01": ((_FLAT, _UNFAITHFUL), (_FLAT, _C("chunk_spread", ">", 0.3))),
    "R02": ((_DECISIVE, _C("unattributed_fraction", ">", 0.25)),),
    "R03": (
        (_DECISIVE, _C("faithfulness_score", "<", 0.5), _C("unattributed_fraction", "<=", 0.25)),
        (_DECISIVE, _C("query_isolation", ">", 1.2), _UNFAITHFUL),
    ),
    "R04": ((_C("decay_rate", "<", 0.1), _C("overconfident_fraction", ">", 0.2)),),
    "R05": ((_C("tail_mass", ">", 0.4), _C("weak_match_fraction", ">", 0.5)),),
    "R06": (
        (
            _C("score_gap", ">", 0.15),
            _C("faithfulness_score", ">", 0.75),
            _C("underconfident_fraction", ">", 0.2),
        ),
    ),
    "R10": ((_C("failed_claims", ">", 0),),),
    "R11": ((_C("withheld", "==", True),),),
    "R07": ((),),
}


def _calibrated(noise: Condition, hedged: Condition, weak: Condition) -> dict[str, tuple[Branch, ...]]:
    """Shares and cosines take the place of entropy and tail mass, which mostly measure k."""
    cut = _C("cut_evidence_fraction", ">", 0, "45 of 84 cut passages; 0 of 80 untouched")
    return _REFERENCE | {
        "R01": ((_C("score_gap", "<=", 0.2), noise, _UNFAITHFUL),),
        "R02": ((cut,),),
        "R03": ((_C("mismatch_type", "==", "ambiguous"),),),
        "R04": ((_C("decay_rate", "<", 0.1), weak, _C("overconfident_fraction", ">", 0.2)),),
        "R05": ((noise,),),
        "R06": ((hedged,),),
    }


# Each basis counts the RAGBench dev rows that meet the condition, under the faults of `bench.diagnosis`.
_RECOMMENDED = _calibrated(
    _C("noise_fraction", ">", 0.5, "82 of 84 with noise; 0 of 80 untouched"),
    _C("underconfident_fraction", ">", 0.34, "66 of 84 hedged; 1 of 80 untouched"),
    _C("best_relevance", "<", 0.4, "the lowest 4 of 84 untouched"),
)
_STRICT = _calibrated(
    _C("noise_fraction", ">", 0.3, "84 of 84 with noise; 2 of 80 untouched"),
    _C("underconfident_fraction", ">", 0.2, "67 of 84 hedged; 1 of 80 untouched"),
    _C("best_relevance", "<", 0.5, "the lowest 14 of 84 untouched"),
)
PACKS: dict[PackName, Pack] = {
    "recommended": Pack("recommended", _RECOMMENDED),
    "strict": Pack("strict", _STRICT),
    "reference": Pack("reference", _REFERENCE),
}


def load_pack(name: PackName, min_score: float | None = None) -> Pack:
    """The named pack, with the operator's own `min_score` if there is one."""
    return PACKS[name] if min_score is None else replace(PACKS[name], min_score=min_score)
