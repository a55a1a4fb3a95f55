"""Measures of the blink after each startle probe, read from the scored `Blinks`."""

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


@_size_measure("blink-amplitude", MICROVOLTS)
def amplitude(blinks: "Blinks", _: Windows, __: Scoring) -> Values:
    """Peak of the EMG envelope within {blink_peak} of the probe, minus its mean in the 50 ms before
    the probe.

    Missing unless a blink starts {blink_window} after the probe.
    """
    return _of_blinks(blinks, blinks.amplitudes)


@_size_measure("blink-magnitude", MICROVOLTS)
def magnitude(blinks: "Blinks", windows: Windows, scoring: Scoring) -> Values:
    """The blink's amplitude, or 0 if there is no blink."""
    from labapp.signals.blinks import NO_BLINK

    return amplitude(blinks, windows, scoring).zero_for(NO_BLINK)


_probe_measure("blink-t", MICROVOLTS, always=("T",), definition="The blink's magnitude.")(magnitude)


@_probe_measure("blink-latency", "ms")
def latency(blinks: "Blinks", _: Windows, __: Scoring) -> Values:
    """Time from the probe to the blink's onset."""
    return _of_blinks(blinks, blinks.onsets_ms)


@_probe_measure("blink-peak-latency", "ms")
def peak_latency(blinks: "Blinks", _: Windows, __: Scoring) -> Values:
    """Time from the probe to the blink's peak."""
    return _of_blinks(blinks, blinks.peaks_ms)


@_probe_measure("blink-baseline", MICROVOLTS)
def baseline(blinks: "Blinks", _: Windows, __: Scoring) -> Values:
    """Mean EMG envelope in the 50 ms before the probe."""
    reasons = np.where(np.isnan(blinks.baselines), blinks.reasons, "")
    return Values(blinks.baselines, reasons)
