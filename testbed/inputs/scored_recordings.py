"""Real recordings that people have scored, and how well labapp agrees with them."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

from labapp.features.pictures import picture_table
from labapp.store.signal import Signal
from labapp.study.scoring import Scoring
from testbed.inputs.physiology_truth import DATA, session_of

AUTHORS_SETTINGS = Scoring(skin_window_s=(0.5, 5), skin_threshold_us=0.2)
AUTHORS_RULE = Scoring(skin_window_s=(0.5, 5.5), skin_past_end_s=0.5, skin_threshold_us=0.2)
"""The authors' window closes half a second after the picture, which lasts 4, 4.5 or 5 s."""
MISFILED_RUNS = (("S104", "baseline"), ("S116", "baseline"), ("S112", "extinction"))
"""Runs whose published scores belong to other trials, or to none of that recording."""


def fear_trials(scorings: dict[str, Scoring], every: int = 1) -> pd.DataFrame:
    """The authors' and the peers' scores, with a column of magnitudes for each scoring."""
    folder = DATA / "fear_conditioning"
    trials = pd.read_csv(folder / "events.csv.gz").merge(pd.read_csv(folder / "peer_scores.csv.gz"))
    runs = []
    for (person, phase), own in list(trials.groupby(["participant", "phase"]))[::every]:
        skin = Signal(np.load(folder / f"{person}.npz")[f"{phase}_nS"] / 1000, 50.0, "µS")
        onsets_s, durations_s = own[["onset_s", "duration"]].to_numpy().T
        surveyed = picture_table.survey(session_of({"sc": skin}, onsets_s, durations_s))
        own = own.assign(after_shock=own["shock"].shift(fill_value=0))
        own["is_misfiled"] = (person, phase) in MISFILED_RUNS
        for name, scoring in scorings.items():
            measures = picture_table.measures(surveyed, scoring, keep_flagged=False)
            own[name] = measures.table["SC-response-magnitude"].to_numpy()
            own[f"{name} flagged"] = ~measures.quality["usable"].to_numpy()
        runs.append(own)
    return pd.concat(runs).query("shock == 0")


def agreement(trials: pd.DataFrame, column: str) -> float:
    """Correlate the square roots of a column with those of the authors' scores."""
    return np.sqrt(trials[column].clip(0)).corr(np.sqrt(trials["author_scr"]))


def conditioning_dz(trials: pd.DataFrame, column: str) -> float:
    """Return Cohen's dz of CS+ minus CS-, on square roots averaged over the three later phases."""
    trials = trials.query("after_shock == 0 and phase != 'baseline'")
    roots = np.sqrt(trials[column].clip(0))
    means = roots.groupby([trials[key] for key in ("participant", "phase", "condition")]).mean()
    differences = (means[:, :, "CS+"] - means[:, :, "CS-"]).groupby("participant").mean()
    return differences.mean() / differences.std()


def is_held_out(number: int) -> bool:
    """Records with even numbers played no part in tuning."""
    return number % 2 == 0


def artefact_rates(is_flagged: Callable[[np.ndarray], bool], held_out: bool) -> tuple[float, float]:
    """Return the share flagged of the 5 s epochs that most experts marked, and of the rest."""
    folder = DATA / "skin_artefacts"
    labels, records = pd.read_csv(folder / "labels.csv.gz"), dict(np.load(folder / "eda.npz"))
    labels = labels[is_held_out(labels["record"].str[1:].astype(int)) == held_out]
    epochs = (records[x.record][8 * x.start_s :][:40] for x in labels.itertuples())
    flagged = np.array([is_flagged(epoch) for epoch in epochs])
    is_marked = ((labels.filter(like="expert") == 2).sum(axis=1) >= 2).to_numpy()
    return flagged[is_marked].mean(), flagged[~is_marked].mean()


def ward_records(held_out: bool) -> Iterator[dict[str, np.ndarray]]:
    """BIDMC at 125 Hz: `rsp`, `pulse`, `ecg`, and two annotators' breaths in seconds."""
    for path in sorted((DATA / "breaths_bidmc").glob("b*.npz")):
        if is_held_out(int(path.stem[1:])) == held_out:
            stored = np.load(path)
            record = {x: stored[x] * stored[f"{x}_scale"] for x in ("rsp", "pulse", "ecg")}
            yield record | {x: stored[x] / 125 for x in ("breaths1", "breaths2")}


def breath_counts(found_s: np.ndarray, marked_s: np.ndarray) -> np.ndarray:
    """Count the hits, misses and false breaths within the span that was marked.

    A mark matches one breath, within 0.3 of the usual period and at most 1 s.
    """
    reach_s = min(1.0, 0.3 * np.median(np.diff(marked_s)))
    found_s = found_s[(found_s >= marked_s[0] - reach_s) & (found_s <= marked_s[-1] + reach_s)]
    distances_s = np.abs(np.subtract.outer(np.append(found_s, np.inf), marked_s))
    hits = len(set(distances_s.argmin(axis=0)[distances_s.min(axis=0) <= reach_s]))
    return np.array([hits, len(marked_s) - hits, len(found_s) - hits])


def f1(counts: np.ndarray) -> float:
    hits, missed, false = counts
    return 2 * hits / (2 * hits + missed + false)


def interval_errors_ms(pulses_s: np.ndarray, beats_s: np.ndarray) -> np.ndarray:
    """Return the pulse's error for each interval of the ECG, or infinity where it has no match.

    The pulse's delay is taken as the one at which most of its waves follow a beat.
    """
    if len(pulses_s) < 2:
        return np.full(len(beats_s) - 1, np.inf)
    turns = np.interp(pulses_s, beats_s, np.arange(len(beats_s)))
    delay_s = np.angle(np.exp(2j * np.pi * turns).sum()) / (2 * np.pi) * np.median(np.diff(beats_s))
    tries = []
    for beats_later in (-1, 0, 1):  # A monitor may delay either signal by more than a beat.
        expected_s = beats_s + delay_s + beats_later * np.median(np.diff(beats_s))
        nearest = np.abs(np.subtract.outer(pulses_s, expected_s)).argmin(axis=0)
        errors_ms = 1000 * np.abs(np.diff(pulses_s[nearest]) - np.diff(beats_s))
        tries.append(np.where(np.diff(nearest) == 1, errors_ms, np.inf))
    return min(tries, key=lambda errors_ms: errors_ms.clip(max=100).mean())
