"""The recorder's process: `python -m labapp.acquire FOLDER`, started by `labapp.run`."""

import logging
import os
import signal
import sys
from contextlib import ExitStack
from pathlib import Path

from labapp.acquire.recorder import Recorder
from labapp.errors import LabappError
from labapp.link.run_folder import RunFolder, active_run_folder


def main(run_folder: RunFolder) -> None:
    """Record one run. After an unexpected error its folder stays, so the recorder is restarted."""
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    briefing, recorder = run_folder.read_briefing(), Recorder(run_folder)
    for request in (signal.SIGINT, signal.SIGTERM):
        signal.signal(request, lambda *_: recorder.stop())
    study, participant = briefing.study, briefing.record.participant
    with ExitStack() as held:
        try:
            held.enter_context(run_folder.claim(study, participant))
        except (LabappError, OSError) as error:
            if active_run_folder(study, participant) == run_folder:
                return  # A console and the presenter both restarted the run.
            recorder.refuse(str(error))
        else:
            recorder.record()
    recorder.say_goodbye()
    run_folder.end()


if __name__ == "__main__":
    main(RunFolder(Path(sys.argv[1])))
    os._exit(0)  # A driver that is stuck in a read must not keep the process alive.
