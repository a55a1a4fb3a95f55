"""What labapp can do, as plain functions that both the console and the command line call.

Every change to a study goes through a function here. A workflow takes a `Study`, reports slow work
to a `Progress` callback, raises `LabappError` for a problem that the user can fix, and prints
nothing.

- Setting up: `study_setup.init_study`, `protocol_editing`, `stimuli`, `settings_files`, `doctor`.
- Participants: `study_setup` (consent and leaving), `people` (fields and notes), `erase`.
- Session day: `run_session`, with `run_steps` for a window that must not wait, and `guided_check`.
- Afterwards: `overview`, `review`, `feature_export`, `analyze`, `tag_clips`, `backup`.
- Other programs' files: `inspect_file`, `import_study`, `export_bids`.
- Trying labapp out: `demo`, `simulate`, `try_out`.

The console's window imports some of these modules itself, such as `overview` and `run_steps`. They
must not import pandas, SciPy or Numba at the top, because the window would start slowly.
"""
