"""Names and defines the film study's features. Imports no detector or decoder."""

from dataclasses import replace

from labapp.features.picture_dictionary import Entry
from labapp.features.registry import Feature, measure_named
from labapp.roles import FEATURE_PREFIXES, TITLES
from labapp.study.scoring import Scoring

MFCC_COUNT = 12

_AS_CHANGE = "The column is the scene's value minus the neutral clip's."
_MUSCLE = {"energy": "energy", "log-energy": "log-energy"}
_HEART = {"rate": "rate", "variability": "sdnn"}
_COLUMNS = {
    "zyg": _MUSCLE,
    "frontalis": _MUSCLE,
    "cor": _MUSCLE,
    "sc": {"mean": "level-mean", "std": "level-std"},
    "temperature": {"mean": "level-mean"},
    "rsp": {"main-frequency": "main-frequency"},
    "pulse": _HEART | {"mean": "wave-mean"},
    "ecg": _HEART,
}
MEASURE_OF = {
    f"{FEATURE_PREFIXES[role]}-{column}": (role, measure_named(role, name))
    for role, names in _COLUMNS.items()
    for column, name in names.items()
}
"""The role and measure behind each column. The column is the change in that measure."""


def _change_in(column: str, feature: Feature) -> Feature:
    what = feature.definition[:1].lower() + feature.definition[1:]
    definition = f"{TITLES[feature.role]}: {what} {_AS_CHANGE}"
    return replace(feature, name=column, definition=definition, set="scenes")


PHYSIOLOGY = {
    column: _change_in(column, measure.feature(role, Scoring(), "clip"))
    for column, (role, measure) in MEASURE_OF.items()
}

_CONTENT: dict[str, list[Entry]] = {
    "audio": [
        ("energy", "full scale²", "Mean square of the sound."),
        ("level", "dB", "Mean level of the 32 ms windows. Silent ones count as −60 dB."),
        ("level-std", "dB", "Standard deviation of the levels of the 32 ms windows."),
        ("silence", "share", "Share of the 32 ms windows that are below −60 dB."),
        (
            "zero-crossings",
            "1/s",
            "Changes of sign per second, in the windows that are not silent.",
        ),
        ("centroid", "Hz", "Mean frequency of the power spectrum."),
        ("spread", "Hz", "Standard deviation of frequency in the power spectrum."),
        ("roll-off", "Hz", "Frequency below which 85% of the power lies."),
        ("flatness", "ratio", "Geometric mean of the power spectrum divided by its mean."),
        *(
            (f"mfcc-{number}", "", f"Mel-frequency cepstral coefficient {number}.")
            for number in range(1, MFCC_COUNT + 1)
        ),
    ],
    "video": [
        ("motion", "widths/s", "Mean speed at which parts of the picture move, between cuts."),
        ("shot-rate", "1/min", "Number of hard cuts per minute."),
        ("colour-variance", "", "Summed variance of the colour planes Cb and Cr within a frame."),
        ("lighting-key", "", "Mean times standard deviation of a frame's brightness (HSV value)."),
        ("brightness", "", "Mean brightness (HSV value), from 0 to 1."),
        ("saturation", "", "Mean HSV saturation, from 0 to 1."),
    ],
}

CONTENT = {
    f"{track.upper()}-{name}": Feature(f"{track.upper()}-{name}", track, unit, text, "content")
    for track, entries in _CONTENT.items()
    for name, unit, text in entries
}
