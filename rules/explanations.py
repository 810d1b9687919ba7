"""Each signal in everyday words, for when no LLM words it."""

from rules.diagnosis.signals import SIGNALS, Forensics

_BY_VALUE = {
    "passage_count": "The number of passages retrieved was {}.",
    "score_entropy": "How evenly the search scored the passages: {:.2f}. Higher means that none stood out, "
    "though more passages also raise it.",
    "normalized_entropy": "The search scores are {:.0%} as even as they can be. Near the maximum, the search "
    "could hardly tell the passages apart.",
    "score_gap": "The best passage scored {:.2f} above the next. A wide lead means a clear favourite.",
    "decay_rate": "Scores fall down the list at a rate of {:.2f}. A low rate means that the last passage "
    "scored nearly as well as the first.",
    "tail_mass": "The passages after the top pair hold {:.0%} of the total score. More passages raise this.",
    "centroid_distance": "The question lies {:.2f} from the passages as a whole. Lower means nearer in "
    "subject.",
    "chunk_spread": "The passages lie {:.2f} apart on average. Higher means that they cover different "
    "subjects.",
    "query_isolation": "The question is {:.1f} times as far from the passages' shared subject as they are "
    "themselves. Near-copies among them inflate this.",
    "best_relevance": "The closest passage resembles the question at {:.2f}. Higher means nearer in meaning.",
    "noise_fraction": "{:.0%} of the passages have nothing to do with the question.",
    "query_coverage": "The best passage holds {:.0%} of the question's key words.",
    "faithfulness_score": "The passages back {:.0%} of the answer's statements.",
    "unattributed_fraction": "{:.0%} of the answer's statements resemble no passage. Resemblance alone never "
    "proves a statement.",
    "weak_match_fraction": "{:.0%} of the answer's statements resemble a passage only loosely.",
    "overconfident_fraction": "{:.0%} of the answer's statements sound certain but are not backed.",
    "underconfident_fraction": "{:.0%} of the answer's statements sound unsure of what the passages say "
    "plainly.",
    "cut_evidence_fraction": "{:.0%} of the answer's statements lack backing where a passage breaks off "
    "mid-sentence.",
    "lowest_score": "Your search gave its weakest passage {:.2f}.",
    "context_usage": "The prompt fills {:.0%} of what the model can read at once.",
    "duplicate_overlap": "The most alike pair of passages shares {:.0%} of its words.",
    "longest_passage": "The longest passage has {:,} characters.",
}
_BY_CASE: dict[str, dict[object, str]] = {
    "score_source": {
        "caller": "The scores described here are those that your search sent.",
        "embeddings": "The gate scored the passages itself, because yours were absent or on another scale.",
    },
    "answerable": {
        True: "The passages appear to hold what was asked.",
        False: "The passages do not appear to hold what was asked.",
    },
    "duplicate_overlap": {0: "No pair of passages is close to being copies."},
    "query_fit": {
        None: "Nothing showed that the question and the passages missed each other.",
        "query_mismatch": "The passages are on the question's subject, but do not appear to answer it.",
        "coverage_gap": "The passages are about other things. The knowledge base appears to lack this.",
        "ambiguous": "The passages do not appear to answer the question. It is unclear whether its wording "
        "or missing content is the cause.",
    },
}


def readings(signals: Forensics) -> dict[str, object]:
    """Every signal's value, with query fit as its type. None of them is a user's text."""
    return {name: getattr(signals, name) for name in SIGNALS} | {"query_fit": signals.query_fit.mismatch_type}


def fixed_explanations(signals: Forensics) -> dict[str, str]:
    """An entry for every signal. One that is null says why."""
    return {name: _explain(name, value, signals) for name, value in readings(signals).items()}


def _explain(name: str, value: object, signals: Forensics) -> str:
    if special := _BY_CASE.get(name, {}).get(value):
        return special
    if value is None:
        return f"Not measured: {signals.unavailable.get(name, 'no reason was recorded')}."
    return _BY_VALUE.get(name, "Its value is {}.").format(value)
