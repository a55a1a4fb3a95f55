"""The system check's test of the participant's screen and trigger port, in a process of its own.

`python -m labapp.present.probe` reads a `ProbeRequest` from its input, and prints `ProbeFindings`
on its last line. Given a run's folder, it takes the presenter's place in a short run.
"""

import itertools
import random
import sys
from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import BaseModel

from labapp.errors import LabappError
from labapp.link.clock import RunClock
from labapp.link.presenter import PresenterLink
from labapp.present.flip_timing import Frames, Refresh, measure_refresh
from labapp.present.opening import open_window
from labapp.present.scene import CLOSED, Scene
from labapp.present.trigger import Trigger
from labapp.study.rig import Rig

if TYPE_CHECKING:
    from labapp.present.psychopy_window import PsychoPyWindow

TEST_CODES = (1, 2, 4, 8, 16, 32, 64, 128, 255)  # each line alone, then all
LIT_S = 0.3
DARK_S = (0.4, 0.7)  # The gap varies, so that no other rhythm can pass for the flashes.


class ProbeRequest(BaseModel):
    rig: Rig
    windowed: bool = False
    run_folder_path: Path | None = None
    duration_s: float = 0.0
    flashes: bool = False


class ProbeFindings(BaseModel):
    screen_problem: str = ""
    trigger_problem: str = ""
    size: tuple[int, int] = (0, 0)
    refresh: Refresh | None = None
    screen_names: list[str] = []  # if there are several; the participant's comes first


def main(request: ProbeRequest) -> None:
    findings, clock = ProbeFindings(), RunClock()
    trigger = window = link = None
    with ExitStack() as stack:
        try:
            if request.rig.trigger:
                trigger = stack.enter_context(closing(Trigger(request.rig.trigger)))
        except LabappError as error:
            findings.trigger_problem = str(error)
        try:
            window = stack.enter_context(closing(open_window(request.rig.screen, request.windowed)))
            findings.size, findings.refresh = window.size, measure_refresh(window, clock)
            if window.screen_count > 1:
                findings.screen_names = _screen_names(request.rig)
        except LabappError as error:
            findings.screen_problem = str(error)
        if request.run_folder_path:
            link = PresenterLink(request.run_folder_path)
            link.send(clock.now(), {"event": "test_start"})
            end_s = clock.now() + request.duration_s

            def is_over() -> bool:
                return link.must_stop or clock.now() > end_s

            if window and findings.refresh and request.flashes:
                _flash(window, Frames(window, clock, findings.refresh), trigger, link, is_over)
            else:
                stack.close()
                while not is_over():
                    clock.sleep(0.05)
            link.send(clock.now(), {"event": "test_end"})
    if trigger and trigger.problem:
        findings.trigger_problem = trigger.problem
    print(f"\n{findings.model_dump_json()}", flush=True)
    if link:
        link.close()


def _screen_names(rig: Rig) -> list[str]:
    from labapp.present.monitors import ask_for_monitors, chosen_monitor  # These need Qt.

    connected = ask_for_monitors()
    chosen = chosen_monitor(rig.screen, connected)
    return [monitor.name for monitor in sorted(connected, key=lambda monitor: monitor != chosen)]


def _flash(
    window: "PsychoPyWindow",
    frames: Frames,
    trigger: Trigger | None,
    link: PresenterLink,
    is_over: Callable[[], bool],
) -> None:
    """Flash the corner patch and send a code, as a picture does, until the test is over."""

    def hold(until_s: float) -> None:
        while frames.due_until_s() < until_s:
            frames.idle(until_s)

    for code in itertools.cycle(TEST_CODES):
        window.scene = Scene()
        hold(frames.flip() + random.uniform(*DARK_S))
        if is_over() or {"escape", CLOSED} & set(window.inputs()):
            return
        window.scene = Scene(patch=True)
        lit_s = frames.flip(partial(trigger.pulse, code) if trigger else None)
        link.send(lit_s, {"event": "flash", "code": code})
        hold(lit_s + LIT_S)


if __name__ == "__main__":
    main(ProbeRequest.model_validate_json(sys.stdin.buffer.read()))
