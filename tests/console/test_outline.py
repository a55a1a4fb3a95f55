import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from labapp.console.plots.decimation import Zoomable

RATE_HZ, LENGTH = 1000.013, 900_000


@given(st.integers(0, LENGTH - 1), st.floats(0.5, 900), st.floats(0.01, 0.99), st.integers(-99, 99))
def test_a_spike_of_one_sample_shows_in_its_place_at_any_zoom(at, width_s, share, first):
    samples = np.zeros((1, LENGTH), np.float32)
    samples[0, at] = 7
    signal = Zoomable(samples, RATE_HZ, 4096 * first).with_levels()
    spike_s = (at + 4096 * first) / RATE_HZ
    outline = signal.outline(spike_s - share * width_s, spike_s + (1 - share) * width_s, 1000)
    assert outline.rows.size < 6100
    if at > width_s:  # The first column is left out while it is incomplete.
        assert outline.rows.max() == 7
        assert abs(outline.times_s[outline.rows.argmax()] - spike_s) <= width_s / 1000


def test_a_gap_stays_a_gap_and_a_view_outside_the_signal_is_empty():
    samples = np.ones((2, 100_000))
    samples[:, 40_000:60_000] = np.nan
    signal = Zoomable(samples, 1000).with_levels()
    outline = signal.outline(0, 100, 500)
    missing_s = outline.times_s[np.isnan(outline.rows[0])]
    assert 40 <= missing_s.min() < 40.5 and 59.5 < missing_s.max() <= 60
    assert signal.outline(200, 300, 500).rows.size == 0
