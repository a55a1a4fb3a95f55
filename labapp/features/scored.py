"""From a survey and a scoring to a session's measures. Quick: no raw signal is read."""

from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

from labapp.features.channel_flags import judge_trials, why_left_out
from labapp.features.measured_columns import Columns
from labapp.features.periods import flagged_spans_s, measure_periods
from labapp.features.probes import ROLE, in_trials, probe_columns, probe_notes, score_probes
from labapp.features.registry import Feature, Measure, Values, measures_of
from labapp.features.registry.skin_measures import TOO_NOISY
from labapp.features.session_measures import Measures, Sheet
from labapp.features.survey import Survey
from labapp.features.trial_courses import course_units, time_courses
from labapp.features.trial_windows import analysed_trials, has_neutral_baselines, trial_windows
from labapp.study.scoring import Scoring
from labapp.wording import counted


class ScoredTrials:
    """A session's trials under one scoring, from which each kind of study lays out its table."""

    def __init__(self, survey: Survey, scoring: Scoring, keep_flagged: bool, stimulus: str) -> None:
        """`stimulus` is the word for it in definitions, such as "picture"."""
        self.survey, self.scoring, self._stimulus = survey, scoring, stimulus
        self.trials = analysed_trials(survey.session)
        self.windows = trial_windows(survey.session, scoring)
        self.quality = judge_trials(survey, scoring)
        none = np.empty(0, object)
        self.left_out = dict.fromkeys(survey.faults, none) | why_left_out(
            self.quality, keep_flagged
        )
        roles = survey.detections.by_role
        self.standard = self.columns(
            (x, each) for x in roles for each in measures_of(x, "standard")
        )
        self._flagged_s = flagged_spans_s(survey, self.left_out, keep_flagged)
        self._probes = score_probes(survey.sounds, scoring, self.left_out)
        self._of_probes = probe_columns(self._probes, scoring, survey.units.get(ROLE, ""))
        for name in survey.sounds.probe_names(scoring):
            if name in survey.sounds.in_trials:
                own = in_trials(self._of_probes, self._probes, name, len(self.trials))
                self.standard += Columns.of(own, len(self.trials))

    def columns(self, measures: Iterable[tuple[str, Measure]]) -> Columns:
        """Of each role and measure, where the role was recorded."""
        return Columns.of(self._measured(measures), len(self.trials))

    def _measured(
        self, measures: Iterable[tuple[str, Measure]]
    ) -> Iterator[tuple[Feature, Values]]:
        found, units = self.survey.detections.by_role, self.survey.units
        for role, measure in measures:
            if role in found:
                feature = measure.feature(role, self.scoring, self._stimulus, units[role])
                yield feature, measure.compute(found[role], self.windows, self.scoring)

    def given(self, labels: Iterable[str]) -> list[str]:
        """Those columns of the trials that have a value."""
        return [x for x in labels if x in self.trials and self.trials[x].notna().any()]

    def sheet(self, columns: Columns, labels: Iterable[str]) -> Sheet:
        own = self.survey.keyed(self.trials[["trial", "block", *labels]])
        return columns.sheet(own, "trial", self.left_out)

    def _probe_sheet(self) -> Sheet:
        table = self._probes.table
        own = self.trials[["trial", "condition"]].astype({"trial": "Int64"}).reindex(table["row"])
        labels = table[["sound", "time_s"]].join(own.reset_index(drop=True))
        labels.insert(0, "probe", range(1, len(table) + 1))
        columns = Columns.of(self._of_probes if len(table) else (), len(table))
        return columns.sheet(self.survey.keyed(labels), "probe", {})

    def measures(self, table: Sheet, notes: Iterable[str]) -> Measures:
        """With this feature table, and these notes after those of every study."""
        survey = self.survey
        courses = time_courses(survey, self.windows, self.left_out, self._flagged_s, self.scoring)
        courses.insert(0, "trial", self.trials["trial"].to_numpy()[courses.pop("row")])
        standard, probes = self.sheet(self.standard, ("stimulus", "condition")), self._probe_sheet()
        sizes = {
            "sc": standard.table.get("SC-response-magnitude"),
            ROLE: probes.table.get("ORB-EMG-blink-magnitude"),
        }
        return Measures(
            **vars(table),
            standard=standard,
            trials=survey.session.trials,
            quality=self.quality,
            courses=courses,
            course_units=course_units(survey),
            periods=measure_periods(survey, self._flagged_s, self.scoring),
            probes=probes,
            responses={
                x: ((own > 0).sum(), own.count()) for x, own in sizes.items() if own is not None
            },
            beats=_beats(survey),
            units=survey.units,
            rectified=survey.rectified,
            has_neutral_baselines=has_neutral_baselines(survey.session),
            corrections=Counter(each.action for each in survey.corrections),
            scoring=self.scoring,
            stored_scoring=survey.session.record.protocol.scoring,
            notes=[*survey.notes, *self._scoring_notes(), *notes],
        )

    def _scoring_notes(self) -> Iterator[str]:
        yield from probe_notes(self.survey.sounds, self.scoring, "audio" in self.survey.units)
        yield from self._noise_notes()
        order = self.windows.start_s.argsort()
        starts_s, ends_s = self.windows.baseline_start_s[order], self.windows.end_s[order]
        if count := np.count_nonzero(starts_s[1:] < ends_s[:-1] - 0.1):
            yield (
                f"In {count} trials the {self.scoring.baseline_s:g} s baseline overlaps the trial "
                "before, so their changes from baseline carry some of its response."
            )

    def _noise_notes(self) -> Iterator[str]:
        rows = {row for row, role, _, why in self.standard.missing if why == TOO_NOISY}
        if used := [row for row in rows if not self.left_out["sc"][row]]:
            highest = self.standard.only(["SC-response-threshold"]).numbers[used].max()
            yield (
                f"In {counted(len(used), 'trial')}, noise could hide a skin response of up to "
                f"{highest:.2g} {self.survey.units['sc']}. They are missing, not 0, which raises "
                "the mean magnitude. A skin_threshold_us above the noise would score them."
            )


def _beats(survey: Survey) -> pd.DataFrame:
    tables = [pd.DataFrame({"role": [], "start_s": [], "end_s": []})]
    for role, heart in survey.detections.hearts.items():
        each = heart.intervals
        table = pd.DataFrame({"role": role, "start_s": each.start_s, "end_s": each.end_s})
        tables.append(table[np.isfinite(each.seconds)])
    return pd.concat(tables[1:] or tables, ignore_index=True)
