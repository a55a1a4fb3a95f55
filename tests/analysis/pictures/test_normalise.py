import numpy as np
import pytest
from scipy import stats

from labapp.analysis.pictures.normalise import drift_shares, without_drift, z_scores


def test_z_scores_are_scipys_with_0_for_missing_values_and_constants():
    day = np.random.default_rng(0).standard_t(2, (60, 3)) * 5 + 100
    day[::4, 0] = np.nan
    expected = np.nan_to_num(stats.zscore(day, nan_policy="omit")).clip(-3, 3)
    useless = np.tile([0.1, np.nan], (60, 1))
    assert z_scores(np.hstack([day, useless])) == pytest.approx(np.pad(expected, ((0, 0), (0, 2))))


def test_a_slope_is_removed_as_drift_and_plain_noise_is_left_alone():
    noise = np.random.default_rng(0).normal(size=(40, 80, 5))
    days = noise + np.linspace(-5, 5, 80)[:, None]
    assert drift_shares(list(noise)).mean() == pytest.approx(0, abs=0.02)
    assert without_drift(days[0], drift_shares(list(days))) == pytest.approx(noise[0], abs=0.7)
