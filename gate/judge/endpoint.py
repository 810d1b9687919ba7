"""A provider's key and address, read from its SDK's own variables and checked before the SDK sees them."""

import os
from urllib.parse import urlsplit

from gate.errors import SetupError

KEY_VARIABLES = {"anthropic": "ANTHROPIC_API_KEY", "openai": "OPENAI_API_KEY"}


def read_key(provider: str) -> str:
    """Empty if there is none."""
    name = KEY_VARIABLES[provider]
    key = os.environ.get(name, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise SetupError(f"{name} holds a line break or a character that is not ASCII. Copy it again.")
    return key


def read_base_url(name: str, default: str, example: str) -> str:
    """The address in a variable, or else the provider's own."""
    url = os.environ.get(name, "").strip() or default
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable:
        raise SetupError(f"{name} must be an http:// or https:// address, such as {example}.")
    return url
