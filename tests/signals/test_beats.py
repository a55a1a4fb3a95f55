import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from scipy import signal

from labapp.errors import LabappError
from labapp.signals.beat_stages.envelope import qrs_height
from labapp.signals.beat_stages.filters import MARGIN, WORK_HZ, smoothing_taps, work_slope
from labapp.signals.beat_stages.rhythm import Candidates, Rhythm, best_sequence
from labapp.signals.beat_stages.timing import _smooth_at, peak_samples
from labapp.signals.beats import beat_intervals, detect_beats, find_r_peaks
from labapp.signals.pulse import find_pulse_peaks
from testbed.inputs import beat_scoring

# Each wave is (lag after R in s, width in s, height).
P, T = (-0.17, 0.025, 0.12), (0.27, 0.05, 0.3)
QRS = [(-0.03, 0.008, -0.1), (0, 0.01, 1), (0.035, 0.009, -0.2)]
NORMAL = [P, *QRS, T]
PULSE = [(0, 0.07, 1), (0.12, 0.1, 0.25), (0.33, 0.09, 0.4)]


def beat_times_s(duration_s=60, interval_s=0.85):
    count = np.arange(int(duration_s / interval_s))
    times_s = np.cumsum(interval_s * (1 + 0.06 * np.sin(1.3 * count)))
    return times_s[times_s < duration_s - 0.5]


def planted(times_s, rate, waves=NORMAL, duration_s=60):
    time_s = np.arange(round(duration_s * rate)) / rate
    total = np.zeros(time_s.size)
    for beat_s in np.round(times_s * rate) / rate:
        near = slice(max(0, int((beat_s - 1) * rate)), int((beat_s + 1) * rate))
        for lag_s, width_s, height in waves:
            total[near] += height * np.exp(-0.5 * ((time_s[near] - beat_s - lag_s) / width_s) ** 2)
    return total


def noise(size, seed=0):
    return np.random.default_rng(seed).standard_normal(size)


def hum(size, rate, mains_hz):
    return np.sin(2 * np.pi * mains_hz * np.arange(size) / rate + 1)


def assert_found(found, times_s, rate, within_s=0.0):
    assert found.size == times_s.size
    assert np.abs(found - np.round(times_s * rate)).max() <= np.ceil(within_s * rate)


@pytest.fixture(scope="module")
def picture_ecg(shared):
    return np.load(shared / "data/pictures_systole/task1.npz")["ecg"]


@pytest.mark.parametrize("rate", [99.99, 100, 110, 128, 200, 256, 360, 999.87, 2000, 10_000])
def test_each_r_is_timed_to_the_sample_at_any_rate(rate):
    times_s = beat_times_s()
    beats = detect_beats(planted(times_s, rate), rate)
    assert_found(beats.indices, times_s, rate)
    assert not beats.inverted


@pytest.mark.parametrize("rate", [100, 250, 1000])
@pytest.mark.parametrize("mains_hz", [50, 60, 49.95])
def test_hum_and_drift_larger_than_the_ecg_do_not_move_r(rate, mains_hz):
    times_s = beat_times_s()
    ecg = planted(times_s, rate)
    ecg += 3 * hum(ecg.size, rate, mains_hz) + 2 * hum(ecg.size, rate, 0.2) + 500
    assert_found(find_r_peaks(ecg, rate), times_s, rate, within_s=0.001)


def test_muscle_noise_moves_r_by_a_few_milliseconds_at_most():
    times_s = beat_times_s()
    band = signal.butter(2, (20, 250), "band", fs=1000, output="sos")
    ecg = planted(times_s, 1000) + 0.3 * signal.sosfilt(band, noise(60_000))
    assert_found(find_r_peaks(ecg, 1000), times_s, 1000, within_s=0.005)


@pytest.mark.parametrize(
    "waves",
    [
        pytest.param([P, *QRS, (0.28, 0.035, 1.3)], id="T taller than R"),
        pytest.param([(-0.24, 0.02, 0.55), *QRS, T], id="tall early P"),
        pytest.param([P, (0, 0.01, 1), (0.035, 0.012, -1.3), T], id="S deeper than R"),
        pytest.param([P, (0, 0.01, 1), (0.035, 0.011, -3), T], id="S three times R"),
        pytest.param([P, (0, 0.028, 1), (0.3, 0.06, -0.5)], id="wide QRS"),
    ],
)
def test_unusual_wave_shapes(waves):
    times_s = beat_times_s()
    beats = detect_beats(planted(times_s, 500, waves), 500)
    assert_found(beats.indices, times_s, 500, within_s=0.002)
    assert not beats.inverted


