"""What a user can say about an import. The defaults leave everything to the files."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from labapp.controls import option
from labapp.errors import LabappError

_NOT_ON_READING = ("session", "protocol", "events", "session_names", "replace")


@dataclass(frozen=True)
class ImportOptions:
    """The options of `labapp import`, whose `--help` explains each of them."""

    session: int | None = None
    protocol: str | None = None
    events: Path | None = None
    channels: Mapping[str, str] = field(default_factory=dict)
    units: Mapping[str, str] = field(default_factory=dict)
    rate_hz: float | None = None
    window_s: float | None = None
    trials_from: str | None = None
    only: Sequence[str] = ()
    conditions: Mapping[str, str] = field(default_factory=dict)
    columns: Mapping[str, str] = field(default_factory=dict)
    offset_s: float | None = None
    scale: tuple[float, float] | None = None
    norm_scale: tuple[float, float] | None = None
    session_names: Mapping[str, str] = field(default_factory=dict)
    replace: bool = False

    def __post_init__(self) -> None:
        if self.window_s is not None and not 0.1 <= self.window_s <= 3600:
            raise LabappError(f"{option('--window')} must be from 0.1 to 3600 seconds.")
        if not math.isfinite(self.offset_s or 0):
            raise LabappError(f"{option('--offset')} must be a number of seconds.")
        for low, high in filter(None, (self.scale, self.norm_scale)):
            if not 0 < high - low < math.inf:
                raise LabappError("A scale gives its lower end first, as in 1:9.")

    def choices(self) -> dict[str, Any]:
        """Return the options that affect how files are read, as JSON or TOML would store them."""
        options = {key: value for key, value in vars(self).items() if key not in _NOT_ON_READING}
        return json.loads(json.dumps({k: v for k, v in options.items() if v or v == 0}))


def named_values(flag: str, typed: Sequence[str] | None) -> dict[str, str]:
    """Read an option's NAME=VALUE entries into a dictionary with lower-case names."""
    pairs: dict[str, str] = {}
    for entry in typed or ():
        key, _, value = (part.strip() for part in entry.partition("="))
        if not key or not value or key.lower() in pairs:
            raise LabappError(
                f"Write each entry of {option(flag)} as NAME=VALUE, and each name only once. "
                f"{entry!r} does not fit that."
            )
        pairs[key.lower()] = value
    return pairs
