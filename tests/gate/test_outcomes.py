"""Keyless outcomes over HTTP, for the kinds of input that break checkers."""

import pytest

from tests.support.outcomes import OUTCOMES, is_met


@pytest.mark.parametrize("name", OUTCOMES)
def test_each_case_gets_its_outcome(gate, name):
    expected, request = OUTCOMES[name]
    response = gate.post("/v1/gate", json=request)
    if expected == "4xx":
        assert response.status_code == 400
        assert "passages" in response.text
    else:
        assert is_met(expected, response.json()["decision"]), response.json()
