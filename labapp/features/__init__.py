"""Turns a session's signals into tables of measures: for its trials, periods and startle probes.

Start at `table`. `extract_features` returns a session's feature table, and `session_measures`
returns all that is measured (`session_measures.Measures`). Measuring has three stages:

1. The survey (`survey`) reads the raw signals once. It runs the detectors (`detections`), applies
   a reviewer's corrections (`applied_corrections`) and finds the faults (`fault_survey`).
2. Scoring (`scored`) follows the protocol's `[scoring]`. It decides which channels are usable
   (`channel_flags`), and takes the measures of `registry` over `trial_windows`, `periods` and
   `probes`. `pictures`, `scenes` and `recall` each lay out one published study's table.
3. `transforms` come last, because some need all of a person's sessions.

The first two stages are cached separately, so a change of scoring reads no raw file.

`aubt` has the features of the Augsburg Biosignal Toolbox, `content` measures film clips, and
`live_measures` scores one trial during a run. To add a measure, see `registry`.
"""
