"""The base of every model in the vocabulary."""

from pydantic import BaseModel, ConfigDict


class Frozen(BaseModel):
    """Immutable, documented by its attribute docstrings, and never quoting input in an error."""

    model_config = ConfigDict(
        frozen=True, use_attribute_docstrings=True, hide_input_in_errors=True, allow_inf_nan=False
    )
