"""Measures of the blink after each startle probe. They take the scored blinks."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from labapp.features.registry.measure import MICROVOLTS, measure
from labapp.features.registry.measure_inputs import Values, Windows
from labapp.study.scoring import Scoring

if TYPE_CHECKING:
    from labapp.signals.blinks import Blinks

_probe_measure = partial(measure, "emg", uses=("probe",))
_size_measure = partial(_probe_measure, transforms_key="blink_transforms", scale="response")


def _of_blinks(blinks: "Blinks", numbers: np.ndarray) -> Values:
    return Values(np.where(blinks.reasons == "", numbers, np.nan), blinks.reasons)


@_size_measure(
    "blink-amplitude",
    MICROVOLTS,
    "Peak of the envelope by {blink_peak} after the probe, less its mean in the 50 ms before, for "
    "a blink that starts {blink_window} after it. Missing without one.",
)
def amplitude(blinks: "Blinks", _: Windows, __: Scoring) -> Values:
    return _of_blinks(blinks, blinks.amplitudes)


@_size_measure("blink-magnitude", MICROVOLTS, "The amplitude, or 0 where no blink came.")
def magnitude(blinks: "Blinks", windows: Windows, scoring: Scoring) -> Values:
    from labapp.signals.blinks import NO_BLINK

    return amplitude(blinks, windows, scoring).zero_for(NO_BLINK)


_probe_measure("blink-t", MICROVOLTS, "The magnitude.", always=("T",))(magnitude)


@_probe_measure("blink-latency", "ms", "From the probe to the blink's onset.")
def latency(blinks: "Blinks", _: Windows, __: Scoring) -> Values:
    return _of_blinks(blinks, blinks.onsets_ms)


@_probe_measure("blink-peak-latency", "ms", "From the probe to the blink's peak.")
def peak_latency(blinks: "Blinks", _: Windows, __: Scoring) -> Values:
    return _of_blinks(blinks, blinks.peaks_ms)


@_probe_measure("blink-baseline", MICROVOLTS, "Mean envelope in the 50 ms before the probe.")
def baseline(blinks: "Blinks", _: Windows, __: Scoring) -> Values:
    reasons = np.where(np.isnan(blinks.baselines), blinks.reasons, "")
    return Values(blinks.baselines, reasons)
