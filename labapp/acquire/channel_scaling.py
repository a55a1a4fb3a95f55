"""Converting the values that a device delivers into channels in the units that labapp stores."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from labapp.formats.streams import ChannelInfo
from labapp.study.amplifiers import AmplifierScaling

READ_S = 0.02  # how much signal a hardware source gathers into one chunk


@dataclass(frozen=True)
class AnalogInput:
    """An analog input of a BIOPAC unit. Its `number` counts from 1."""

    number: int
    role: str
    scaling: AmplifierScaling


class FrameConverter:
    """Converts a device's frames into samples.

    A frame has a value for each analog input, and then one for each digital line, in ascending
    order. `trigger_lines` lists the lines from the trigger code's lowest bit up. They become one
    channel.
    """

    def __init__(self, analog: Sequence[AnalogInput], trigger_lines: Sequence[int] = ()) -> None:
        self.width = len(analog) + len(trigger_lines)
        self.channels = tuple(ChannelInfo(f"CH{a.number}", a.role, a.scaling.unit) for a in analog)
        if trigger_lines:
            self.channels += (ChannelInfo("trigger", "trigger", "code"),)
        self._factors = np.array([channel.scaling.factor for channel in analog])
        self._offsets = np.array([channel.scaling.offset for channel in analog])
        self._bits = 2.0 ** np.argsort(trigger_lines)

    def convert(self, values: np.ndarray) -> np.ndarray:
        """Return samples × channels for a flat array of complete frames."""
        frames = values.reshape(-1, self.width)
        analog_count = len(self._factors)
        samples = frames[:, :analog_count] * self._factors + self._offsets
        if analog_count == self.width:
            return samples
        # A high line reads as 5 in some versions and as 1 in others.
        return np.column_stack([samples, (frames[:, analog_count:] > 0.5) @ self._bits])
