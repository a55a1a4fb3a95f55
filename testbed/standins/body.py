"""A minute of plausible amplifier output, which the stand-ins play in a loop."""

import numpy as np

LOOP_S = 60
VOLTS_PER_COUNT = 10 / 32768
# Input, role, amplifier, gain, and stored units per volt at that gain.
WIRING = (
    (1, "ecg", "ECG100C", 2000, 0.5),
    (2, "cor", "EMG100C", 5000, 0.2),
    (3, "zyg", "EMG100C", 5000, 0.2),
    (4, "sc", "EDA100C", 5, 5.0),
    (5, "rsp", "RSP100C", 10, 1.0),
)
ROLES = tuple(role for _, role, *_ in WIRING)
PER_VOLT = np.array([per_volt for *_, per_volt in WIRING])


def converter_counts(rate_hz: float) -> np.ndarray:
    """Return samples × 16 inputs. The inputs that `WIRING` leaves free carry a little noise."""
    random = np.random.default_rng(150)
    time_s = np.arange(round(LOOP_S * rate_hz)) / rate_hz
    breath = np.sin(2 * np.pi * time_s / 4)
    from_beat_s = ((1.1 * time_s + 0.02 * breath) % 1 - 0.4) / 1.1
    waves = ((-0.17, 0.025, 0.12), (-0.03, 0.008, -0.1), (0, 0.01, 1), (0.03, 0.009, -0.2))
    since_response_s = time_s % 20
    volts = random.normal(0, 0.004, (len(time_s), 16))
    for at_s, width_s, height_mv in (*waves, (0.25, 0.045, 0.28)):
        volts[:, 0] += 2 * height_mv * np.exp(-0.5 * ((from_beat_s - at_s) / width_s) ** 2)
    volts[:, 1:3] *= 6
    volts[:, 3] *= 0.1
    volts[:, 3] += 1.2 + 0.15 * (np.exp(-since_response_s / 3) - np.exp(-since_response_s / 0.8))
    volts[:, 4] += 1.5 * breath
    return np.round(volts / VOLTS_PER_COUNT).astype(np.int16)


def stored_values(counts: np.ndarray, samples: np.ndarray) -> np.ndarray:
    """Return what should be stored for these sample numbers, as samples × `ROLES` in mV, µS, V."""
    return counts[samples % len(counts), : len(WIRING)] * VOLTS_PER_COUNT * PER_VOLT
