import numpy as np
import pytest
import pyxdf
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linprog

from labapp.formats.clock.fit import Stretch, fit_stretches
from testbed.standins.arrivals import DELIVERIES, LEAST_DELAY_S, arrivals

STALLS = ((0, 1.5), (300, 0.4), (1500, 2.5), (2000, 20), (3599.3, 1))


def times_of(stretches):
    return np.concatenate([s.start_s + np.arange(s.sample_count) / s.rate_hz for s in stretches])


def fit_every(times_s, nominal_rate_hz=1000, breaks=()):
    return fit_stretches(np.arange(len(times_s)), times_s, len(times_s), nominal_rate_hz, breaks)


# Guards against https://github.com/xdf-modules/pyxdf/issues/80
@pytest.mark.parametrize("ppm", [-100, 100])
@pytest.mark.parametrize("delivery", DELIVERIES)
def test_an_hour_with_stalls_and_an_unannounced_gap_is_within_a_millisecond(delivery, ppm):
    truth = arrivals(3600, ppm, delivery, gaps=((1234, 0.3),), stalls=STALLS)
    stretches = fit_stretches(truth.last, truth.arrived_s, len(truth.taken_s), 1000)
    (gap,) = truth.after_gaps
    errors_s = np.delete(times_of(stretches) - truth.taken_s, slice(gap - 220, gap + 220))
    assert len(stretches) == 2
    assert np.abs(errors_s - np.median(errors_s)).max() < 0.001
    assert stretches[1].rate_hz == pytest.approx(1000 + ppm / 1000, abs=0.001)


# Guards against https://github.com/labstreaminglayer/pylsl/issues/103
@pytest.mark.parametrize("stamping", ["dated back", "in clumps"])
def test_jitter_is_smoothed_and_a_hole_stays_a_hole(stamping):
    truth = arrivals(120, gaps=((50, 0.3), (80, 0.02)), stalls=((20, 2),))
    stamps_s = truth.dated_back_s() if stamping == "dated back" else np.repeat(truth.arrived_s, 20)
    stretches = fit_every(stamps_s)
    assert [stretch.first_index for stretch in stretches] == [0, *truth.after_gaps]
    np.testing.assert_allclose(times_of(stretches), truth.taken_s + LEAST_DELAY_S, 0, 1e-4)


# Guards against https://github.com/sccn/xdf/issues/53
def test_a_clock_reset_gives_two_stretches_with_sensible_rates():
    truth = arrivals(100, gaps=((60, -10_000),))
    late_s = np.random.default_rng(0).exponential(0.003, len(truth.last))
    first, second = fit_stretches(truth.last, truth.taken_s[truth.last] + late_s, 100_000, 1000)
    assert second.first_index == 60_000
    assert second.start_s == pytest.approx(truth.taken_s[60_000], abs=1e-3)
    assert [first.rate_hz, second.rate_hz] == pytest.approx([1000.1] * 2, abs=0.005)


def test_one_stamp_that_is_far_too_early_bends_nothing():
    times_s = 500 + np.arange(20_000) / 1000
    times_s[7000] = 0
    assert fit_every(times_s) == [Stretch(0, 20_000, 500, 1000)]


@pytest.mark.parametrize(
    ("rate_hz", "nominal_hz"), [(1000, 1000), (1000.1, 1000), (500, 1000), (76, 0.01), (62.5, 0)]
)
@pytest.mark.parametrize("start_s", [0, 86_400.25, 1.7e9])
def test_exact_stamps_give_the_exact_rate_whatever_was_declared(rate_hz, nominal_hz, start_s):
    (stretch,) = fit_every(start_s + np.arange(30_000) / rate_hz, nominal_hz)
    assert stretch.rate_hz == rate_hz
    assert stretch.start_s == pytest.approx(start_s, abs=1e-6)


def test_exact_stamps_show_a_single_lost_sample():
    times_s = np.delete(np.arange(20_000), [5000, 19_990]) / 250
    assert [stretch.first_index for stretch in fit_every(times_s, 250)] == [0, 5000, 19_989]


@pytest.mark.parametrize("packet_size", [1, 10])
def test_packets_lost_many_times_a_second_are_gaps_and_not_a_slower_rate(packet_size):
    kept = np.repeat(np.random.default_rng(0).random(6000) > 0.02, packet_size)
    times_s = 900 + np.flatnonzero(kept) / 1000.1
    np.testing.assert_allclose(times_of(fit_every(times_s)), times_s, 0, 1e-6)


