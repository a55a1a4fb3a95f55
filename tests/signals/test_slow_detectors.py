import numpy as np
import pandas as pd
import pytest

from labapp.signals.beats import Intervals, beat_intervals
from labapp.signals.blinks import TIMES_MS, score_blinks
from labapp.signals.breathing import detect_breaths
from labapp.signals.emg import emg_envelope, is_envelope
from labapp.signals.jumps import jump_sizes
from labapp.signals.pulse import find_pulse_peaks
from labapp.signals.skin import detect_skin_responses
from labapp.signals.traces import Trace
from labapp.signals.variability import band_power
from testbed.inputs import scored_recordings as scored
from testbed.inputs.physiology_truth import (
    missed_plus_false,
    planted_breathing,
    planted_skin,
)


@pytest.mark.parametrize("rate", [25, 100, 2000])
@pytest.mark.parametrize(("unit", "gain"), [("µS", 1), ("a.u.", 1e-4)])
def test_skin_responses_have_their_planted_onset_amplitude_and_rise(rate, unit, gain):
    onsets_s, amplitudes = [10, 45, 80], [0.05, 1.0, 0.3]
    skin = gain * planted_skin(onsets_s, amplitudes, 120, rate, noise=0.001)
    found = detect_skin_responses(skin, rate, unit).responses(0.02)
    assert found.onsets_s == pytest.approx(onsets_s, abs=0.1)
    assert found.amplitudes / gain == pytest.approx(amplitudes, rel=0.03, abs=0.005)
    assert found.rise_times_s == pytest.approx([1.6] * 3, abs=0.3)


def test_a_response_on_the_rise_of_another_is_its_own():
    found = detect_skin_responses(planted_skin([10, 11.5], [0.4, 0.4], 40, 100), 100, "µS")
    assert found.responses(0.01).onsets_s == pytest.approx([10, 11.5], abs=0.15)


def test_a_response_that_runs_into_the_next_is_measured_to_their_common_peak():
    skin = planted_skin([10, 11.2], [0.4, 0.4], 40, 100, noise=0)
    found = detect_skin_responses(skin, 100, "µS").responses(0.01)
    assert found.peaks_s == pytest.approx([skin.argmax() / 100] * 2, abs=0.1)
    assert found.amplitudes[0] == pytest.approx(skin.max() - skin[1000], rel=0.03)


def test_a_change_of_contact_that_takes_a_quarter_second_has_its_full_size():
    skin = np.interp(np.arange(200) / 20, (5, 5.25), (5, 5.5))
    assert jump_sizes(skin, 20).max() == pytest.approx(0.5)


def test_a_trace_does_not_cover_a_span_whose_start_is_unknown():
    covers = Trace(np.ones(100), 10).covers(np.array([np.nan, 1]), np.array([5, 5]))
    assert covers.tolist() == [False, True]


@pytest.mark.parametrize("noise", [0, 0.002, 0.05])
def test_drift_and_noise_are_no_response(noise):
    skin = planted_skin([], [], 600, 100, noise) + np.linspace(0, 6, 60_000)
    assert not len(detect_skin_responses(skin, 100, "µS").responses(0.01).onsets_s)


def test_a_step_across_a_gap_is_no_response():
    skin = planted_skin([], [], 60, 100)
    skin[3000:] += 1
    skin[2950:3000] = np.nan
    assert not len(detect_skin_responses(skin, 100, "µS").responses(0.01).onsets_s)


@pytest.mark.parametrize("rate", [3.90625, 100])
@pytest.mark.parametrize("per_minute", [3, 6, 15, 30, 37, 45, 60])
def test_breaths_at_any_human_pace(per_minute, rate):
    belt, peaks_s, depths = planted_breathing(per_minute, 400, rate)
    found = detect_breaths(belt, rate)
    assert (
        missed_plus_false(np.union1d(found.starts_s, found.ends_s), peaks_s, 15 / per_minute) <= 2
    )
    assert found.periods_s.mean() == pytest.approx(np.diff(peaks_s).mean(), rel=0.01)
    assert found.depths.mean() == pytest.approx(depths.mean(), rel=0.05 if rate > 4 else 0.12)


def test_no_breath_spans_a_gap_or_is_found_while_it_is_held():
    belt = planted_breathing(15, 300, 100)[0]
    belt[5000:5200] = np.nan
    belt[20_000:24_500] = belt[20_000] + 0.02 * np.sin(np.arange(4500) * 0.075)
    found = detect_breaths(belt, 100)
    assert not ((found.starts_s < 52) & (found.ends_s > 50)).any()
    assert not ((found.starts_s > 203) & (found.starts_s < 243)).any()
    assert len(found.depths) > 55


@pytest.mark.parametrize(("hum_hz", "mains_hz"), [(50, 50), (60.05, 60), (49.95, None), (60, None)])
def test_the_envelope_follows_a_burst_through_hum_and_drift(hum_hz, mains_hz):
    time_s = np.arange(20_000) / 1000
    emg = np.random.default_rng(0).normal(0, 0.005, 20_000) * np.where(time_s > 10, 3, 1)
    clean = emg_envelope(emg, 1000, mains_hz)
    hum = 0.03 * np.sin(2 * np.pi * hum_hz * time_s) + 0.01 * np.sin(6 * np.pi * hum_hz * time_s)
    found = emg_envelope(emg + hum + 2 + 0.3 * np.sin(time_s), 1000, mains_hz)
    edges_s = np.array([0, 1, 10, 20])
    assert found.means(edges_s) == pytest.approx(clean.means(edges_s), rel=0.1)
    assert found.means(edges_s)[1:] == pytest.approx(np.array([0.005, 0.015]) * 0.8, rel=0.15)


