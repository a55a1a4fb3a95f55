"""Cutting a stream into unbroken stretches, and fitting a line under the stamps of each."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import chain, pairwise

import numpy as np

from labapp.formats.clock.floors import STRAY_S, Stamps, floor_positions, floors_by_second
from labapp.formats.clock.jitter import Lags, measure_lags
from labapp.formats.clock.paces import Paces, find_paces
from labapp.formats.clock.period import NEAR_NOMINAL, exact_period_s, first_guess_s
from labapp.formats.clock.steps import find_holes, find_resets

MAX_STAMP_S = 1e11  # Larger stamps, and NaN, are damage and are passed over.
OWN_RATE_S = 60.0  # A shorter stretch always borrows its rate from longer ones.
_MOST_TILT = 0.05  # An envelope whose slope is further off the period follows a backlog.

_Envelope = tuple[np.ndarray, np.ndarray]  # indices and times of each block's least late stamp


@dataclass(frozen=True)
class Stretch:
    """A run of samples with none lost between them. The first was taken at `start_s`."""

    first_index: int
    sample_count: int
    start_s: float
    rate_hz: float

    @property
    def end_s(self) -> float:
        return self.start_s + self.sample_count / self.rate_hz


def fit_stretches(
    indices: np.ndarray,
    times_s: np.ndarray,
    sample_count: int,
    nominal_rate_hz: float,
    breaks: Iterable[int] = (),
) -> list[Stretch]:
    """Fit the stamps, and return stretches that cover every sample in order.

    `times_s` are the stamps of the samples at `indices`, which ascend. `breaks` are samples known
    to follow a gap; other gaps, resets of the clock and changes of rate are found from the stamps.
    After a reset, a stretch starts earlier than the one before it ended. With no stamp at all, time
    starts at 0.
    """
    if sample_count <= 0:
        return []
    stamps = Stamps(np.asarray(indices), np.asarray(times_s, dtype=float), float(nominal_rate_hz))
    times_s = stamps.times_s
    if not -MAX_STAMP_S < times_s.min(initial=0) <= times_s.max(initial=0) < MAX_STAMP_S:
        stamps = stamps.at(np.abs(times_s) < MAX_STAMP_S)
    edges = sorted({0, sample_count, *(int(index) for index in breaks if 0 < index < sample_count)})
    guess_s = first_guess_s(stamps)
    if not len(stamps):
        return [Stretch(a, b - a, a * guess_s, stamps.nominal_rate_hz) for a, b in pairwise(edges)]
    floors = floors_by_second(stamps, guess_s)
    paces = find_paces(stamps, floors, guess_s)
    if (len(paces.periods_s) == 1 and not paces.unsure) or exact_period_s(stamps):
        return _fit_steady(stamps, floors, guess_s, edges)
    by_pace = (_fit_pace(stamps, paces, period_s, edges) for period_s in set(paces.periods_s))
    return sorted(chain.from_iterable(by_pace), key=lambda stretch: stretch.first_index)


def _fit_pace(stamps: Stamps, paces: Paces, period_s: float, breaks: list[int]) -> list[Stretch]:
    """Fit the samples of one rate as a stream of their own.

    They are renumbered without the other samples, with a break wherever those lay between.
    """
    after_stamps = stamps.indices[np.array(paces.firsts[1:], int) - 1] + 1
    edges = np.array([0, *after_stamps, breaks[-1]])
    is_own = np.equal(paces.periods_s, period_s)
    firsts, counts = edges[:-1][is_own], np.diff(edges)[is_own]
    own_firsts = np.cumsum(counts) - counts

    def renumbered(indices: np.ndarray) -> np.ndarray:
        at = np.maximum(np.searchsorted(firsts, indices, side="right") - 1, 0)
        return own_firsts[at] + np.clip(indices - firsts[at], 0, counts[at])

    at_pace = np.repeat(is_own, np.diff([*paces.firsts, len(stamps)]))
    is_sure = at_pace.copy()
    for span in paces.unsure:
        is_sure[span] = False
    pace_stamps = stamps.at(is_sure if is_sure.sum() > 1 else at_pace)
    pace_stamps = replace(pace_stamps, indices=renumbered(pace_stamps.indices))
    own_breaks = np.union1d(own_firsts, renumbered(np.array(breaks))).tolist()
    floors = floors_by_second(pace_stamps, period_s)
    stretches = _fit_steady(pace_stamps, floors, period_s, own_breaks)
    at = np.searchsorted(own_firsts, [s.first_index for s in stretches], side="right") - 1
    return [
        replace(stretch, first_index=stretch.first_index + shift)
        for stretch, shift in zip(stretches, (firsts - own_firsts)[at].tolist(), strict=True)
    ]


def _fit_steady(
    stamps: Stamps, floors: np.ndarray, guess_s: float, breaks: list[int]
) -> list[Stretch]:
    """Fit stamps that all have one rate. `breaks` begin with 0 and end with the sample count."""
    lags, edges = measure_lags(stamps, floors, guess_s), set(breaks)
    for start, stop in pairwise(np.unique(np.searchsorted(stamps.indices, breaks)).tolist()):
        resets = find_resets(lags, start, stop)
        holes = [at for span in pairwise([start, *resets, stop]) for at in find_holes(lags, *span)]
        edges.update(int(stamps.indices[at - 1]) + 1 for at in resets + holes)
    return _fit_lines(lags, sorted(edges), stamps.nominal_rate_hz)


def _fit_lines(stamps: Lags, edges: list[int], nominal_rate_hz: float) -> list[Stretch]:
    """Return a stretch between each two `edges`, with its line under all its stamps."""
    spans = pairwise(np.searchsorted(stamps.indices, edges).tolist())
    envelopes = [_envelope(stamps, *span) for span in spans]
    rates_hz = _rates_hz(envelopes, stamps.period_s, nominal_rate_hz)
    # A stretch without stamps follows on from the previous one, or leads up to the first stamp.
    start_s = float(stamps.lags_s[0])
    stretches = []
    for (first, stop), (indices, times_s), rate_hz in zip(
        pairwise(edges), envelopes, rates_hz, strict=True
    ):
        if len(indices):
            start_s = round(float((times_s - (indices - first) / rate_hz).min()), 9)
        stretches.append(Stretch(first, stop - first, start_s, rate_hz))
        start_s += (stop - first) / rate_hz
    return stretches


def _envelope(stamps: Lags, start: int, stop: int) -> _Envelope:
    """Return the least late stamp of each block between two positions."""
    block = max(1, min(stamps.block, (stop - start) // 64))
    floors = start + floor_positions(stamps.lags_s[start:stop], block)
    indices = stamps.indices[floors].astype(float)
    return indices, stamps.lags_s[floors] + indices * stamps.period_s


def _rates_hz(envelopes: list[_Envelope], period_s: float, nominal_rate_hz: float) -> list[float]:
    """Return a rate for each stretch.

    All share the average rate of the long stretches, weighted by the cube of their length as the
    precision of a slope is. A long stretch keeps its own rate only if that clearly fits it better.
    """
    spans_s = np.array([np.ptp(x) * period_s if len(x) else 0.0 for x, _ in envelopes])
    if not spans_s.any():
        return [nominal_rate_hz or 1 / period_s] * len(envelopes)
    long = np.flatnonzero(spans_s >= min(OWN_RATE_S, spans_s.max() / 2))
    own_periods_s = np.array([_envelope_slope(*envelopes[number]) for number in long])
    own_periods_s[np.abs(own_periods_s / period_s - 1) > _MOST_TILT] = period_s
    shared_hz = 1 / np.average(own_periods_s, weights=spans_s[long] ** 3)
    longest = envelopes[spans_s.argmax()]
    # The declared rate is more exact than one fitted to a few seconds of jittered stamps.
    is_near_nominal = abs(nominal_rate_hz * period_s - 1) < NEAR_NOMINAL
    if is_near_nominal and _fits_as_well(longest, nominal_rate_hz, shared_hz):
        shared_hz = nominal_rate_hz
    rates_hz = np.full(len(envelopes), shared_hz)
    for number, own_hz in zip(long, 1 / own_periods_s, strict=True):
        is_long_enough = spans_s[number] >= OWN_RATE_S
        if is_long_enough and not _fits_as_well(envelopes[number], shared_hz, own_hz):
            rates_hz[number] = own_hz
    precision = 16 * np.spacing(np.abs(longest[1]).max()) / spans_s.max()
    return [_plainest(float(rate_hz), precision) for rate_hz in rates_hz]


def _fits_as_well(envelope: _Envelope, rate_hz: float, fitted_rate_hz: float) -> bool:
    """Whether the jitter hides the difference between a rate and the one fitted to the stamps."""
    late_s = envelope[1] - envelope[0] / fitted_rate_hz
    is_prompt = late_s < late_s.min() + STRAY_S  # A backlog is left out.
    indices, times_s = envelope[0][is_prompt], envelope[1][is_prompt]
    share = 0.25 if len(indices) >= 32 else 0.75
    jitter_s = np.ptp(np.quantile(times_s - indices / rate_hz, [0, share]))
    fitted_jitter_s = np.ptp(np.quantile(times_s - indices / fitted_rate_hz, [0, share]))
    parting_s = abs(1 / rate_hz - 1 / fitted_rate_hz) * np.ptp(indices)
    return bool(jitter_s <= fitted_jitter_s or parting_s < 2 * fitted_jitter_s)


def _envelope_slope(x: np.ndarray, y: np.ndarray) -> float:
    """Return the slope of the line that is under all points and closest to them.

    That line is the edge of the lower convex hull that spans the middle. Drawing tangents from
    either side in turn reaches it in a few steps.
    """
    middle = int(np.searchsorted(x, x.mean(), side="right"))
    right = len(x) - 1
    for _ in range(50):
        left = int(((y[right] - y[:middle]) / (x[right] - x[:middle])).argmax())
        slopes = (y[middle:] - y[left]) / (x[middle:] - x[left])
        if middle + slopes.argmin() == right:
            break
        right = middle + int(slopes.argmin())
    return float(slopes.min())


def _plainest(value: float, relative_precision: float) -> float:
    """Return the number with the fewest decimals that is within rounding error of `value`."""
    rounded = (round(value, decimals) for decimals in range(12))
    return next((n for n in rounded if abs(n / value - 1) <= relative_precision), value)
