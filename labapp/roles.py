"""The roles that a recorded channel can have, such as ECG. Each is one entry of `REGISTRY`."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, get_args

Role = Literal[
    "ecg",
    "cor",
    "zyg",
    "sc",
    "rsp",
    "frontalis",
    "orbicularis",
    "levator",
    "pulse",
    "temperature",
    "eeg",
    "trigger",
    "photodiode",
    "audio",
    "other",
]
Family = Literal[
    "ecg", "emg", "skin", "breathing", "pulse", "temperature", "eeg", "timing", "other"
]
ARBITRARY_UNIT = "a.u."
OTHER = "other"
"""Any number of channels can have this role. A session keeps each under its own label."""


@dataclass(frozen=True)
class RoleEntry:
    """What labapp knows about one role.

    `family` chooses its detector, quality tests and measures. Its features' names start with
    `prefix`. Its samples are converted to `unit` where their own unit is known, and only an
    amplifier that measures in that unit can record it. With no `unit`, they keep the one that they
    came with. `labels` is a pattern for the names that other programs' files give such a channel.
    """

    title: str
    family: Family
    prefix: str = ""
    unit: str = ""
    labels: str = ""


REGISTRY: dict[str, RoleEntry] = {
    "ecg": RoleEntry("ECG", "ecg", "ECG", "mV", labels=r"ecg|ekg|electrocardio\w*"),
    "cor": RoleEntry(
        "Corrugator EMG", "emg", "COR-EMG", "mV", labels=r"cor|corr|corru\w*|cor+emg|emgcor\w*"
    ),
    "zyg": RoleEntry("Zygomaticus EMG", "emg", "ZYG-EMG", "mV", labels=r"zyg\w*|emgzyg\w*"),
    "sc": RoleEntry(
        "Skin conductance",
        "skin",
        "SC",
        "µS",
        labels=r"eda|gsr|sc|scl|scr|electrodermal|\w*conductance",
    ),
    "rsp": RoleEntry("Breathing", "breathing", "RSP", labels=r"rsp|resp|respir\w*|breath\w*"),
    "frontalis": RoleEntry("Frontalis EMG", "emg", "FRO-EMG", "mV", labels=r"fro|frontalis"),
    "orbicularis": RoleEntry("Orbicularis EMG", "emg", "ORB-EMG", "mV", labels=r"orb|orbicularis"),
    "levator": RoleEntry("Levator EMG", "emg", "LEV-EMG", "mV", labels=r"levator"),
    "pulse": RoleEntry("Pulse", "pulse", "PULSE", labels=r"pulse|ppg|bvp|\w*pleth\w*"),
    "temperature": RoleEntry(
        "Skin temperature", "temperature", "TEMP", "°C", labels=r"temp|temperature|skt"
    ),
    "eeg": RoleEntry("EEG", "eeg", "EEG", "µV", labels=r"eeg"),
    "trigger": RoleEntry(
        "Trigger",
        "timing",
        labels=r"trig|triggers?|ttl|markers?|stim|sti|status|sync|events?|digital",
    ),
    "photodiode": RoleEntry(
        "Photodiode", "timing", labels=r"photo|photo ?(diode|sensor|cell)|diode|light"
    ),
    "audio": RoleEntry("Sound, wired back", "timing", labels=r"audio|sound|mic|microphone"),
    OTHER: RoleEntry("Other", "other"),
}


class _Titles(dict[str, str]):
    def __missing__(self, label: str) -> str:
        return label


ROLES: tuple[str, ...] = get_args(Role)
EMG_ROLES = tuple(role for role, entry in REGISTRY.items() if entry.family == "emg")
TIMING_ROLES = tuple(role for role, entry in REGISTRY.items() if entry.family == "timing")
JUDGED_ROLES = tuple(role for role in ROLES if role not in (*TIMING_ROLES, OTHER))
"""The roles that have quality tests and measures."""
TITLES = _Titles({role: entry.title for role, entry in REGISTRY.items()})
"""Each signal's title, by its name in a session. An `OTHER` channel's title is its label."""
FEATURE_PREFIXES = {role: entry.prefix for role, entry in REGISTRY.items() if entry.prefix}
STORED_UNITS = {role: entry.unit for role, entry in REGISTRY.items() if entry.unit}


def signal_name(role: str, label: str) -> str:
    """Return a channel's name in a session: its role, or an `OTHER` channel's label."""
    if role != OTHER:
        return role
    return f"{label} ({OTHER})".strip() if label in ("", *ROLES) else label


def role_of(name: str) -> str:
    """Return the role of the signal that a session keeps under `name`."""
    return name if name in REGISTRY else OTHER


def in_order(names: Iterable[str]) -> list[str]:
    """Sort signals' names as they are listed and drawn: by the registry, with `OTHER` last."""
    return sorted(names, key=lambda name: ROLES.index(role_of(name)))
