"""One role's samples on a session's time line."""

from dataclasses import dataclass

import numpy as np

from labapp.roles import ARBITRARY_UNIT
from labapp.signals.runs import true_runs


@dataclass(frozen=True)
class Signal:
    """The recorded values of one role, such as the ECG. They are never resampled.

    Sample `i` was taken `i / rate` seconds after the session's start.

    Attributes
    ----------
    samples : numpy.ndarray
        The values in `unit`, with NaN in gaps. EEG is channels × samples, and every other role has
        one dimension.
    rate : float
        The sampling rate in Hz, as measured against the computer's clock.
    unit : str
        The unit of the values, such as "mV" or "µS".
    channel_names : tuple of str
        The label of each channel.
    nominal_rate : float or None
        The rate in Hz that the device declared, if known.

    Examples
    --------
    >>> import labapp
    >>> ecg = labapp.load_session("sessions/S01/iaps-01").signals["ecg"]
    >>> ecg.unit, round(ecg.rate)
    ('mV', 1000)
    """

    samples: np.ndarray
    rate: float
    unit: str = ARBITRARY_UNIT
    channel_names: tuple[str, ...] = ()
    nominal_rate: float | None = None

    @property
    def duration_s(self) -> float:
        """The time in seconds from the session's start to the end of this signal."""
        return self.samples.shape[-1] / self.rate

    def window(self, start_s: float, duration_s: float) -> np.ndarray:
        """Return the samples of a stretch of time.

        Parameters
        ----------
        start_s : float
            The start, in seconds from the session's first sample. It may be negative.
        duration_s : float
            The length in seconds.

        Returns
        -------
        numpy.ndarray
            `round(duration_s * rate)` samples of each channel, with NaN outside the recording. A
            window inside the recording is a view of `samples`, so copy it before changing it.

        Examples
        --------
        >>> import labapp
        >>> session = labapp.load_session("sessions/S01/iaps-01")
        >>> session.signals["ecg"].window(session.trials["onset_s"][0], 2).shape
        (2000,)
        """
        first, count = round(start_s * self.rate), round(duration_s * self.rate)
        inside = self.samples[..., max(first, 0) : max(first + count, 0)]
        if inside.shape[-1] == count:
            return inside
        padded = np.full((*inside.shape[:-1], count), np.nan, inside.dtype)
        before = max(-first, 0)
        padded[..., before : before + inside.shape[-1]] = inside
        return padded

    def gaps_s(self) -> list[tuple[float, float]]:
        """Return the start and end of each gap in seconds. A late start is not a gap."""
        missing = np.isnan(np.atleast_2d(self.samples)[0])
        if not missing.any():
            return []
        gaps = true_runs(missing).tolist()
        return [(start / self.rate, end / self.rate) for start, end in gaps if start]
