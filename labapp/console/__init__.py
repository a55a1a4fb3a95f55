"""The console: the Qt window in which a study is set up, run, reviewed and analysed.

`app.open_console` starts it. `main_window.MainWindow` has the menus, and shows one view at a time.

- Views and dialogs, by task: `study`, `protocol`, `stimuli`, `session`, `importing`, `analysis`.
- What they are built from: `parts` (widgets and dialogs), `forms` (editors of settings files) and
  `plots` (signals).
- `work` runs slow tasks in worker processes, so that the window never waits.

The console changes a study only through `labapp.workflows`. The window's own process must not
import pandas, SciPy or Numba, because it would start slowly. Tests hold it to both rules.
"""