def test_a_sender_that_falls_behind_for_a_while_has_lost_nothing():
    steps_s = np.random.default_rng(0).normal(0.01, 0.0004, 20_000)
    steps_s[9000:10_500] += 0.0003
    assert len(fit_every(np.cumsum(steps_s), 100)) == 1


def test_damaged_stamps_are_passed_over():
    times_s = 500 + np.arange(5000) / 1000
    times_s[[0, 70, 71, 4000]] = np.nan, 1e300, -np.inf, -1e200
    assert fit_every(times_s) == [Stretch(0, 5000, 500, 1000)]


def test_a_short_stretch_after_a_known_break_borrows_its_rate():
    truth = arrivals(301, gaps=((300, 0.002),))
    stretches = fit_stretches(truth.last, truth.arrived_s, 301_000, 1000, truth.after_gaps)
    assert [stretch.rate_hz for stretch in stretches] == pytest.approx([1000.1] * 2, abs=0.001)


def test_long_stretches_keep_their_own_rates():
    times_s = np.append(np.arange(9000) / 100, 95 + np.arange(9000) / 100.02)
    assert [each.rate_hz for each in fit_every(times_s, 100, [9000])] == [100, 100.02]


def test_a_stretch_without_stamps_follows_on_from_the_one_before():
    stretches = fit_stretches(np.arange(200), 50 + np.arange(200) / 100, 300, 100, [200])
    assert stretches == [Stretch(0, 200, 50, 100), Stretch(200, 100, pytest.approx(52), 100)]


def test_three_stamps_give_their_own_rate():
    stretches = fit_stretches(np.array([0, 950, 1900]), np.array([50.0, 60, 70]), 1901, 100)
    assert stretches == [Stretch(0, 1901, 50, 95)]


@pytest.mark.parametrize("seed", range(5))
def test_the_line_is_the_closest_one_under_all_stamps(seed):
    indices = np.arange(40) * 500.0
    times_s = indices / 100 + np.random.default_rng(seed).uniform(0, 0.004, 40)
    under = np.column_stack([indices, np.ones(40)])
    period_s, start_s = linprog(-under.sum(axis=0), under, times_s, bounds=(None, None)).x
    (stretch,) = fit_stretches(indices.astype(int), times_s, 20_000, 0)
    assert (1 / stretch.rate_hz, stretch.start_s) == pytest.approx((period_s, start_s), abs=1e-9)


def test_a_wireless_link_s_delay_may_shift_by_less_than_half_a_packet():
    late_s = np.random.default_rng(0).exponential(0.003, 240) + 0.1 * (np.arange(240) >= 120)
    assert len(fit_every(np.arange(12_000) / 100 + late_s.repeat(50), 100)) == 1


def test_no_stamp_one_stamp_and_no_sample():
    assert fit_stretches(np.array([]), np.array([]), 0, 100) == []
    assert fit_stretches(np.array([]), np.array([]), 5, 100) == [Stretch(0, 5, 0, 100)]
    assert fit_stretches(np.array([4]), np.array([7.04]), 5, 100) == [Stretch(0, 5, 7, 100)]


@given(
    st.lists(st.tuples(st.integers(1, 50), st.floats(-1e4, 1e4) | st.floats(0, 0.1)), max_size=80),
    st.lists(st.integers(-5, 4000), max_size=4),
)
def test_any_stamps_give_stretches_that_cover_every_sample(steps, breaks):
    indices = np.cumsum([step for step, _ in steps], dtype=int)
    times_s = np.cumsum([step_s for _, step_s in steps])
    count = int(indices.max(initial=0)) + 3
    stretches = fit_stretches(indices, times_s, count, 1000, breaks)
    ends = np.cumsum([stretch.sample_count for stretch in stretches]).tolist()
    assert [stretch.first_index for stretch in stretches] == [0, *ends[:-1]]
    assert ends[-1] == count
    assert all(s.sample_count > 0 and s.rate_hz > 0 and np.isfinite(s.start_s) for s in stretches)


@pytest.mark.parametrize(("name", "count"), [("short", 1), ("long", 2)])
def test_a_real_wireless_ecg_keeps_to_its_line_through_long_stalls(shared, name, count):
    path = shared / "files" / "xdf" / f"hrvmatlab_ecg_{name}.xdf"
    streams, _ = pyxdf.load_xdf(path, dejitter_timestamps=False)
    (stamps_s,) = [s["time_stamps"] for s in streams if float(s["info"]["nominal_srate"][0])]
    stretches = fit_every(stamps_s, 128)
    late_s = stamps_s - times_of(stretches)
    assert len(stretches) == count
    assert late_s.min() > -1e-4
    assert max(part.min() for part in np.array_split(late_s, 20)) < 0.002
