"""Short stable hashes, for versions and retrieval sets."""

import hashlib
import json


def fingerprint(*parts: object) -> str:
    """Hash JSON-able values. Equal values give equal hashes on every machine."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]
