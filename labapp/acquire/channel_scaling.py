"""Converting the values that a device delivers into channels in the units that labapp stores."""

from collections.abc import Mapping, Sequence

import numpy as np

from labapp.formats.streams import ChannelInfo
from labapp.study.channels import AnalogChannel

READ_S = 0.02  # how much signal a hardware source gathers into one chunk


class FrameConverter:
    """Converts a device's frames into samples.

    A frame has a value for each analog input, and then one for each digital line, in ascending
    order. `analog` maps those inputs to the units that they arrive in. `trigger_lines` lists the
    lines from the trigger code's lowest bit up. They become one channel.
    """

    def __init__(self, analog: Mapping[AnalogChannel, str], trigger_lines: Sequence[int]) -> None:
        self.width = len(analog) + len(trigger_lines)
        scalings = {channel: channel.scaling(unit) for channel, unit in analog.items()}
        self.channels = tuple(ChannelInfo(f"CH{c.input}", c.role, scalings[c].unit) for c in analog)
        if trigger_lines:
            self.channels += (ChannelInfo("trigger", "trigger", "code"),)
        self._factors = np.array([scaling.factor for scaling in scalings.values()])
        self._offsets = np.array([scaling.offset for scaling in scalings.values()])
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
