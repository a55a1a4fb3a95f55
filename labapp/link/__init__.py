"""What the three processes of a run share: a clock, a folder and a local connection.

The starter (the console or a command) writes a `briefing.Briefing` into a `run_folder.RunFolder`,
and starts the recorder and the presenter with `children.launch`. All read the `clock.RunClock`.

The recorder runs the `server.Server`. The presenter's `presenter.PresenterLink` and the starter's
`labapp.run.handle.Run` are each a `client.Client`, which reconnects by itself. Clients ask and the
recorder answers, with the classes in `messages`.

`recent_signals` keeps the latest samples, and `verdicts` judges them, for the recorder and the
console alike. `lsl_config.load_lsl` is the only way to pylsl. `runtimes` explains a library that
does not load on Windows.
"""
