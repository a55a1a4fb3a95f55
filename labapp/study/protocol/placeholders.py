"""Placeholders in a protocol's texts, such as {rest_min} and {keys.stop}."""

import re
from collections.abc import Mapping

from labapp.study.protocol.base_protocol import Protocol
from labapp.study.screens import key_title
from labapp.study.steps import Rest

PLACEHOLDER = re.compile(r"\{([^\W\d][\w.]*)\}")
RUN_TIME_FIELDS = ("session", "done", "total")  # known only while a session runs


def text_fields(protocol: Protocol) -> dict[str, str]:
    """Return each placeholder's value. A step's length goes by its name, as in {picture_s}."""
    lengths_s = {name: (s, s) for name, s in getattr(protocol, "timing", ()) if name.endswith("_s")}
    steps = [named for name in protocol.every_condition for named in protocol.steps_of(name)]
    for _, name, step in reversed([*protocol.session_steps, *steps]):
        if step.seconds:
            lengths_s[f"{name or step.step}_s"] = step.seconds
            if isinstance(step, Rest):
                lengths_s["rest_s"] = step.seconds
    fields = {"sessions": str(protocol.sessions), "trials": str(protocol.trial_count)}
    fields["days_between_sessions"] = str(protocol.days_between_sessions)
    fields |= {name: str(value) for name, value in protocol.design if type(value) is int}
    for name, span in lengths_s.items():
        fields |= length_fields(name.removesuffix("_s"), span)
    return fields | {f"keys.{name}": key_title(key) for name, key in reversed(protocol.keys.uses())}


def length_fields(name: str, span_s: tuple[float, float]) -> dict[str, str]:
    """Return the placeholders for one length, in seconds and in minutes."""
    return {
        f"{name}_{unit}": "–".join(dict.fromkeys(f"{round(end / unit_s, 2):g}" for end in span_s))
        for unit, unit_s in (("s", 1), ("min", 60))
    }


def filled(text: str, fields: Mapping[str, str]) -> str:
    """Replace the placeholders in a text. Braces around anything else stay as they are."""
    return PLACEHOLDER.sub(lambda match: fields.get(field_name(match[1]), match[0]), text)


def field_name(written: str) -> str:
    """Drop the table that a placeholder may be written with, as in {timing.rest_s}."""
    return written.removeprefix("timing.").removeprefix("design.")
