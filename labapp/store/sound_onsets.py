"""Timing each sound from the audio channel, on rigs that record the sound that they play."""

from collections.abc import Sequence

import numpy as np

from labapp.store.events import Event
from labapp.store.signal import Signal

_QUIET_S = 0.2
_EARLIEST_S, _LATEST_S = -0.1, 0.5  # around the scheduled time; wireless headphones lag by 0.3 s
_LEAST_CONTRAST = 3.0
_SHARE_OF_PEAK = 0.1
_ONSET_OVER_NOISE = 2.0


def time_sounds_by_recording(events: Sequence[Event], audio: Signal | None) -> int:
    """Move each sound's event to its recorded onset. Returns how many sounds were not found.

    The events are changed in place. Each moved event keeps its earlier time as `scheduled_s`.
    """
    if audio is None:
        return 0
    onsets = {(e.get("trial"), e["time_s"]): e for e in events if e["event"] == "onset"}
    unheard = 0
    for event in (event for event in events if "sound_file" in event):
        scheduled_s = event["time_s"]
        if (heard_s := _onset_s(audio, scheduled_s)) is None:
            unheard += 1
            continue
        event |= {"time_s": heard_s, "scheduled_s": scheduled_s}
        if onset := onsets.get((event.get("trial"), scheduled_s)):  # The sound is the stimulus.
            onset["time_s"] = heard_s
    return unheard


def _onset_s(audio: Signal, scheduled_s: float) -> float | None:
    """Return when the audio first rises clearly above the quiet before it, or None if never."""
    first = round((scheduled_s + _EARLIEST_S) * audio.rate)
    quiet = audio.window(first / audio.rate - _QUIET_S, _QUIET_S)
    searched = audio.window(first / audio.rate, _LATEST_S - _EARLIEST_S)
    if not len(quiet) or np.isnan(quiet).any() or np.isnan(searched).any():
        return None
    level = np.median(quiet)
    noise, swings = np.abs(quiet - level).max(), np.abs(searched - level)
    if swings.max() <= _LEAST_CONTRAST * noise:
        return None
    is_loud = swings > max(_SHARE_OF_PEAK * swings.max(), _ONSET_OVER_NOISE * noise)
    return round((first + int(is_loud.argmax())) / audio.rate, 7)
