"""Predicts valence and arousal after each picture of a run."""

import math
from collections.abc import Mapping

from labapp.analysis.pictures.forward import ForwardPredictor
from labapp.features.aubt.toolbox import toolbox_features
from labapp.features.live_measures import live_measures
from labapp.features.picture_dictionary import FEATURE_ROLES
from labapp.features.session_measures import joined_table
from labapp.features.table import untransformed_measures
from labapp.link.briefing import Briefing
from labapp.link.recent_signals import RecentTrace
from labapp.progress import Progress, silent
from labapp.store.listing import list_sessions
from labapp.workflows.live_estimate import Estimate


class LivePrediction:
    """A predictor for one run, trained on the participant's earlier sessions if there are any."""

    def __init__(self, briefing: Briefing, progress: Progress = silent) -> None:
        self._record = record = briefing.record
        earlier = [
            entry.folder
            for entry in list_sessions(briefing.study, record.participant, record.protocol_name)
            if entry.session < record.session and entry.trials_done and not entry.problem
        ]
        tables = []
        for done, folder in enumerate(earlier):
            progress("Learning from the earlier sessions", done / len(earlier))
            tables.append(untransformed_measures(folder, record.protocol.scoring).table)
        self._predictor = ForwardPredictor(joined_table(tables) if tables else None)
        self._is_trained = bool(tables)

    def after_trial(self, traces: Mapping[str, RecentTrace], trial: Mapping) -> list[Estimate]:
        """Predict a trial that has just ended, and then learn from its labels.

        `trial` has `onset_s` and `offset_s` on the run's clock, and any ratings. The ratings change
        only Winnow's weights, and only after it has voted.
        """
        planned = next(entry for entry in self._record.plan.trials if entry.trial == trial["trial"])
        labels = planned.model_dump() | dict(trial)
        predictions = self._predictor.predict(self._features(traces, trial))
        self._predictor.learn(labels)
        weights = self._predictor.winnow_weights
        estimates = []
        for dimension in ("valence", "arousal"):
            targets = (f"{dimension}_self", f"{dimension}_norm")
            if target := next((name for name in targets if name in predictions), None):
                prediction = predictions[target]
                estimate = Estimate(
                    target=target,
                    label=prediction.label,
                    probability=max(prediction.probability, 1 - prediction.probability),
                    winnow_label=prediction.winnow_label,
                    weights=weights.get(target, {}),
                    is_trained=self._is_trained,
                )
                estimates.append(estimate)
        return estimates

    def _features(self, traces: Mapping[str, RecentTrace], trial: Mapping) -> dict[str, float]:
        duration_s = trial["offset_s"] - trial["onset_s"]
        scoring, mains_hz = self._record.protocol.scoring, self._record.mains_hz
        features: dict[str, float] = {}
        for role in traces.keys() & FEATURE_ROLES:
            trace = traces[role]
            onset_s = trial["onset_s"] - trace.start_s
            measures = live_measures({role: trace}, onset_s, duration_s, scoring, mains_hz)
            # A flagged channel has no measures, and is left out as it is in the analysis.
            if not all(map(math.isnan, measures.values())):
                window = trace.window(onset_s, round(duration_s, 1))
                features |= measures | toolbox_features(role, window, trace.rate)
        return features
