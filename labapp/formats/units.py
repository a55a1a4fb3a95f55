"""Converting a channel to the unit that its role is stored in."""

import re
import unicodedata
from dataclasses import replace

import numpy as np

from labapp import roles
from labapp.errors import LabappError
from labapp.formats.recording import RecordedChannel

_PREFIXES = {"": 1.0, "m": 1e-3, "milli": 1e-3, "u": 1e-6, "micro": 1e-6, "n": 1e-9, "nano": 1e-9}
_PREFIXES |= {"k": 1e3, "kilo": 1e3}
_BASES = {"V": "v|volts?", "S": "s|siemens?|mhos?", "ohm": "ω|ohms?"}
_TEMPERATURES = {"c": (1.0, 0.0), "f": (5 / 9, -160 / 9), "k": (1.0, -273.15)}
_SECONDS = {"s|secs?|seconds?": 1.0, "ms|msecs?|millisec(ond)?s?": 1e-3, "mins?|minutes?": 60.0}
_SECONDS |= {"us|usecs?|microsec(ond)?s?": 1e-6, "hrs?|hours?": 3600.0}
_OTHER_UNITS = ("a.u.", "no_units", "g", "Hz", "bpm", "BPM", "%", "mmHg")
_ARBITRARY = ("", "au", "a.u.", "a.u", "arbitrary", "n/a", "na", "none", "unknown")


def in_stored_unit(channel: RecordedChannel, role: str, stated_unit: str = "") -> RecordedChannel:
    """Return the channel in its role's unit, or in arbitrary units if it cannot be converted.

    `stated_unit` replaces the file's unit. It may hold a gain: with "5 uS", a value of 1 is 5 µS.
    """
    if stated_unit:
        gain, unit = re.fullmatch(r"\s*(\d*[.,]?\d+)?\s*(.*)", stated_unit, re.S).groups()  # type: ignore[union-attr]
        channel = channel.converted(unit, float((gain or "1").replace(",", ".")))
    stored = roles.STORED_UNITS.get(role)
    if channel.unit.strip().lower() in _ARBITRARY:
        return channel.converted(roles.ARBITRARY_UNIT)
    if stored is None:
        return channel
    converted = _convert(channel, stored)
    if stated_unit and (converted is None or not channel.scale):
        raise LabappError(
            f"The unit {stated_unit} of {roles.TITLES[role]} cannot be converted to {stored}. Name "
            f'a unit such as {stored}, or a gain and a unit such as "5 {stored}".'
        )
    return converted or channel.converted(roles.ARBITRARY_UNIT)


def is_unit(text: str) -> bool:
    return _electrical(text) is not None or _temperature(text) is not None or text in _OTHER_UNITS


def seconds_per(unit: str) -> float | None:
    """Return the length of a unit of time in seconds, or None if it is not a unit of time."""
    return next((s for names, s in _SECONDS.items() if re.fullmatch(names, _plain(unit))), None)


def is_conductance(unit: str) -> bool:
    return _electrical(unit) == ("S", 1e-6)


def _convert(channel: RecordedChannel, stored: str) -> RecordedChannel | None:
    if stored == "°C":
        line = _temperature(channel.unit)
        return channel.converted(stored, *line) if line else None
    have, want = _electrical(channel.unit), _electrical(stored)
    if have is None or want is None:
        return None
    if (have[0], want[0]) == ("ohm", "S"):
        ohms = channel.samples * have[1]
        raw = np.divide(1 / want[1], ohms, out=np.full(len(ohms), np.nan), where=ohms > 0)
        return replace(channel, unit=stored, raw=raw, scale=1.0, offset=0.0)
    factor = 10.0 ** round(np.log10(have[1] / want[1]))
    return channel.converted(stored, factor) if have[0] == want[0] else None


def _plain(unit: str) -> str:
    return re.sub(r"[\s._\-]", "", unicodedata.normalize("NFKC", unit).lower()).replace("μ", "u")


def _electrical(unit: str) -> tuple[str, float] | None:
    """Split a unit such as mV into its base unit and factor, or return None."""
    for base, spellings in _BASES.items():
        match = re.fullmatch(f"({'|'.join(_PREFIXES)})(?:{spellings})", _plain(unit))
        if match and (base, match[1]) != ("ohm", "m"):  # "mohm" could be milli or mega.
            return base, _PREFIXES[match[1]]
    return None


def _temperature(unit: str) -> tuple[float, float] | None:
    """Return the factor and shift that convert a unit to °C, or None."""
    name = re.sub(r"^(°|o(?=[cf]$)|deg(rees?)?)", "", _plain(unit))
    is_known = name in ("c", "f", "k", "celsius", "fahrenheit", "kelvin")
    return _TEMPERATURES[name[0]] if is_known else None
