"""The results that AlZoubi, Fossati, D'Mello and Calvo (2013) give for their four participants."""

CITATION = (
    "AlZoubi, Fossati, D'Mello and Calvo (2013), Affect detection and classification from the "
    "non-stationary physiological data, ICMLA, doi:10.1109/ICMLA.2013.49"
)
KAPPA = {"valence": 0.89, "arousal": 0.41}
SHARE_LOST = {"valence_self": 0.15, "arousal_self": 0.34}

# Table III, in percent, for S1 to S4.
ACCURACY = {
    "valence_norm": {"D-CV": (59, 54, 50, 50), "W-PF": (74, 63, 74, 76), "W-SF": (64, 61, 61, 54)},
    "arousal_norm": {"D-CV": (52, 51, 52, 48), "W-PF": (72, 69, 75, 73), "W-SF": (56, 53, 49, 59)},
    "valence_self": {"D-CV": (52, 53, 51, 50), "W-PF": (73, 62, 79, 70), "W-SF": (68, 59, 64, 54)},
    "arousal_self": {"D-CV": (50, 49, 51, 52), "W-PF": (63, 65, 76, 69), "W-SF": (62, 48, 60, 69)},
}

# Table II: S1's best features for valence by the norms, with their chi-square, on days 1 to 5.
TOP_FEATURES = (
    {"SC-2Diff-minRatio": 43, "SC-2Diff-maxRatio": 43, "ZYG-EMG-1Diff-maxRatio": 23}
    | {"ZYG-EMG-1Diff-minRatio": 23, "RSP-Pulse-max": 23},
    {"ZYG-EMG-1Diff-minRatio": 23, "ZYG-EMG-1Diff-maxRatio": 23, "RSP-2Diff-range": 14}
    | {"RSP-2Diff-min": 13, "ZYG-EMG-2Diff-mean": 12},
    {"SC-1Diff-minRatio": 10, "RSP-Ampl-1Diff-max": 10, "SC-1Diff-maxRatio": 10}
    | {"RSP-Ampl2Diff-maxRatio": 6, "ECG-HrvDistr-mean": 5},
    {"ZYG-EMG-max": 16, "ECG-QS-min": 10, "ECG-QS-range": 9}
    | {"ECG-HrvDistr-mean": 8, "RSP-Pulse1Diff-maxRatio": 6},
    {"ZYG-EMG-2Diff-minRatio": 28, "SC-2Diff-maxRatio": 26, "SC-2Diff-minRatio": 24}
    | {"ZYG-EMG-2Diff-maxRatio": 23, "RSP-Ampl-mean": 12},
)

# W-PF's mean over the four targets, in percent.
CHANNEL_MEANS = {
    "mixed": 72.25,
    "ECG": 62.37,
    "COR-EMG": 69.87,
    "ZYG-EMG": 58.5,
    "SC": 61.62,
    "RSP": 61.62,
}
STRATEGY_MEANS = {"D-CV": 55.55, "W-PF": 65.14, "W-SF": 57.81}

# By model and effect.
EFFECTS = {
    ("strategy", "strategy"): "F(2, 285) = 57.67, p < 0.05",
    ("channel × target", "channel"): "F(5, 72) = 12.60, p < 0.05",
    ("channel × target", "target"): "F(3, 72) = 1.14, p = 0.34",
    ("channel × dimension", "dimension"): "F(1, 84) = 3.5, p = 0.065",
    ("channel × dimension", "channel × dimension"): "F(5, 84) = 2.36, p < 0.05",
}
SIMPLE_EFFECTS = {
    "mixed": "p = 0.15",
    "ECG": "p = 0.62",
    "COR-EMG": "F(1, 84) = 4, p < 0.05",
    "ZYG-EMG": "F(1, 84) = 10.44, p < 0.05",
    "SC": "F(1, 84) = 0, p = 0.99",
    "RSP": "F(1, 84) = 0.07, p = 0.79",
}
