"""The examples of the OpenAPI document, taken from a keyless gate."""

from audit.record import Summary

_NO_ANSWER = "This field is required. `answer` is a string. If it has another name, map `answer` to it."

REQUEST = {
    "query": "How long is the refund window?",
    "answer": "You have 30 days to ask for a refund.",
    "passages": [{"id": "policy-4", "text": "Refunds are accepted within 14 days.", "score": 0.83}],
}
PROBLEM = {
    "type": "about:blank",
    "title": "Bad Request",
    "status": 400,
    "detail": f"`answer`: {_NO_ANSWER}",
    "code": "invalid_request",
    "errors": [{"field": "answer", "detail": _NO_ANSWER}],
}
_DIAGNOSED: dict[str, object] = {
    "rule_id": "R10",
    "recommendation": "The answer departs from the passages (claims without support: 1), so fix the prompt: "
    "tell the model to use only the passages, and send it fewer of them.",
    "diagnosis": {
        "pack": "recommended",
        "primary_cause": None,
        "contributing_causes": [],
        "evidence": [],
        "recommendations": ["Tell the model to use only the passages, and send it fewer of them."],
        "confidence": "high",
    },
    "symptoms": [
        {
            "id": "unsupported_confident_claims",
            "evidence": "The passages appear to hold the answer. Claims without support: 1.",
            "intervention": "Tell the model to use only the passages, and send it fewer of them.",
        }
    ],
    "forensics": {
        "passage_count": 1,
        "score_source": "caller",
        "score_entropy": None,
        "normalized_entropy": None,
        "score_gap": None,
        "decay_rate": None,
        "tail_mass": None,
        "centroid_distance": None,
        "chunk_spread": None,
        "query_isolation": None,
        "best_relevance": None,
        "noise_fraction": None,
        "query_coverage": 0.5,
        "answerable": True,
        "faithfulness_score": 0.0,
        "unattributed_fraction": None,
        "weak_match_fraction": None,
        "overconfident_fraction": 1.0,
        "underconfident_fraction": 0.0,
        "cut_evidence_fraction": 0.0,
        "lowest_score": 0.83,
        "context_usage": None,
        "duplicate_overlap": 0.0,
        "longest_passage": 36,
        "query_fit": {"triggered": False, "mismatch_type": None, "suggested_questions": []},
        "unavailable": {
            "context_usage": "needs generator.prompt_tokens and generator.context_window",
            "centroid_distance": "the fast verifier loads no embedding model",
            "query_isolation": "the fast verifier loads no embedding model",
            "best_relevance": "the fast verifier loads no embedding model",
            "noise_fraction": "the fast verifier loads no embedding model",
            "chunk_spread": "the fast verifier loads no embedding model",
            "unattributed_fraction": "the fast verifier loads no embedding model",
            "weak_match_fraction": "the fast verifier loads no embedding model",
            "score_entropy": "fewer than two passages",
            "normalized_entropy": "fewer than two passages",
            "score_gap": "fewer than two passages",
            "decay_rate": "fewer than two passages",
            "tail_mass": "fewer than two passages",
        },
    },
}
_DECISION: dict[str, object] = {
    "id": "3935fbd6904f261bcf42260c1d10814d",
    "request_id": None,
    "decision": "escalate",
    "deliver": False,
    "output": "I can't give a reliable answer to that from the sources I have.",
    "sufficiency_score": 0.2839,
    "reasons": ["contradicted_claim", "below_threshold"],
    "claims": [
        {
            "text": "You have 30 days to ask for a refund.",
            "start": 0,
            "end": 37,
            "verdict": "contradicted",
            "support": 0.2839,
            "local_verdict": "contradicted",
            "critical": False,
            "evidence": [
                {
                    "passage_id": "policy-4",
                    "start": 0,
                    "end": 36,
                    "text": "Refunds are accepted within 14 days.",
                }
            ],
        }
    ],
    "supported_claims_count": 0,
    "unsupported_claims_count": 0,
    "contradicted_claims_count": 1,
    "gaps": ['Contradicted: "You have 30 days to ask for a refund."'],
    "rationale": "The passages contradict the answer. The score is under the policy's threshold.",
    "recommended_action": "Correct the answer from the cited evidence.",
    **_DIAGNOSED,
    "judge": {
        "kind": "local",
        "model": "fast",
        "prompt_version": None,
        "attempts": 0,
        "input_tokens": None,
        "output_tokens": None,
        "dropped_evidence_ids": 0,
        "error": None,
    },
    "policy": {
        "name": "default",
        "mode": "enforce",
        "threshold": 0.7,
        "risk_level": "medium",
        "version": "3981022fb6d38fd7",
        "scorer_version": "d09abc8706f4c1dd",
    },
    "ignored_fields": [],
    "latency_ms": 3.35,
}
_STORED = _DECISION | {
    "created_at": "2026-12-25T07:18:14.337650Z",
    "query_hash": "c067e5c16bf3a315fc0a920e6a5b7868",
    "retrieval_set_id": "5afdb4c56873c15a",
    "generator": None,
    "sampled": False,
}
RESPONSES = {
    "gate": _DECISION,
    "read_decision": _STORED | {"text_available": True, "request": REQUEST, "label": None, "review": None},
    "list_decisions": {
        "items": [{name: _STORED[name] for name in Summary.model_fields}],
        "next_cursor": None,
    },
}
