"""What the imported trials of the scene and recall studies need beyond those of any other."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd

from labapp.controls import option
from labapp.errors import LabappError
from labapp.exchange import trial_spans
from labapp.exchange.labels import with_ratings, without_affect
from labapp.exchange.marks import listed_labels, words
from labapp.exchange.options import ImportOptions
from labapp.formats.import_warnings import warn
from labapp.formats.recording import Recording
from labapp.store.record import SessionRecord
from labapp.study.protocol import SceneProtocol
from labapp.study.stimuli.manifest import NEUTRAL, Stimulus

_RECALL_CONDITION = re.compile(r"(positive|negative)(?: excited)?|calm")


def recall_trials(rows: pd.DataFrame) -> pd.DataFrame:
    """Name each trial as one of the recall study's three conditions."""
    names = rows["condition"].fillna(rows["stimulus"]).fillna("")
    matches = names.map(lambda name: _RECALL_CONDITION.fullmatch(words(name)))
    if matches.isna().any():
        raise LabappError(
            "A recall trial is negative-excited, positive-excited or calm, and these are none of "
            f"them: {listed_labels(names[matches.isna()])}. Say what they stand for with "
            f"{option('--condition', '1=calm')}, or name the labels of the trials with "
            f"{option('--only')}."
        )
    names = matches.map(lambda match: f"{match[1]}-excited" if match[1] else "calm").astype("str")
    return without_affect(rows).assign(stimulus=names, condition=names)


def scene_trials(
    rows: pd.DataFrame,
    marks: pd.DataFrame,
    recording: Recording,
    record: SessionRecord,
    manifest: Mapping[str, Stimulus],
    options: ImportOptions,
) -> pd.DataFrame:
    """Give each scene its ratings, its length, and the neutral clip before it as its baseline."""
    assert isinstance(record.protocol, SceneProtocol)
    # Films have no norms, so a bare valence or arousal is a rating.
    rated = {axis: f"{axis}_rating" for axis in ("valence", "arousal")}
    rows = rows.rename(columns={axis: name for axis, name in rated.items() if name not in rows})
    stimulus, condition = rows["stimulus"], rows["condition"]
    trials = with_ratings(rows, options).assign(
        stimulus=stimulus.fillna(condition), condition=condition.where(stimulus.notna())
    )
    neutral = trials["label"].map(_is_baseline) | trials["stimulus"].map(
        lambda name: _is_baseline(name) or (name in manifest and manifest[name].set == NEUTRAL),
        na_action="ignore",
    ).eq(True)
    marked = [marks["onset_s"][marks["label"].map(_is_baseline)], trials["onset_s"][neutral]]
    baselines_s = np.append(-np.inf, np.unique(np.concatenate(marked)))
    trials = trials[~neutral].reset_index(drop=True)
    trials = trial_spans.with_wanted_lengths(trials, record, manifest, options)
    onsets_s, wanted_s = trials["onset_s"], trials["wanted_s"]
    last_marked_s = pd.Series(baselines_s[np.searchsorted(baselines_s, onsets_s) - 1])
    starts_s = trials.get("baseline_onset_s", last_marked_s)
    previous_s = onsets_s.shift(fill_value=-np.inf)
    starts_s = starts_s.where(starts_s.between(previous_s, onsets_s, inclusive="neither"))
    next_s = starts_s.fillna(onsets_s).shift(-1)
    durations_s = trial_spans.without_overlap(onsets_s, wanted_s, next_s, recording)
    length_s = record.protocol.timing.baseline_s
    if starts_s.isna().any():
        warn(
            f"{starts_s.isna().sum()} scenes have no mark for their neutral clip. Each one's "
            f"baseline is the {length_s:g} s before it, as far as no other scene played in them."
        )
        free_s = np.maximum(onsets_s - length_s, (onsets_s + durations_s).shift(fill_value=0.0))
        starts_s = starts_s.fillna(free_s.where(free_s <= onsets_s - 1))
    return trials.assign(
        duration_s=durations_s,
        baseline_onset_s=starts_s,
        baseline_offset_s=np.minimum(starts_s + length_s, onsets_s),
    )


def _is_baseline(label: str) -> bool:
    return re.match(r"(baseline|neutral)\d*\b(?!.*\b(end|offset|stop))", words(label)) is not None
