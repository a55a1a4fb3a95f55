"""The starter's side of a run: preparing it, steering it, and reporting how it ended.

`labapp.workflows.run_session` takes these steps in order:

1. `preparation.prepare_new` or `resuming.prepare_resume` turns a `RunRequest` into a briefing.
   `cautions` and `changes` add warnings and refusals.
2. `handle.Run` starts the recorder. It then shows the run's status and passes commands on.
3. `signal_check.check_signals` judges the live signals before `Run.begin` opens the window.
4. `outcome.Outcome` describes what was saved.

`computer_checks` holds the checks of this computer that `labapp doctor` makes.
"""
