"""The recorder: the process that reads the devices and writes the session.

`labapp.run` starts it as `python -m labapp.acquire FOLDER`, and talks to it through `labapp.link`.
Its centre is `recorder.Recorder`. Samples travel this way:

    source.Source → pump.Pump → intake.Intake → storage.Storage → the session's raw file

- `sources` has a `Source` for each kind of device, and `hardware` builds them from the rig.
- A `Pump` reads one source on its own threads, and reconnects it when it fails.
- The `Intake` gathers all pumps, and shares their samples with viewers and `lsl_publish`.
- `Storage` writes them. With `folder_watch`, it survives a full disk or a study that is moved.
- `run_ending` finishes the session and backs it up.

Beside that path, `run_state` follows the events, `watch` and `lead_watch` check the signals and the
participant's exclusions, and `presenter_watch` follows the participant's window.
"""
