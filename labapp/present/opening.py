"""Opening the window, with a clear message on a computer where PsychoPy cannot start."""

from typing import TYPE_CHECKING

from labapp.errors import LabappError
from labapp.link.briefing import Place
from labapp.study.rig import Screen

if TYPE_CHECKING:
    from labapp.present.psychopy_window import PsychoPyWindow


def open_window(screen: Screen, windowed: bool, place: Place | None = None) -> "PsychoPyWindow":
    try:
        from labapp.present.canvas import start_qt
        from labapp.present.psychopy_window import PsychoPyWindow

        start_qt()
        return PsychoPyWindow(screen, windowed, place)
    except LabappError:
        raise
    except Exception as error:
        raise LabappError(
            f"No window could be opened ({type(error).__name__}: {error}). A session needs a "
            "screen, a graphics driver with OpenGL, and PsychoPy. Analysis needs none of them."
        ) from error
