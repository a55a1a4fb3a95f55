"""Scores a survey to get a session's measures. This is quick, because it reads no raw signal."""

from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

from labapp.features.channel_flags import judge_trials, why_left_out
from labapp.features.measured_columns import Columns
from labapp.features.periods import flagged_spans_s, measure_periods
from labapp.features.probes import ROLE, in_trials, probe_columns, probe_notes, score_probes
from labapp.features.registry import Measure, measures_of
from labapp.features.registry.measure_inputs import ROUNDING_S
from labapp.features.registry.skin_measures import TOO_NOISY
from labapp.features.session_measures import Measures, ResponseCount, Sheet
from labapp.features.survey import Survey
from labapp.features.trial_courses import course_units, time_courses
from labapp.features.trial_windows import analysed_trials, has_neutral_baselines, trial_windows
from labapp.study.scoring import Scoring
from labapp.wording import counted


class ScoredTrials:
    """A session's trials under one scoring, from which each kind of study lays out its table."""

    def __init__(self, survey: Survey, scoring: Scoring, keep_flagged: bool, stimulus: str) -> None:
        """`stimulus` is the word that definitions use for what was shown, such as "picture"."""
        self.survey, self.scoring, self._stimulus = survey, scoring, stimulus
        self.trials = analysed_trials(survey.session)
        self.windows = trial_windows(survey.session, scoring)
        self.quality = judge_trials(survey, scoring)
        self.left_out = dict.fromkeys(survey.faults, np.empty(0, object))  # if there is no trial
        self.left_out |= why_left_out(self.quality, keep_flagged)
        self.standard = self.columns(
            (role, measure)
            for role in survey.detections.by_role
            for measure in measures_of(role, "standard")
        )
        self._flagged_s = flagged_spans_s(survey, self.left_out, keep_flagged)
        self._probes = score_probes(survey.sounds, scoring, self.left_out)
        self._of_probes = probe_columns(self._probes, scoring, survey.units.get(ROLE, ""))
        for name in survey.sounds.probe_names(scoring):
            if name in survey.sounds.in_trials:
                of_trials = in_trials(self._of_probes, self._probes, name, len(self.trials))
                self.standard += Columns.of(of_trials, len(self.trials))

    def columns(self, measures: Iterable[tuple[str, Measure]]) -> Columns:
        """Take each pair of role and measure over the trials. Roles not recorded are skipped."""
        found, units, columns = self.survey.detections.by_role, self.survey.units, []
        for role, measure in measures:
            if role in found:
                feature = measure.feature(role, self.scoring, self._stimulus, units[role])
                columns.append((feature, measure.compute(found[role], self.windows, self.scoring)))
        return Columns.of(columns, len(self.trials))

    def given(self, labels: Iterable[str]) -> list[str]:
        """Return those of `labels` that have a value in any trial."""
        return [name for name in labels if name in self.trials and self.trials[name].notna().any()]

    def sheet(self, columns: Columns, labels: Iterable[str]) -> Sheet:
        """Make a sheet of the trials' keys, these `labels` and the usable values of `columns`."""
        keys = self.survey.keyed(self.trials[["trial", "block", *labels]])
        return columns.sheet(keys, "trial", self.left_out)

    def _probe_sheet(self) -> Sheet:
        table = self._probes.table
        trials = self.trials[["trial", "condition"]].astype({"trial": "Int64"})
        labels = table[["sound", "time_s"]].join(trials.reindex(table["row"]).set_axis(table.index))
        labels.insert(0, "probe", range(1, len(table) + 1))
        columns = Columns.of(self._of_probes if len(table) else (), len(table))
        return columns.sheet(self.survey.keyed(labels), "probe", {})

    def measures(self, table: Sheet, notes: Iterable[str]) -> Measures:
        """Gather all the measures around a study's feature `table`. Its `notes` come last."""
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
                role: ResponseCount((column > 0).sum(), column.count())
                for role, column in sizes.items()
                if column is not None
            },
            beats=_beats(survey),
            units=survey.units,
            rectified=survey.rectified,
            has_neutral_baselines=has_neutral_baselines(survey.session),
            corrections=Counter(edit.action for edit in survey.corrections),
            scoring=self.scoring,
            stored_scoring=survey.session.record.protocol.scoring,
            notes=[*survey.notes, *self._scoring_notes(), *notes],
        )

    def _scoring_notes(self) -> Iterator[str]:
        yield from probe_notes(self.survey.sounds, self.scoring, "audio" in self.survey.units)
        yield from self._noise_notes()
        order = self.windows.start_s.argsort()
        starts_s, ends_s = self.windows.baseline_start_s[order], self.windows.end_s[order]
        if count := np.count_nonzero(starts_s[1:] < ends_s[:-1] - ROUNDING_S):
            yield (
                f"In {count} trials the {self.scoring.baseline_s:g} s baseline overlaps the trial "
                "before, so their changes from baseline carry some of its response."
            )

    def _noise_notes(self) -> Iterator[str]:
        rows = {value.row for value in self.standard.missing if value.reason == TOO_NOISY}
        if used := [row for row in rows if not self.left_out["sc"][row]]:
            highest = self.standard.only(["SC-response-threshold"]).numbers[used].max()
            yield (
                f"In {counted(len(used), 'trial')}, noise could hide a skin response of up to "
                f"{highest:.2g} {self.survey.units['sc']}. These trials count as missing, not as "
                "0, which raises the mean magnitude. To score them, set skin_threshold_us above "
                "the noise."
            )


def _beats(survey: Survey) -> pd.DataFrame:
    tables = [pd.DataFrame({"role": [], "start_s": [], "end_s": []})]
    for role, heart in survey.detections.hearts.items():
        intervals = heart.intervals
        table = pd.DataFrame({"role": role, "start_s": intervals.start_s, "end_s": intervals.end_s})
        tables.append(table[np.isfinite(intervals.seconds)])
    return pd.concat(tables[1:] or tables, ignore_index=True)
