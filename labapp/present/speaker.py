"""The loudspeaker, through the Psychtoolbox driver that PsychoPy's own sounds use.

`python -m labapp.present.speaker` fails if there is no sound device.
"""

import sys
from typing import Any

import numpy as np

NO_DEVICE = (
    "This session has sounds, and no sound device was found. Connect the headphones or "
    "loudspeakers, and try again."
)
_PLAYBACK, _MASTER, _SHARED_LOW_LATENCY = 1, 8, 1
_MARGIN_S = 0.1  # added to the driver's own latency
_ABORT = 2


class Voice:
    """One track, scheduled on the sound card's clock. Several can sound at once."""

    def __init__(self, master: Any, track: np.ndarray) -> None:
        from psychtoolbox import audio

        self._slave = audio.Slave(master.handle, mode=_PLAYBACK)
        self._slave.fill_buffer(track)
        self._asked_s = 0.0

    def start(self, in_s: float) -> None:
        from psychtoolbox import GetSecs

        self._asked_s = GetSecs() + in_s
        self._slave.start(when=self._asked_s)

    @property
    def lateness_s(self) -> float | None:
        """How much later than asked the sound started, by the driver. None until it has."""
        started_s = self._slave.status["StartTime"]
        return started_s - self._asked_s if started_s > 0 else None

    def close(self) -> None:
        self._slave.stop(wait_for_end_playback=_ABORT, block_until_stopped=0)
        self._slave.close()


class Speaker:
    """The sound device. It plays silence all the time, so that no sound waits for it to wake."""

    def __init__(self) -> None:
        from psychtoolbox import audio

        audio.get_devices()  # With no device this fails cleanly, and a Stream would not.
        mode = _PLAYBACK + _MASTER
        self._master = audio.Stream(mode=mode, latency_class=_SHARED_LOW_LATENCY, freq=[])
        self._master.start(repetitions=0, when=0, wait_for_start=1)
        self.rate_hz = round(self._master.status["SampleRate"])
        # A sound must be scheduled at least this far ahead.
        self.lead_s = self._master.status["PredictedLatency"] + _MARGIN_S

    def voice(self, track: np.ndarray) -> Voice:
        return Voice(self._master, track)

    def close(self) -> None:
        self._master.close()


def open_speaker() -> Speaker | None:
    """Open the sound device, or return None if there is none."""
    try:
        return Speaker()
    except Exception:  # Psychtoolbox raises nothing narrower.
        return None


if __name__ == "__main__":
    if (found := open_speaker()) is None:
        sys.exit(NO_DEVICE)
    found.close()
