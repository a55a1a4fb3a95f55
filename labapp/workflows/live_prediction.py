"""Valence and arousal after each picture, from the known directions and earlier sessions."""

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
        """`trial` has `onset_s` and `offset_s` on the run clock, and any ratings.

        The ratings move Winnow's weights only, and only after it has voted.
        """
        planned = next(each for each in self._record.plan.trials if each.trial == trial["trial"])
        labels = planned.model_dump() | dict(trial)
        predictions = self._predictor.predict(self._features(traces, trial))
        self._predictor.learn(labels)
        weights = self._predictor.winnow_weights
        estimates = []
        for dimension in ("valence", "arousal"):
            targets = (f"{dimension}_self", f"{dimension}_norm")
            if target := next((each for each in targets if each in predictions), None):
                found = predictions[target]
                probability = max(found.probability, 1 - found.probability)
                winnow = found.winnow_label, weights.get(target, {})
                estimates.append(
                    Estimate(target, found.label, probability, *winnow, self._is_trained)
                )
        return estimates

    def _features(self, traces: Mapping[str, RecentTrace], trial: Mapping) -> dict[str, float]:
        duration_s = trial["offset_s"] - trial["onset_s"]
        features: dict[str, float] = {}
        for role in traces.keys() & FEATURE_ROLES:
            trace = traces[role]
            onset_s = trial["onset_s"] - trace.start_s
            measures = live_measures(
                {role: trace},
                onset_s,
                duration_s,
                self._record.protocol.scoring,
                self._record.mains_hz,
            )
            # A flagged channel has no measures, and is left out as it is in the analysis.
            if not all(map(math.isnan, measures.values())):
                window = trace.window(onset_s, round(duration_s, 1))
                features |= measures | toolbox_features(role, window, trace.rate)
        return features
