"""Finding the pulses on trigger lines and photodiodes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from labapp.controls import option
from labapp.errors import LabappError
from labapp.formats.channel_roles import DIGITAL_NUMBERS, is_digital_line
from labapp.formats.recording import RecordedChannel
from labapp.signals.runs import true_runs

MAX_PULSES = 200_000
MAX_LINES = 16
SETTLING_S = 0.001  # The lines of one port change up to this far apart.
FLICKER_S = 0.05  # A backlight that is dimmed by pulsing is never dark for this long.
_SHORTEST_FLASH_S = 0.004
_RESTING_LIGHT_S = 0.2  # The start of a recording shows the light between trials.
PARALLEL_PORT_NUMBER = 28  # BIOPAC's cable puts a port's lowest bit on D8, which files call 28.


@dataclass(frozen=True)
class Pulses:
    """Pulses in order of time. Each time is that of the first sample after the edge."""

    times_s: np.ndarray
    durations_s: np.ndarray
    codes: np.ndarray


def code_channel(channels: Sequence[RecordedChannel]) -> RecordedChannel:
    """Turn digital lines, an analog line or a channel of codes into codes that are 0 at rest."""
    first = channels[0]
    if len(channels) > MAX_LINES or len({(c.rate_hz, len(c.raw)) for c in channels}) > 1:
        raise LabappError(
            f"A trigger has up to {MAX_LINES} lines, all at one rate. Name them from the lowest "
            f"bit up with {option('--channel', 'trigger=CH28,CH29 (or trigger=none)')}."
        )
    codes = None
    if len(channels) == 1 and first.number not in DIGITAL_NUMBERS:
        codes = _whole_numbers(first)
        codes = _ranked_heights(first) if codes is None else codes
    if codes is None:
        bits = _bits(channels)
        codes = np.zeros(len(first.raw), np.int32 if max(bits) > 14 else np.int16)
        for bit, line in zip(bits, channels, strict=True):
            codes |= _is_high(line).astype(codes.dtype) << bit
    levels, counts = np.unique(codes[:: max(1, len(codes) // 50_000)], return_counts=True)
    shares = counts / counts.sum()
    if shares[levels == 0].sum() < 0.05 and shares.max() > 0.5:  # Unwired inputs rest high.
        codes ^= levels[shares.argmax()]
    elif always_high := np.bitwise_and.reduce(codes) if len(channels) > 1 else 0:
        codes ^= always_high
    name = first.name if len(channels) == 1 else "Digital lines"
    return replace(first, name=name, unit="code", raw=codes, scale=1.0, offset=0.0, number=None)


def trigger_pulses(codes: RecordedChannel) -> Pulses:
    """Return a pulse for each code that the lines settle on."""
    starts = np.flatnonzero(codes.raw[1:] != codes.raw[:-1]) + 1
    _check_count(codes, len(starts) // 2)
    values = np.append(codes.raw[starts], 0).tolist()
    edges = [*starts.tolist(), len(codes.raw)]
    settling = max(1, round(SETTLING_S * codes.rate_hz))
    pulses: list[tuple[int, int, int]] = []
    passing: list[int] = []  # the short runs since the last settled one
    after_rest = True
    for run, code in enumerate(values):
        if code and edges[run + 1] - edges[run] <= settling:
            passing.append(run)
            continue
        start = edges[passing[0] if passing else run]
        if code:
            pulses.append((start, edges[run + 1], code))
        elif passing and after_rest:  # too short to settle
            all_bits = int(np.bitwise_or.reduce([values[short] for short in passing]))
            pulses.append((start, edges[run], all_bits))
        passing, after_rest = [], not code
    first, stop, settled = np.array(pulses, dtype=np.int64).reshape(-1, 3).T
    return Pulses(codes.times_s(first), (stop - first) / codes.rate_hz, settled)


def light_pulses(photodiode: RecordedChannel, inverted: bool = False) -> Pulses:
    """Return the times when the light differs from what it was at the start of the recording."""
    high = _is_high(photodiode)
    begins_high = high[: max(1, round(_RESTING_LIGHT_S * photodiode.rate_hz))].mean() > 0.5
    shown = ~high if begins_high != inverted else high
    starts, stops = true_runs(shown).T
    if len(starts):
        apart = starts[1:] - stops[:-1] > FLICKER_S * photodiode.rate_hz
        starts, stops = starts[np.append(True, apart)], stops[np.append(apart, True)]
    durations_s = (stops - starts) / photodiode.rate_hz
    is_pulse = (starts > 0) & (durations_s >= _SHORTEST_FLASH_S)
    starts, durations_s = starts[is_pulse], durations_s[is_pulse]
    _check_count(photodiode, len(starts))
    return Pulses(photodiode.times_s(starts), durations_s, np.ones(len(starts), int))


def _bits(lines: Sequence[RecordedChannel]) -> list[int]:
    """Return the bit of the code that each line carries."""
    numbers = [line.number or 0 for line in lines]
    if len(set(numbers)) < len(numbers) or not set(numbers) <= set(DIGITAL_NUMBERS):
        return list(range(len(lines)))
    # With all 16 lines recorded, the port is still the upper eight.
    low_in_use = any(
        number < PARALLEL_PORT_NUMBER and line.raw.min() != line.raw.max()
        for number, line in zip(numbers, lines, strict=True)
    )
    lowest = DIGITAL_NUMBERS[0] if low_in_use else PARALLEL_PORT_NUMBER
    return [(number - lowest) % MAX_LINES for number in numbers]


def _whole_numbers(channel: RecordedChannel) -> np.ndarray | None:
    """Return the channel's values if they are codes already, or else None."""
    values = _held_over_gaps(channel.samples)
    if not np.abs(values).max() < 2**31 or np.abs(values - np.rint(values)).max() > 1e-3:
        return None
    if is_digital_line(channel) and np.isin(values, (0, 1, 5)).all():
        return None
    return np.rint(values).astype(np.int32)


