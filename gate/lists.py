"""A list setting, as a variable gives it."""

from pydantic import BeforeValidator
from pydantic_core import from_json


def _from_text(value: object) -> object:
    if not isinstance(value, str):
        return value
    if value.lstrip().startswith("["):
        return from_json(value)
    return [item.strip() for item in value.split(",") if item.strip()]


FROM_TEXT = BeforeValidator(_from_text)
"""Takes a JSON array, or items between commas. Use it with `NoDecode`."""