def test_slowly_sampled_emg_is_notched_only_at_the_harmonics_that_it_can_hold():
    wave = np.sin(2 * np.pi * 80 * np.arange(2500) / 250)
    assert emg_envelope(wave, 250, 50).values.mean() == pytest.approx(2 / np.pi, rel=0.02)


def test_the_envelope_shows_a_real_burst(shared):
    emg = pd.read_csv(shared / "data/facial_emg_raw/sample_03.csv.gz")["EMG_cor"].to_numpy()
    quiet, _, burst = emg_envelope(emg, 2000).means(np.array([2, 4, 5.6, 6.6]))
    assert burst > 3 * quiet


def test_rectified_emg_is_told_from_raw_emg_on_an_offset(shared):
    raw = np.random.default_rng(0).normal(size=10_000)
    real = np.load(shared / "data/facial_emg_mimicry/s10.npz")
    assert is_envelope(np.abs(raw), 1000) and is_envelope(real["cor_env"], 100)
    assert not is_envelope(raw + 512, 1000) and not is_envelope(real["cor_raw"], 100)


def test_a_blinks_amplitude_is_its_peak_above_the_baseline():
    envelope = 10 + 0.01 * np.sin(TIMES_MS) + np.interp(TIMES_MS, (40, 70, 120), (0, 30, 0))
    blinks = score_blinks(envelope[None], (21, 120), 150, 5)
    assert blinks.amplitudes == pytest.approx([30], abs=0.02)
    assert (blinks.reasons[0], blinks.peaks_ms[0]) == ("", 70)
    assert blinks.onsets_ms == pytest.approx([43], abs=1)


def rest(duration_s, gap_s=(0, 0)):
    """Intervals of 1 s that swing by 40 ms at 0.1 Hz and by 20 ms at 0.2 Hz."""
    turns = 2 * np.pi * np.arange(duration_s - 1)
    beats = (
        np.cumsum(1000 + 40 * np.sin(0.1 * turns) + 20 * np.sin(0.2 * turns)).round().astype(int)
    )
    samples = np.zeros(duration_s * 1000)
    samples[gap_s[0] * 1000 : gap_s[1] * 1000] = np.nan
    intervals = beat_intervals(beats[np.isfinite(samples[beats])], 1000, samples)
    return [band_power(intervals, 0, duration_s, hz) for hz in ((0.04, 0.15), (0.15, 0.4))]


def test_resting_spectrum_has_the_planted_powers():
    assert [power.ms2 for power in rest(300)] == pytest.approx([40**2 / 2, 20**2 / 2], rel=0.08)


def test_an_evenly_sampled_swing_has_exactly_its_variance_as_its_power():
    ends_s = np.arange(1, 1200) / 4
    seconds = 1 + 0.02 * np.cos(2 * np.pi * 0.25 * ends_s)
    intervals = Intervals(ends_s - 0.25, ends_s, seconds, np.ones(len(ends_s), bool))
    assert band_power(intervals, 0, 300, (0.15, 0.4)).ms2 == pytest.approx(20**2 / 2, rel=1e-4)


@pytest.mark.parametrize("found", [lambda: rest(120), lambda: rest(300, gap_s=(150, 152))])
def test_a_band_needs_ten_cycles_without_a_gap(found):
    slow, fast = found()
    assert np.isnan(slow.ms2) and slow.why_missing == "needs 250 s of unbroken beats"
    assert fast == (pytest.approx(200, rel=0.2), "")


def test_the_heartbeat_in_shallow_breathing_is_no_breath_but_panting_is():
    times_s = np.arange(0, 240, 0.01)
    is_panting = abs(times_s - 120) < 20
    cycles = np.cumsum(np.where(is_panting, 0.9, 0.25)) / 100
    belt = np.cos(2 * np.pi * cycles) + np.where(is_panting, 0, 0.5) * np.sin(7.5 * times_s)
    found = detect_breaths(belt, 100)
    peaks_s = np.interp(np.arange(1, cycles[-1] - 0.3), cycles, times_s)
    assert missed_plus_false(np.union1d(found.starts_s, found.ends_s), peaks_s, 0.5) <= 8


def test_breaths_agree_with_an_annotator_on_the_records_that_were_tuned_to(shared):
    counts = 0
    for record in scored.ward_records(held_out=False):
        found = detect_breaths(record["rsp"], 125)
        counts += scored.breath_counts(np.union1d(found.starts_s, found.ends_s), record["breaths1"])
    assert scored.f1(counts) > 0.985


@pytest.mark.parametrize("sign", [1, -1])
def test_a_pulse_that_falls_faster_than_it_rises_is_marked_at_its_peaks(sign):
    since_s = np.arange(6000) / 100 % 0.9
    waves = ((0.3, 0.055, 1), (0.43, 0.05, -0.5), (0.58, 0.05, 0.15))  # as a high-pass leaves it
    pulse = sum(size * np.exp(-0.5 * ((since_s - at) / width) ** 2) for at, width, size in waves)
    pulse += np.random.default_rng(0).normal(0, 0.005, len(pulse))
    peaks = find_pulse_peaks(500 + sign * pulse, 100)
    assert len(peaks) >= 65 and since_s[peaks] == pytest.approx(0.3, abs=0.03)


def test_a_real_upright_pulse_is_marked_at_its_peaks(shared):
    pulse = np.loadtxt(shared / "cases/pulse-troughs/ppg.txt")
    assert np.percentile(pulse[find_pulse_peaks(pulse, 117)], 10) > 590
