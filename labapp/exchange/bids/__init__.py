"""Exporting a study as a BIDS dataset.

- `dataset.write_bids_session` writes one session. It uses `bids_signals` for the physio tables and
  the EEG, and `bids_events` for the trials. `dataset.Include` says which private things to add.
- `dataset.write_description` and `bids_participants.write_people` write the dataset's own files.

Reading BIDS is in `labapp.formats.read_bids`.
"""
