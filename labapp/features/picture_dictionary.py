"""Names and defines the picture study's 234 features: 20 headline ones and the toolbox's.

Imports no SciPy, so that a cached table opens quickly.
"""

import re
from collections.abc import Iterable, Iterator

from labapp.features.registry import SIGNAL_UNIT, Feature, features_of
from labapp.roles import FEATURE_PREFIXES, REGISTRY
from labapp.study.scoring import Scoring

SPREAD = ("mean", "median", "std", "min", "max", "range")
WITH_EXTREMA = ("mean", "median", "std", "min", "max", "minRatio", "maxRatio")
WITH_MAXIMA = (*SPREAD, "maxRatio")
# The toolbox's spelling is irregular.
BREATHING_SERIES = (
    ("", "1Diff-", "2Diff-"),
    ("Pulse-", "Pulse1Diff-", "Pulse2Diff-"),
    ("Ampl-", "Ampl-1Diff-", "Ampl2Diff-"),
)
DIFFERENCED_SERIES = BREATHING_SERIES[0]


Entry = tuple[str, str, str]  # the name without its channel, the unit and the definition


def _of_role(role: str, entries: Iterable[Entry]) -> dict[str, Feature]:
    named = ((f"{FEATURE_PREFIXES[role]}-{name}", unit, text) for name, unit, text in entries)
    return {name: Feature(name, role, unit, text, "toolbox") for name, unit, text in named}


_STATISTICS = {
    "mean": "Mean",
    "median": "Median",
    "std": "Standard deviation",
    "min": "Minimum",
    "max": "Maximum",
    "range": "Range",
    "minRatio": "Number of local minima",
    "maxRatio": "Number of local maxima",
}


def _statistics(stem: str, statistics: tuple[str, ...], unit: str, series: str) -> Iterator[Entry]:
    for statistic in statistics:
        own_unit = "per sample" if statistic.endswith("Ratio") else unit
        yield stem + statistic, own_unit, f"{_STATISTICS[statistic]} of {series}."


def _with_differences(
    stems: tuple[str, ...], statistics: tuple[str, ...], unit: str, series: str
) -> Iterator[Entry]:
    orders = ("", "the first difference of ", "the second difference of ")
    for stem, order in zip(stems, orders, strict=True):
        yield from _statistics(stem, statistics, unit, order + series)


def _toolbox_heart() -> Iterator[Entry]:
    for wave in "RPQST":
        yield from _statistics(f"{wave}-", SPREAD, "ms", f"the intervals between {wave} waves")
    for start, end in ("PQ", "QS", "ST"):
        yield from _statistics(f"{start}{end}-", SPREAD, "ms", f"the times from {start} to {end}")
    for wave in "PRS":
        series = f"the {wave} waves' heights above their beat's mean"
        yield from _statistics(f"{wave}ampl-", SPREAD, SIGNAL_UNIT, series)
    yield from _statistics("Hrv-", SPREAD, "ms", "the beat intervals (the same as ECG-R)")
    yield "Hrv-pNN50", "share", "Share of the intervals that exceed the one before by over 50 ms."
    yield from _statistics("HrvDistr-", SPREAD, "count", "the 30 counts of a heart-rate histogram")
    triangular_index = "Total of the heart-rate histogram divided by its largest count."
    yield "HrvDistr-triind", "ratio", triangular_index
    for band in range(4):
        yield (
            f"Hrv-specRange{band + 1}",
            "share",
            f"Mean share of the heart rates' periodogram from {band / 5:g} to {(band + 1) / 5:g} "
            "Hz. As in the toolbox, the rates are treated as if sampled at the ECG's rate.",
        )


def _toolbox_skin() -> Iterator[Entry]:
    series = "skin conductance below 0.3 Hz, minus the lines that join its minima"
    return _with_differences(DIFFERENCED_SERIES, WITH_EXTREMA, SIGNAL_UNIT, series)


def _toolbox_muscle() -> Iterator[Entry]:
    series = "the unrectified EMG, clipped at 3% and 97%, low-passed at 0.4 Hz and z-scored"
    return _with_differences(DIFFERENCED_SERIES, WITH_EXTREMA, "z", series)


def _toolbox_breathing() -> Iterator[Entry]:
    for band in range(4):
        band_hz = f"{band / 10:g} to {(band + 1) / 10:g} Hz"
        yield f"specRange{band + 1}", "share", f"Mean share of the periodogram from {band_hz}."
    described = (
        (SIGNAL_UNIT, "breathing below 0.45 Hz"),
        ("Hz", "the rate of the breathing maxima, taken once a second"),
        (SIGNAL_UNIT, "the nearest peak of the absolute step per sample, taken once a second"),
    )
    for stems, (unit, series) in zip(BREATHING_SERIES, described, strict=True):
        yield from _with_differences(stems, WITH_MAXIMA, unit, series)


_TOOLBOX = (
    _of_role("ecg", _toolbox_heart())
    | _of_role("sc", _toolbox_skin())
    | _of_role("zyg", _toolbox_muscle())
    | _of_role("cor", _toolbox_muscle())
    | _of_role("rsp", _toolbox_breathing())
)
TOOLBOX_FEATURES = tuple(_TOOLBOX)
FEATURE_ROLES = ("ecg", "cor", "zyg", "sc", "rsp")
"""The picture study's roles, which the toolbox and the headline classifier know."""

HEADLINE_FEATURES = (
    *("COR-EMG-change-early", "COR-EMG-change-middle", "COR-EMG-change-late"),
    *("ZYG-EMG-change-early", "ZYG-EMG-change-middle", "ZYG-EMG-change-late"),
    *("SC-response-amplitude", "SC-response-magnitude", "SC-response-latency"),
    *("SC-response-rise-time", "SC-response-count", "SC-level-change"),
    *("ECG-rate-deceleration", "ECG-rate-acceleration", "ECG-rate-change", "ECG-rmssd"),
    *("RSP-rate", "RSP-depth", "RSP-rate-change", "RSP-depth-change"),
)
"""The inputs of `day-adaptive` and the live prediction. Adding one changes published results."""

_STANDARD = {
    feature.name: feature for feature in features_of(REGISTRY, "standard", Scoring(), "picture")
}
FEATURES = {name: _STANDARD[name] for name in HEADLINE_FEATURES} | _TOOLBOX
"""The columns of the picture study's table, defined under the default scoring."""


def is_own_feature(name: str) -> bool:
    """Whether labapp itself writes a feature of this name for pictures."""
    return (
        name in FEATURES or name in _STANDARD or bool(re.fullmatch(r"ORB-EMG-\w+-blink-.+", name))
    )
