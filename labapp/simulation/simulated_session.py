"""Simulates a whole session of the model participant, without a window."""

import numpy as np

from labapp.simulation.model_participant import ModelParticipant
from labapp.simulation.ratings import bodily_affect
from labapp.simulation.simulated_events import LEAD_IN_S, simulate_events
from labapp.store.events import Event
from labapp.store.signal import Signal
from labapp.study.script import Script

_BLOCK_S = 10.0


def simulate_session(
    model: ModelParticipant, script: Script, effect: float
) -> tuple[dict[str, Signal], list[Event]]:
    """Return the session's signals by role, and its events. `effect` scales the responses."""
    events, end_s = simulate_events(script, effect)
    end_s += LEAD_IN_S
    planned = {trial.trial: trial for trial in script.plan.trials}
    onsets = [(e["time_s"], planned[e["trial"]]) for e in events if e["event"] == "onset"]
    for event in events:
        if "sound_file" in event:
            model.hear(event["time_s"])
    streams = [
        np.empty((len(info.channels), int(end_s * info.nominal_rate_hz)), np.float32)
        for info in model.streams
    ]
    filled = [0] * len(streams)
    for block_end_s in (*np.arange(_BLOCK_S, end_s, _BLOCK_S), end_s):
        while onsets and onsets[0][0] < block_end_s:
            onset_s, trial = onsets.pop(0)
            affect = bodily_affect(script, trial, effect)
            model.respond(onset_s, trial.duration_s, affect)
        for at, block in enumerate(model.samples_until(block_end_s)):
            streams[at][:, filled[at] : filled[at] + len(block)] = block.T
            filled[at] += len(block)
    return _by_role(model, streams), events


def _by_role(model: ModelParticipant, streams: list[np.ndarray]) -> dict[str, Signal]:
    signals = {}
    for info, samples in zip(model.streams, streams, strict=True):
        rate_hz, first = info.nominal_rate_hz, info.channels[0]
        if first.role == "eeg":
            names = tuple(channel.label for channel in info.channels)
            signals["eeg"] = Signal(samples, rate_hz, first.unit, names)
        else:
            for channel, row in zip(info.channels, samples, strict=True):
                signals[channel.name] = Signal(row, rate_hz, channel.unit, (channel.label,))
    return signals