@pytest.mark.parametrize("per_minute", [30, 45, 120, 180, 210])
def test_slow_and_fast_hearts(per_minute):
    times_s = beat_times_s(interval_s=60 / per_minute)
    squeeze = min(1, np.sqrt(70 / per_minute))
    waves = [*QRS, *((lag * squeeze, width * squeeze, height) for lag, width, height in (P, T))]
    assert_found(find_r_peaks(planted(times_s, 500, waves), 500), times_s, 500)


@pytest.mark.parametrize("per_minute", [100, 150, 200])
def test_a_perfectly_steady_heart(per_minute):
    for first_s in (0.5, 0.525, 0.55, 0.575):
        times_s = np.arange(first_s, 59.5, 60 / per_minute)
        assert_found(find_r_peaks(planted(times_s, 1000), 1000), times_s, 1000)


def test_a_train_of_spikes_is_no_flickering_bit():
    ecg = np.zeros(3000)
    ecg[50::80] = 1
    assert find_r_peaks(ecg, 100).tolist() == list(range(50, 3000, 80))


def test_a_pause_is_not_filled_and_its_p_waves_are_no_beats():
    times_s = beat_times_s()
    conducted = np.delete(times_s, [20, 30, 31, 32, 33, 34, 50])
    ecg = planted(conducted, 500, [*QRS, T]) + planted(times_s, 500, [P]) + 0.01 * noise(30_000)
    assert_found(find_r_peaks(ecg, 500), conducted, 500, within_s=0.002)


def test_large_ectopic_beats_do_not_hide_the_small_ones_between_them():
    normal_s = beat_times_s(58, 1.6)
    ectopic = [(0, 0.025, -4), (0.25, 0.06, 1.5)]
    ecg = planted(normal_s, 500) + planted(normal_s[10:25] + 0.55, 500, ectopic)
    expected_s = np.sort(np.r_[normal_s, normal_s[10:25] + 0.55])
    assert_found(find_r_peaks(ecg, 500), expected_s, 500, within_s=0.004)


def test_a_clipped_r_is_timed_at_the_middle_of_its_top():
    times_s = beat_times_s()
    ecg = np.minimum(planted(times_s, 1000), 0.6)
    assert_found(find_r_peaks(ecg, 1000), times_s, 1000, within_s=0.001)


@pytest.mark.parametrize("noise_size", [0, 0.01, 5])
def test_no_beats_are_invented_while_an_electrode_is_off(noise_size):
    times_s = beat_times_s(180)
    ecg = planted(times_s, 500, duration_s=180)
    ecg[15_000:75_000] = noise_size * noise(60_000)
    found_s = find_r_peaks(ecg, 500) / 500
    assert not np.any((found_s > 36) & (found_s < 144))
    outside_s = times_s[(times_s < 29) | (times_s > 151)]
    assert beat_scoring.matches(outside_s, found_s, 0.002) == outside_s.size


def test_noise_that_comes_and_goes_does_not_shift_a_lopsided_r():
    times_s = beat_times_s()
    ecg = planted(times_s, 1000, [P, (0, 0.006, 1), (0.014, 0.012, 0.6), T])
    clean = find_r_peaks(ecg, 1000)
    ecg[30_000:] += 0.5 * hum(30_000, 1000, 50)
    assert np.abs(find_r_peaks(ecg, 1000) - clean).max() <= 1


def test_two_marks_on_one_notched_qrs_complex_are_one_beat():
    times_s = beat_times_s()
    ecg = planted(times_s, 500, [(0, 0.01, 1), (0.07, 0.01, 0.9)])
    positions = MARGIN + WORK_HZ * np.sort(np.r_[times_s, times_s + 0.07])
    assert_found(peak_samples(ecg, 500.0, positions, np.ones(positions.size)), times_s, 500)


