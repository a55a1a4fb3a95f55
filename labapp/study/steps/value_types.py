"""The kinds of value that steps and other tables of a protocol share, each with its check."""

import re
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field

MAX_STEP_S = 3600
Medium = Literal["picture", "clip", "sound"]


def _as_span(value: Any) -> Any:
    ends = value if isinstance(value, list | tuple) else (value, value)
    if len(ends) != 2 or any(isinstance(end, bool) for end in ends):
        raise ValueError("should be a number of seconds, or the lowest and the highest")
    return ends


def _is_span(span: tuple[float, float]) -> tuple[float, float]:
    if not 0 <= span[0] <= span[1] <= MAX_STEP_S:
        raise ValueError(f"should be from 0 to {MAX_STEP_S} s, with the lowest first")
    return span


def _is_name(name: str) -> str:
    if name and not re.fullmatch(r"[^\W\d_]\w{0,39}", name):
        raise ValueError("should be up to 40 letters, digits and _, starting with a letter")
    return name


Span = Annotated[tuple[float, float], BeforeValidator(_as_span), AfterValidator(_is_span)]
"""The lowest and the highest number of seconds. A file may give one number for both."""
Name = Annotated[str, AfterValidator(_is_name)]
FileName = Annotated[str, Field(min_length=1, max_length=500, json_schema_extra={"format": "file"})]
Listed = BeforeValidator(lambda typed: typed if isinstance(typed, list | tuple) else [typed])
"""Lets a file give a single value where a list is expected."""
