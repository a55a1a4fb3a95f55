"""The clock fit invents no rate and no gap, however the samples are delivered."""

import numpy as np
import pytest

from labapp.formats.clock.fit import fit_stretches
from labapp.formats.clock.rates import other_rates, usual_rate_hz
from labapp.formats.read_recording import read_recording
from testbed.standins.arrivals import LEAST_DELAY_S, arrivals
from testbed.standins.deliveries import LINKS, MISHAPS, delivery, fault_of
from tests.formats.test_clock import fit_every, times_of


def fit(truth, nominal_rate_hz=1000):
    return fit_stretches(truth.last, truth.arrived_s, len(truth.taken_s), nominal_rate_hz)


@pytest.mark.parametrize("link", LINKS)
def test_every_link_with_every_mishap(link):
    """Under two minutes of a slow sawtooth can be ambiguous. `bench sync` counts those too."""
    made = (delivery(seed, link, mishap, (150, 300)) for seed in range(8) for mishap in MISHAPS)
    assert {each.name: fault for each in made if (fault := fault_of(each, each.fit()))} == {}


@pytest.mark.parametrize("stamping", ["each packet", "dated back"])
@pytest.mark.parametrize("stall", [(7.5, 20), (7.5, 35), (0, 40), (1, 44), (20, 26)])
def test_a_backlog_that_holds_most_samples_is_no_rate(stall, stamping):
    truth = arrivals(47, stalls=(stall,))
    (stretch,) = fit(truth) if stamping == "each packet" else fit_every(truth.dated_back_s())
    assert stretch.rate_hz == pytest.approx(1000.1, abs=0.11)
    np.testing.assert_allclose(times_of([stretch]), truth.taken_s + LEAST_DELAY_S, 0, 0.005)


def test_a_backlog_that_is_cut_short_is_no_gap():
    truth = arrivals(60, stalls=((30, 40),))
    assert len(fit(truth)) == 1


def test_a_suspension_that_loses_its_samples_is_one_gap():
    truth = arrivals(27, gaps=((7.5, 20),))
    assert [each.first_index for each in fit(truth)] == [0, *truth.after_gaps]


@pytest.mark.parametrize(("rate_hz", "size"), [(130, 73), (52, 36), (200, 16), (1000, 400)])
@pytest.mark.parametrize("creep", [0.01, 0.04, 0.1])
@pytest.mark.parametrize("lost_count", [0, 2])
def test_stamps_that_creep_early_and_step_back(rate_hz, size, creep, lost_count):
    random, early_s = np.random.default_rng(size), [0.0]
    for _ in range(120 * rate_hz // size):
        step_s = creep * size / rate_hz * random.uniform(0.9, 1.1)
        early_s.append(early_s[-1] + step_s if early_s[-1] < 0.15 else random.uniform(0, 0.02))
    taken_s = 900 + np.arange(len(early_s) * size) / rate_hz
    after_gap = len(early_s) // 3 * size
    taken_s[after_gap:] += lost_count * max(size / rate_hz, 0.3)
    stretches = fit_every(taken_s - np.repeat(early_s, size), rate_hz)
    assert [each.first_index for each in stretches] == [0, after_gap][: 1 + bool(lost_count)]
    assert stretches[0].rate_hz == pytest.approx(rate_hz, rel=5e-4)


@pytest.mark.parametrize("nominal_rate_hz", [1000, 0])
@pytest.mark.parametrize("spacing", ["regular", "random"])
def test_frequent_losses_are_gaps_and_not_a_slower_rate(spacing, nominal_rate_hz):
    at_random_s = np.random.default_rng(4).uniform(2, 298, 40)
    places_s = range(10, 295, 10) if spacing == "regular" else at_random_s
    truth = arrivals(300, gaps=tuple((at_s, 0.1) for at_s in places_s))
    stretches = fit(truth, nominal_rate_hz)
    assert [each.first_index for each in stretches] == [0, *sorted(truth.after_gaps)]
    assert stretches[0].rate_hz == pytest.approx(1000.1, abs=0.01)


@pytest.mark.parametrize(("other_hz", "length_s"), [(250, 2.5), (1000, 1.5), (575, 5), (512, 150)])
def test_a_brief_or_a_slight_change_of_rate_moves_no_other_sample(other_hz, length_s):
    steps_s = np.full(200_000, 1 / 500)
    steps_s[30_000 : 30_000 + round(other_hz * length_s)] = 1 / other_hz
    taken_s, last = 100 + np.cumsum(steps_s), np.arange(9, 200_000, 10)
    arrived_s = taken_s[last] + np.random.default_rng(0).exponential(0.003, len(last))
    stretches = fit_stretches(last, arrived_s, 200_000, 500)
    (change,) = other_rates("", stretches, usual_rate_hz(stretches, 500))
    assert (change.start_s, change.end_s) == pytest.approx((160, 160 + length_s), abs=1)
    outside = (taken_s < change.start_s) | (taken_s > change.end_s)
    np.testing.assert_allclose(times_of(stretches)[outside], taken_s[outside], 0, 0.01)


def test_a_bluetooth_ecg_is_whole_and_at_its_rate(shared):
    recording = read_recording(shared / "cases/xdf-bluetooth-jitter/ecg.xdf")
    assert [each.rate_hz for each in recording.channels[0].stretches] == [130]
    assert not recording.warnings


def test_any_run_of_rates_jumps_and_noise_gives_stretches_that_cover_every_sample():
    for random in map(np.random.default_rng, range(150)):
        steps_s = []
        for count in random.choice([1, 3, 20, 600], 6):
            period_s = random.choice([0.01, 0.01, 0.005, 0.02, 0, 1, -0.01])
            steps_s += [random.choice([0, 30, -30, 1e6])]
            steps_s += list(random.normal(period_s, random.choice([0, 0.001, 2]), count))
        stretches = fit_every(np.cumsum(steps_s), 100, random.integers(0, len(steps_s), 2))
        ends = np.cumsum([each.sample_count for each in stretches]).tolist()
        assert [each.first_index for each in stretches] + [len(steps_s)] == [0, *ends]
        assert all(s.sample_count > 0 and s.rate_hz > 0 and np.isfinite(s.end_s) for s in stretches)
