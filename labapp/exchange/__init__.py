"""Turning another program's recording into a session's signals and trials, and exporting BIDS.

The import workflows call these modules, with the user's choices in `options.ImportOptions`.

- `imported_signals.session_signals` makes a session's signals of a recording's channels.
- `imported_trials.find_trials` makes its trials. Their onsets come from the recording's `marks`
  (markers, and the `pulses` of triggers and photodiodes), or from an `event_table`, whose rows
  `event_clock` places on the recording's clock. Then `labels` names the conditions and classes,
  and `trial_spans` sets each trial's length. `published_trials` adds what the scene and recall
  studies need.
- `attach.align_session` instead fits a recording to a session that labapp ran beside it.
- `matching.match_events` finds the offset and drift between two clocks, for both of those.
- `own_files` restores what labapp wrote itself, and `repeats` refuses trials that are in already.
- `bids` writes a study as a BIDS dataset.

Most functions here report doubts with `warn`, so call them inside
`labapp.formats.import_warnings.collect_warnings`.
"""