def test_a_gap_or_an_end_makes_no_slope_and_no_sample_is_lost():
    level = np.where(np.arange(1200) // 100 == 5, np.nan, 3.0)
    assert not work_slope(level, WORK_HZ).any()
    assert np.count_nonzero(work_slope(np.arange(1200.0), WORK_HZ)) == 1200


def test_smoothing_beside_a_gap_holds_the_last_known_sample():
    ecg, taps = planted(np.array([1.0]), 1000, duration_s=2), smoothing_taps(1000.0)
    held = np.where(np.arange(2000) > 1020, ecg[1020], ecg)
    ecg[1021:] = np.nan
    assert _smooth_at(ecg, 1000, taps) == pytest.approx(np.convolve(held, taps, "same")[1000])


def test_the_envelope_of_a_symmetric_r_is_symmetric():
    height = qrs_height(work_slope(planted(np.array([2.0]), 120, [(0, 0.01, 1)], 4), 120))
    around = height[height.argmax() - 12 : height.argmax() + 13]
    assert around == pytest.approx(around[::-1], abs=0.01 * float(around.max()))


def test_the_rhythm_follows_a_heart_that_is_faster_than_expected():
    beats = MARGIN + 80 * np.arange(1, 61)
    # The last beat has a rival with equal evidence, nearer to the usual interval.
    candidates = Candidates(np.r_[beats, beats[-1] + 24], np.full(61, 6.0))
    usual = Rhythm.vague(96 * np.arange(10))
    assert best_sequence(candidates, np.ones(6000, "f4"), usual).positions.tolist() == list(beats)


def test_one_absurd_sample_costs_no_distant_beat():
    times_s = beat_times_s()
    ecg = planted(times_s, 500)
    ecg[100] = -3e38
    found = find_r_peaks(ecg, 500)
    assert_found(found[found > 1000], times_s[times_s > 2], 500)


def test_noise_free_beats_on_a_flat_line():
    times_s = beat_times_s(interval_s=1.5)
    assert_found(find_r_peaks(planted(times_s, 500, [(0, 0.01, 1)]), 500), times_s, 500)


def test_unit_and_type_do_not_matter():
    times_s = beat_times_s()
    ecg = planted(times_s, 250)
    counts = (ecg * 20_000).astype(np.int16)
    for form in (ecg * 1e-9, ecg * 1e9, ecg.astype("f4"), counts, list(ecg), ecg[:, None]):
        assert_found(find_r_peaks(form, 250), times_s, 250)


@pytest.mark.parametrize("length_s", [2, 3, 5, 12])
def test_a_short_window_has_the_beats_of_the_whole_recording(picture_ecg, length_s):
    whole = find_r_peaks(picture_ecg, 1000)
    length = length_s * 1000
    for start in range(400_000, 1_400_000, 9_973):
        found = start + find_r_peaks(picture_ecg[start : start + length], 1000)
        inside = whole[(whole > start + 80) & (whole < start + length - 80)]
        assert beat_scoring.matches(inside, found, 1) == inside.size
        assert beat_scoring.matches(whole, found, 1) == found.size


def test_reference_windows_give_the_raw_maxima_that_the_toolbox_takes(shared):
    for ecg in np.load(shared / "reference/aubt/windows.npz")["ecg"]:
        maxima = signal.find_peaks(ecg, height=1.2, distance=300)[0]
        assert find_r_peaks(ecg, 1000).tolist() == maxima.tolist()


def test_upside_down_ecg_gives_the_same_beats_and_is_reported(picture_ecg):
    upright, flipped = detect_beats(picture_ecg, 1000), detect_beats(-picture_ecg, 1000)
    assert upright.indices.size == 1936
    assert np.array_equal(upright.indices, flipped.indices)
    assert (upright.inverted, flipped.inverted) == (False, True)


@pytest.mark.parametrize("find", [find_r_peaks, find_pulse_peaks])
@pytest.mark.parametrize("rate", [100, 1000])
@pytest.mark.parametrize("length_s", [12, 120])
def test_a_signal_without_a_heart_gives_no_heart_rate(find, rate, length_s):
    size = length_s * rate
    heartless = {
        "constant": np.full(size, 3.3),
        "50 Hz": hum(size, rate, 50),
        "60 Hz": hum(size, rate, 60),
        "white noise": noise(size),
        "random walk": np.cumsum(noise(size)),
        "last bit flickering": np.round(0.2 * noise(size)),
        "all missing": np.full(size, np.nan),
    }
    for name, samples in heartless.items():
        assert not beat_intervals(find(samples, rate), rate, samples).plausible.any(), name


def test_a_gap_is_not_bridged_and_changes_nothing_else(picture_ecg):
    ecg = picture_ecg[400_000:520_000].copy()
    whole = find_r_peaks(ecg, 1000)
    first, last = whole[60] + 30, whole[63] - 30
    ecg[first:last] = np.nan
    found = find_r_peaks(ecg, 1000)
    assert found.tolist() == whole[(whole < first) | (whole >= last)].tolist()
    intervals = beat_intervals(found, 1000, ecg)
    assert np.flatnonzero(np.isnan(intervals.seconds)).tolist() == [60]
    assert np.flatnonzero(~intervals.plausible).tolist() == [60]


def implausible(times_s):
    intervals = beat_intervals(np.round(times_s * 1000), 1000, np.zeros(100_000))
    return np.flatnonzero(~intervals.plausible).tolist()


def test_missed_false_and_premature_beats_are_flagged():
    times_s = beat_times_s()
    assert implausible(times_s) == []
    assert implausible(np.delete(times_s, 20)) == [19]
    assert implausible(np.insert(times_s, 21, times_s[20] + 0.6)) == [20, 21]
    assert implausible(times_s - 0.3 * (np.arange(times_s.size) == 20)) == [19, 20]


def test_a_very_early_beat_is_flagged_even_in_an_irregular_heart():
    intervals_s = 1 + 0.2 * np.sin(np.arange(60) * 0.9)
    intervals_s[28] = 0.55
    assert 27 in implausible(np.cumsum(intervals_s))


def test_the_slowest_plausible_heart_has_intervals_of_2_2_s():
    assert implausible(2.2 * np.arange(30)) == []
    assert len(implausible(2.21 * np.arange(30))) == 29


def test_deep_breathing_and_sudden_slowing_are_not_flagged():
    assert implausible(np.cumsum(1 + 0.2 * np.sin(np.arange(60) * 0.9))) == []
    assert implausible(np.cumsum([0.75] * 20 + [1.05, 0.95, 0.85] + [0.75] * 20)) == []


@pytest.mark.parametrize("indices", [[], [500]])
def test_fewer_than_two_beats_have_no_interval(indices):
    assert beat_intervals(indices, 1000, np.zeros(1000)).seconds.size == 0


@pytest.mark.parametrize("find", [find_r_peaks, find_pulse_peaks])
def test_wrong_input_is_refused_with_its_cause(find):
    for rate in (0, -1, 0.001, np.nan, np.inf):
        with pytest.raises(LabappError, match="samples per second"):
            find(np.zeros(100), rate)
    with pytest.raises(LabappError, match="one channel"):
        find(np.zeros((2, 100)), 100)


@pytest.mark.parametrize("find", [find_r_peaks, find_pulse_peaks])
@given(
    damage=arrays.arrays(float, st.integers(0, 600)),
    start=st.integers(0, 2000),
    length=st.integers(0, 3000),
    rate=st.floats(100, 400),
)
def test_any_samples_give_sorted_indices_of_known_samples(find, damage, start, length, rate):
    heart = planted(beat_times_s(30), rate, NORMAL if find is find_r_peaks else PULSE, 30)
    samples = np.insert(heart[:length], min(start, length), damage)
    found = find(samples, rate)
    assert found.dtype == np.int64
    assert np.all(np.diff(found, prepend=-1) > 0)
    assert np.isfinite(samples[found]).all()


def test_errors_on_annotated_records(shared):
    def errors(records):
        return sum(record.errors(find_r_peaks) for record in records)

    data = shared / "data"
    assert errors(beat_scoring.mitdb(data, "DS1")) <= 250
    assert errors(beat_scoring.nstdb(data)) <= 1500
    assert errors(beat_scoring.mitdb(data, "paced")) <= 25
    assert errors(beat_scoring.ludb(data)) <= 35


@pytest.mark.parametrize("rate", [25, 64, 100, 1000.2])
@pytest.mark.parametrize("interval_s", [0.6, 0.85, 1.4])
def test_pulse_peaks_skip_the_dicrotic_wave_either_way_up(rate, interval_s):
    times_s = beat_times_s(interval_s=interval_s)
    pulse = planted(times_s, rate, PULSE)
    pulse += 0.3 * hum(pulse.size, rate, 0.25) + 0.01 * noise(pulse.size)
    found = find_pulse_peaks(pulse, rate)
    assert_found(found, times_s, rate, within_s=0.025)
    assert np.array_equal(found, find_pulse_peaks(-pulse, rate))


def test_one_pulse_peak_follows_each_real_heartbeat(shared):
    table = pd.read_csv(shared / "data/pulse_neurokit/bio_resting_5min_100hz.csv.gz")
    beats, pulses = find_r_peaks(table["ECG"], 100), find_pulse_peaks(table["PPG"], 100)
    pulses = pulses[pulses > beats[0]]
    assert beats.size == pulses.size == 431
    delays_s = (pulses - beats) / 100
    assert np.mean(np.abs(delays_s - np.median(delays_s)) < 0.035) > 0.97
