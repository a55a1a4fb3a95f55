"""Session folders: writing them safely, opening them, and copying them between studies.

A session is a folder with a record (session.json) and one append-only raw XDF file for each run.
Everything else in the folder can be made again, except a reviewer's corrections.

- To find sessions, use `listing.list_sessions`. It is quick, because it needs neither NumPy nor
  pydantic. `record_json` reads the plain JSON for it, and `record` holds the validated model.
- To open one, use `session.load_session`. `raw_files` verifies the files, `timeline` puts their
  samples and events on one clock, and `events` and `trial_flags` make the trial table.
- To write one, the recorder uses `session_writer.SessionWriter`, and an import or a simulation
  uses `finished_session.write_session`. Both ask `admission` first, and hold one of the `locks`.
- To change one afterwards, see `after_recording` (voiding and notes), `corrections` and `erasure`.
- To back a study up, use `study_copy.back_up`. A backup and a restore are both a `merge`.
- To keep a derived result, use `cache.cached_for_session`.
"""
