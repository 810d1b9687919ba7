"""The templated recommendation: what the signals show, the component, and the action."""

from collections.abc import Mapping

from rules.diagnosis.fixes import FIXES
from rules.diagnosis.packs import Branch
from rules.diagnosis.table import Rule

_SHOWN = {
    "score_entropy": "score entropy is {:.2f}",
    "score_gap": "the top score leads by {:.2f}",
    "decay_rate": "scores decay at {:.2f}",
    "tail_mass": "lower ranks hold {:.0%} of the score",
    "chunk_spread": "passage spread is {:.2f}",
    "query_isolation": "query isolation is {:.2f}",
    "best_relevance": "the best passage's relevance is {:.2f}",
    "noise_fraction": "{:.0%} of passages are unrelated to the query",
    "faithfulness_score": "{:.0%} of claims are supported",
    "unattributed_fraction": "{:.0%} of claims resemble no passage",
    "weak_match_fraction": "{:.0%} of claims match only loosely",
    "overconfident_fraction": "{:.0%} of claims are flat and unsupported",
    "underconfident_fraction": "{:.0%} of claims hedge a plain fact",
    "cut_evidence_fraction": "{:.0%} of claims rest on a passage cut mid-sentence",
    "failed_claims": "claims without support: {}",
    "mismatch_type": "the passages do not appear to answer the query",
}


def recommend(rule: Rule, branch: Branch, facts: Mapping[str, object], first_fix: str) -> str:
    """One sentence. `first_fix` heads the list of recommendations, so the two never disagree."""
    shown = [_SHOWN[test.name].format(facts[test.name]) for test in branch if test.name in _SHOWN][-2:]
    seen = f"{rule.stress} ({' and '.join(shown)})" if shown else rule.stress
    action = FIXES[first_fix][0].lower() + FIXES[first_fix][1:]
    if first_fix in ("nothing", "check_again"):
        return f"{seen}: {action}"
    if first_fix != rule.fix:
        return f"{seen}, but the retrieved context needs work: {action}"
    return f"{seen}, so fix the {rule.component}: {action}"
