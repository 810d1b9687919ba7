"""A gate's tokens: one of each role, a second caller and a second reviewer."""

import hashlib

from tests.support.console import Visitor, hidden

TOKENS = {
    name: f"{name}-MARKER-0123456789abcdef" for name in ("shop", "clinic", "ana", "ben", "admin", "metrics")
}
ENV = {"GATE_ADMIN_TOKEN": TOKENS["admin"], "GATE_METRICS_TOKEN": TOKENS["metrics"]}
CONFIG = f"""
sample_rate = 1
[policies.faq]
[tokens.shop]
role = "caller"
policies = ["faq", "default"]
token = "{TOKENS["shop"]}"
[tokens.clinic]
role = "caller"
policies = ["regulated"]
sha256 = "{hashlib.sha256(TOKENS["clinic"].encode()).hexdigest()}"
[tokens.ana]
role = "reviewer"
token = "{TOKENS["ana"]}"
[tokens.ben]
role = "reviewer"
token = "{TOKENS["ben"]}"
"""


def bearer(name):
    return {"Authorization": f"Bearer {TOKENS[name]}"}


def log_in(url, name):
    """A visitor with that token's session."""
    visitor = Visitor(url)
    visitor.csrf = hidden(visitor.post("/login", token=TOKENS[name]), "csrf")
    return visitor
