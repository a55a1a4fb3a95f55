"""The presenter's process: `python -m labapp.present RUN_FOLDER`."""

import gc
import sys
import traceback
from contextlib import ExitStack, closing
from pathlib import Path

from labapp.controls import command
from labapp.errors import LabappError
from labapp.link.presenter import PresenterLink
from labapp.present.opening import open_window
from labapp.present.trigger import Trigger

_FAREWELL_S = 2.0  # for the page after a stop


def main(folder: Path) -> int:
    link = PresenterLink(folder)
    try:
        _present(link)
    except KeyboardInterrupt:
        link.close()
    except LabappError as error:
        link.close(str(error))
        return 1
    except Exception as error:
        traceback.print_exc()  # The program that started this one sends it to the log.
        link.close(
            f"The participant's window failed ({type(error).__name__}: {error}). "
            f"Check the screen with {command('doctor')}, then resume."
        )
        return 1
    return 0


def _present(link: PresenterLink) -> None:
    briefing, rig = link.briefing, link.briefing.rig
    with ExitStack() as stack:
        trigger = stack.enter_context(closing(Trigger(rig.trigger))) if rig.trigger else None
        window = open_window(rig.screen, briefing.windowed, briefing.window_place)
        stack.enter_context(closing(window))
        # These need Qt. They come after `open_window`, which says so if Qt is missing.
        from labapp.present.flow import present_session
        from labapp.present.stage import Stage, Stopped

        gc.freeze()  # A full collection of all that was imported would cost several frames.
        stage = Stage(window, link, briefing.clock(), trigger)
        try:
            present_session(stage)
        except Stopped:
            stage.farewell(stage.script.text("stopped"), _FAREWELL_S)
        else:
            link.close()


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
