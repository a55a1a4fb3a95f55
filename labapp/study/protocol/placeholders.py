"""The protocol's numbers and keys, as its texts can name them: {rest_min}, {keys.stop}."""

import re
from collections.abc import Mapping

from labapp.study.protocol.base_protocol import Protocol
from labapp.study.screens import key_title
from labapp.study.steps import Rest

FIELD = re.compile(r"\{([^\W\d][\w.]*)\}")
OF_THE_MOMENT = ("session", "done", "total")


def text_fields(protocol: Protocol) -> dict[str, str]:
    """A step's length goes by its name, as in {picture_s} and {rest_min}."""
    lengths_s = {name: (s, s) for name, s in getattr(protocol, "timing", ()) if name.endswith("_s")}
    steps = [each for name in protocol.every_condition for each in protocol.steps_of(name)]
    for _, name, step in reversed([*protocol.session_steps, *steps]):
        if step.seconds:
            lengths_s[f"{name or step.step}_s"] = step.seconds
            lengths_s |= {"rest_s": step.seconds} if isinstance(step, Rest) else {}
    fields = {"sessions": str(protocol.sessions), "trials": str(protocol.trial_count)}
    fields["days_between_sessions"] = str(protocol.days_between_sessions)
    fields |= {name: str(value) for name, value in protocol.design if type(value) is int}
    for name, span in lengths_s.items():
        fields |= length_fields(name.removesuffix("_s"), span)
    return fields | {f"keys.{name}": key_title(key) for name, key in reversed(protocol.keys.uses())}


def length_fields(name: str, span_s: tuple[float, float]) -> dict[str, str]:
    return {
        f"{name}_{unit}": "–".join(dict.fromkeys(f"{round(end / each_s, 2):g}" for end in span_s))
        for unit, each_s in (("s", 1), ("min", 60))
    }


def filled(text: str, fields: Mapping[str, str]) -> str:
    """A key may be written with its table, as in {timing.rest_s}. Other braces stay as they are."""
    return FIELD.sub(lambda found: fields.get(field_name(found[1]), found[0]), text)


def field_name(written: str) -> str:
    return written.removeprefix("timing.").removeprefix("design.")
