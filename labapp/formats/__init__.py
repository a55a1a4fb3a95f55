"""Readers of other programs' recordings and tables, the XDF writer, and the clock fit.

`read_recording.read_recording(path)` is the way in. It picks a reader and returns a
`recording.Recording`: channels and markers on one time line, with the reader's warnings.

- The readers are `acq` and `acq_mat` (AcqKnowledge), `standard_files` (EDF, BrainVision, NumPy),
  `read_bids`, `xdf`, and `signal_text`. For text, `text_block` finds the block of numbers, and
  `signal_table` and `row_times` turn it into channels.
- `channel_roles.match_channels` decides which channel is the ECG, the skin conductance and so on,
  and converts each with `units`.
- `import_warnings` gathers the warnings of one reading or import.
- `tables` reads and writes every other table, such as events, norms and features.
- `streams` describes a stream of samples, for live sources and XDF files alike.
- `clock` works out when each sample was taken from a stream's time stamps.
"""