def _ranked_heights(channel: RecordedChannel) -> np.ndarray | None:
    """Number an analog line's pulses 1, 2, ... by height. Returns None if all have one height."""
    values = _held_over_gaps(channel.samples).astype(float)
    heights = np.abs(values - np.median(values[:: max(1, len(values) // 50_000)]))
    step = max(0.08 * heights.max(), 20 * np.median(heights[:: max(1, len(values) // 50_000)]))
    runs = true_runs(heights > step)
    runs = runs[runs[:, 1] - runs[:, 0] >= 3]
    if not 1 < len(runs) <= MAX_PULSES:
        return None
    tops = np.array([np.median(heights[start:stop]) for start, stop in runs])
    ordered = np.sort(tops)
    steps_up = ordered[1:][np.diff(ordered) > step]
    if not len(steps_up):
        return None
    codes = np.zeros(len(values), np.int16)
    for (start, stop), rank in zip(runs, np.searchsorted(steps_up, tops, "right"), strict=True):
        codes[start:stop] = rank + 1
    return codes


def _is_high(channel: RecordedChannel) -> np.ndarray:
    """Mark the samples at the upper of two levels. Mere noise has no two levels, and stays low."""
    values = _held_over_gaps(channel.raw)
    low, high = float(values.min()), float(values.max())
    if low == high:
        return np.full(len(values), low * channel.scale + channel.offset > 0.5)
    sampled = values[:: max(1, len(values) // 200_000)].astype(float)
    cuts = low + (high - low) * np.array([0.5, 0.25, 0.75, 0.12, 0.88])
    # One level may ripple across the middle, as a backlight does. The cut goes where no value is.
    middle = next((cut for cut in cuts if _is_between_levels(sampled, cut, high - low)), cuts[0])
    above = sampled > middle
    if middle == cuts[0] and above.any() and not above.all():
        dark, bright = np.median(sampled[~above]), np.median(sampled[above])
        crowded = np.mean(np.abs(sampled - (dark + bright) / 2) < (bright - dark) / 4) > 0.1
        if crowded and not _is_between_levels(sampled, middle, high - low):
            return np.zeros(len(values), bool)
        if bright - dark < 0.8 * (high - low):  # The extremes are overshoots.
            middle = (dark + bright) / 2
    if values[0] > middle:  # A sample right on the middle has not left the resting level yet.
        middle -= (high - low) * 1e-6
    threshold = int(np.floor(middle)) if values.dtype.kind == "i" else middle
    return values > threshold if channel.scale > 0 else values <= threshold


def _is_between_levels(values: np.ndarray, cut: float, span: float) -> bool:
    near, above = np.count_nonzero(np.abs(values - cut) < 0.08 * span), (values > cut).sum()
    return bool(near <= 0.1 * min(above, len(values) - above))


def _held_over_gaps(values: np.ndarray) -> np.ndarray:
    """Fill each missing sample with the one before it, so that a gap makes no edge."""
    if values.dtype.kind != "f" or (known := np.isfinite(values)).all():
        return values
    if not known.any():
        return np.zeros(len(values))
    return values[np.maximum.accumulate(np.where(known, np.arange(len(values)), known.argmax()))]


def _check_count(channel: RecordedChannel, count: int) -> None:
    if count > MAX_PULSES:
        raise LabappError(
            f'"{channel.name}" changes {count:,} times, too often to mark trials. Leave it out '
            f"with {option('--channel', 'trigger=none (or photodiode=none)')}."
        )
