"""From the values that a device delivers to channels in stored units."""

from collections.abc import Sequence

import numpy as np

from labapp.formats.streams import ChannelInfo
from labapp.study.amplifiers import AmplifierScaling

READ_S = 0.02  # how much signal a hardware source gathers into one chunk


class FrameConverter:
    """A frame is one value for each analog channel, then one for each digital line, ascending.

    `trigger_lines` are those lines from the code's lowest bit up. They become one channel.
    """

    def __init__(
        self, analog: Sequence[tuple[str, str, AmplifierScaling]], trigger_lines: Sequence[int] = ()
    ) -> None:
        """`analog` holds each channel's label, role and scaling."""
        self.width = len(analog) + len(trigger_lines)
        self.channels = tuple(ChannelInfo(label, role, each.unit) for label, role, each in analog)
        if trigger_lines:
            self.channels += (ChannelInfo("trigger", "trigger", "code"),)
        self._factors = np.array([scaling.factor for _, _, scaling in analog])
        self._offsets = np.array([scaling.offset for _, _, scaling in analog])
        self._bits = 2.0 ** np.argsort(trigger_lines)

    def convert(self, values: np.ndarray) -> np.ndarray:
        frames = values.reshape(-1, self.width)
        analog_count = len(self._factors)
        samples = frames[:, :analog_count] * self._factors + self._offsets
        if analog_count == self.width:
            return samples
        # A high line reads as 5 in some versions and as 1 in others.
        return np.column_stack([samples, (frames[:, analog_count:] > 0.5) @ self._bits])
