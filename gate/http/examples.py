"""The examples of the OpenAPI document, taken from a keyless gate."""

from audit.record import Summary

REQUEST = {
    "query": "How long is the refund window?",
    "answer": "You have 30 days to ask for a refund.",
    "passages": [{"id": "policy-4", "text": "Refunds are accepted within 14 days.", "score": 0.83}],
}
PROBLEM = {
    "type": "about:blank",
    "title": "Bad Request",
    "status": 400,
    "detail": "`answer`: This field is required. `answer` is a string.",
    "code": "invalid_request",
    "errors": [{"field": "answer", "detail": "This field is required. `answer` is a string."}],
}
_DECISION: dict[str, object] = {
    "id": "3935fbd6904f261bcf42260c1d10814d",
    "request_id": None,
    "decision": "escalate",
    "deliver": False,
    "output": "I can't give a reliable answer to that from the sources I have.",
    "sufficiency_score": 0.0718,
    "reasons": ["contradicted_claim", "below_threshold"],
    "claims": [
        {
            "text": "You have 30 days to ask for a refund.",
            "start": 0,
            "end": 37,
            "verdict": "contradicted",
            "support": 0.0718,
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
    "read_decision": _STORED | {"text_available": True, "request": REQUEST},
    "list_decisions": {
        "items": [{name: _STORED[name] for name in Summary.model_fields}],
        "next_cursor": None,
    },
}
