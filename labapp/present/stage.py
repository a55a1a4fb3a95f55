"""Showing and waiting. Every wait obeys the stop key and the experimenter."""

import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from labapp.errors import LabappError
from labapp.link.messages import Hold
from labapp.link.presenter import PresenterLink
from labapp.present import drawings
from labapp.present.flip_timing import Clock, Frames, measure_refresh
from labapp.present.scene import CLOSED, Input, Scene
from labapp.present.sounds import Sounding, Sounds
from labapp.present.trigger import Trigger
from labapp.study.steps.step_data import Answer

if TYPE_CHECKING:
    from labapp.present.psychopy_window import PsychoPyWindow

AUTOPILOT_READS = Answer(0, 1.0)  # The autopilot goes on from a page after one second.
_BRIEF_HOLD_S = 5.0  # A source often comes back by itself, and the participant need not know.
_COVERED = "The participant's window is covered. Click on it, or move what is in front of it."
_NO_KEYBOARD = "The participant's window has lost the keyboard. Click on it."
_NO_KEYBOARD_OF_TWO = "The participant's window has lost the keyboard. Click on it or the console."


class Stopped(Exception):
    """The stop key, the experimenter or closing the window has ended the run."""


class Stage:
    """The window, the clock, the sounds and the link to the recorder, as the players use them."""

    def __init__(
        self, window: "PsychoPyWindow", link: PresenterLink, clock: Clock, trigger: Trigger | None
    ) -> None:
        self.window, self.link, self.clock, self.trigger = window, link, clock, trigger
        self.refresh = measure_refresh(window, clock)
        self.frames = Frames(window, clock, self.refresh)
        self.setup_warning: str | None = None  # shown to the experimenter while it is set
        self.is_skipping = self.is_closed = self._is_stopping = False
        self._protocol = link.briefing.record.protocol
        self._marks = {key: mark for mark, key in self._protocol.mark_keys.items()}
        self._window_problem = ""
        self._keyboard_taken_for: object = None
        self.script = link.briefing.script()
        self.sounds = Sounds(None, clock)
        self._preloaded: np.ndarray | None = None
        self._due_s = -math.inf

    @property
    def hold(self) -> Hold:
        """Why the next trial must wait, or an empty text if it need not."""
        return self.link.hold or ("window" if self._window_problem else "")

    def send(self, time_s: float, event: str, **fields: object) -> None:
        self.link.send(time_s, {"event": event, **fields})

    def preload(self, image: np.ndarray, pixel_aspect: float = 1) -> None:
        """Hand an image to the graphics card ahead of time, while another may be up."""
        if image is not self._preloaded:
            self.window.load(image, pixel_aspect, for_later=True)
            self._preloaded = image

    def show(
        self,
        scene: Scene,
        name: str,
        image: np.ndarray | None = None,
        then: Callable[[], object] | None = None,
        sounds: Sequence[Sounding] = (),
    ) -> float:
        """Show a scene, and return the time of its flip. The console calls it `name`.

        The flip waits for the end of `keep_up`, and for a sound that starts with it. `then` is
        called at the flip. Keys that were pressed before it are discarded.
        """
        if image is not None:
            self.preload(image)
        early = [sound for sound in sounds if sound.at_s < self.sounds.lead_s]
        if early:
            self._due_s = max(self._due_s, self.clock.now() + self.sounds.lead_s)
            for sound in early:
                self.sounds.schedule(sound, self._due_s)
        self.settle()
        if image is not None:
            self.window.swap()
            self._preloaded = None
        self.window.scene = scene._replace(image=image is not None)
        shown_s = self.frames.flip(then)
        for sound in (sound for sound in sounds if sound not in early):
            self.sounds.schedule(sound, shown_s)
        self._poll()
        self.is_skipping = False
        self.link.screen = name
        return shown_s

    def keep_up(self, until_s: float) -> None:
        """Leave the scene up until `until_s`, but return at once so that the next can load."""
        self._due_s = until_s

    def settle(self) -> None:
        """Wait until the time that was given to `keep_up`."""
        due_s, self._due_s = self._due_s, -math.inf
        if due_s > -math.inf:
            self.wait(due_s)

    def wait(self, until_s: float, or_until: Callable[[], object] = lambda: False) -> None:
        """Keep the scene up, and return in time for the flip nearest to `until_s`."""
        self._wait(until_s, lambda _: or_until())

    def blank(
        self,
        duration_s: float,
        meanwhile: Callable[[], object] = lambda: None,
        after_hold_s: float = 0,
    ) -> None:
        """Show the blank before something is recorded, and run `meanwhile` during it.

        The blank starts again after a hold, because a trial's baseline is taken from it; one of no
        length then lasts `after_hold_s`. This returns early enough to schedule a sound at its end.
        """

        def restart_after_hold() -> float:
            while self.hold:
                self._sit_out_hold()
            return self.show(Scene(), "blank") + (duration_s or after_hold_s)

        end_s = self.show(Scene(), "blank") + duration_s
        while not self._try_loading(meanwhile):
            end_s = restart_after_hold()
        while True:
            self.wait(end_s - self.sounds.lead_s, lambda: self.hold)
            if not self.hold and self.frames.due_until_s() >= end_s - self.sounds.lead_s:
                self.keep_up(end_s)
                return
            end_s = restart_after_hold()

    def page(self, text: str, name: str) -> None:
        """Show a text until the participant goes on."""
        image = drawings.page(self.window.size, text, self.script.text("proceed"))
        self.await_proceed(self.show(Scene(), name, image))

    def await_proceed(self, shown_s: float) -> None:
        proceed = self._protocol.keys.proceed
        self.answer(shown_s, lambda pressed: 0 if pressed == proceed else None, AUTOPILOT_READS)

    def answer(
        self,
        shown_s: float,
        choice_of: Callable[[Input], int | None],
        autopilot: Answer,
        timeout_s: float = math.inf,
    ) -> Answer | None:
        """Wait for the first input that `choice_of` accepts. Returns None after the time-out."""
        answers: list[Answer] = []

        def is_answered(inputs: list[Input]) -> bool:
            after_s = self.clock.now() - shown_s
            self._take_keyboard_once((shown_s, self.link.hold))
            choices = [choice_of(pressed) for pressed in inputs]
            if self.link.briefing.autopilot and after_s >= autopilot.after_s:
                choices.append(autopilot.choice)
            answers.extend(Answer(choice, after_s) for choice in choices if choice is not None)
            return bool(answers)

        self._wait(shown_s + timeout_s, is_answered)
        return answers[0] if answers else None

    def _take_keyboard_once(self, occasion: object) -> None:
        """Take the keyboard back from the console, once for each question and each pause."""
        briefing = self.link.briefing
        shares_keyboard = briefing.window_place and not briefing.autopilot
        if shares_keyboard and occasion != self._keyboard_taken_for:
            self._keyboard_taken_for = occasion
            self.window.take_keyboard()

    def farewell(self, text: str, duration_s: float) -> None:
        """After a stop, clear the screen and end the run, and only then show `text`."""
        self._due_s = -math.inf
        self.show(Scene(), "stopped")
        self.link.close()
        until_s = self.show(Scene(), "stopped", drawings.page(self.window.size, text)) + duration_s
        while self.clock.now() < until_s and not self.is_closed:
            self.frames.idle(until_s)
            self._poll()

    def _try_loading(self, loading: Callable[[], object]) -> bool:
        """Run `loading`. Returns False if it failed and the run is on hold, to be tried again.

        Files vanish when the study's drive does, and they may come back with it.
        """
        try:
            loading()
        except LabappError:
            self.wait(self.clock.now() + _BRIEF_HOLD_S * self.clock.speed, lambda: self.hold)
            if not self.hold:
                raise
            return False
        return True

    def _sit_out_hold(self) -> None:
        """Wait for a hold to end. A brief one is only a blank, and a longer one gets a page."""
        if self.hold != "paused":
            until_s = self.show(Scene(), "holding") + _BRIEF_HOLD_S * self.clock.speed
            self.wait(until_s, lambda: self.hold in ("", "paused"))
        while self.hold:
            shown = hold, notice = self.hold, self._notice()
            # This leaves the next trial's preloaded image in place.
            self.window.load(drawings.page(self.window.size, self.script.text("paused"), notice))
            self.window.scene = Scene(image=True)
            self.frames.flip()
            self.link.screen = "paused" if hold == "paused" else "holding"
            self.wait(math.inf, lambda: (self.hold, self._notice()) != shown)  # noqa: B023

    def _notice(self) -> str:
        """Return the alarms for the pause page, where an experimenter with one screen sees them."""
        if self.link.briefing.rig.screen.experimenter_screen or not self.link.alarms:
            return ""
        key = self._protocol.keys.pause.upper()
        go_on = f" To go on all the same, press {key}." if self.hold == "paused" else ""
        return f"For the experimenter: {' '.join(self.link.alarms)}{go_on}"

    def _wait(self, until_s: float, is_over: Callable[[list[Input]], object]) -> None:
        while True:
            # An answer that came just before the stop still counts.
            inputs = self._poll()
            if inputs and is_over(inputs):
                return
            if self._is_stopping:
                raise Stopped
            if is_over([]) or self.frames.due_until_s() >= until_s:
                return
            self.frames.idle(until_s)

    def _poll(self) -> list[Input]:
        """Act on the keys that steer the run, update the alarm, and return the other input."""
        keys, others = self._protocol.keys, []
        for pressed in self.window.inputs():
            if pressed in (keys.stop, CLOSED):
                self._is_stopping = True
                self.is_closed |= pressed == CLOSED
            elif pressed == keys.skip:
                self.is_skipping = True
            elif pressed == keys.pause:
                self.link.toggle_pause()
            elif pressed in self._marks:
                self.link.mark(self._marks[pressed])
            elif not self._is_stopping:
                others.append(pressed)
        self._is_stopping |= self.link.must_stop
        self.is_skipping |= self.link.take_skip()
        if self.link.is_given_keyboard():
            self.window.take_keyboard()
        trigger_problem = self.trigger.problem if self.trigger else None
        self._look_at_window()
        self.sounds.poll()
        problems = [trigger_problem, self._window_problem, self.setup_warning]
        self.link.alarm = " ".join(filter(None, problems))
        return others

    def _look_at_window(self) -> None:
        """Note whether the window is covered or has lost the keyboard."""
        briefing, was_covered = self.link.briefing, self._window_problem == _COVERED
        if briefing.autopilot and briefing.windowed:
            return  # Nobody is looking, and the window is meant to lie among others.
        if briefing.window_place and briefing.record.rehearsal:
            return  # One person uses both windows, so a click on the console is no problem.
        is_covered = self.window.is_covered
        if is_covered != was_covered:
            self.send(self.clock.now(), "covered" if is_covered else "uncovered")
        lacks_keyboard = not (self.window.has_keyboard or briefing.autopilot)
        if is_covered:
            self._window_problem = _COVERED
        elif lacks_keyboard:
            has_two_screens = briefing.rig.screen.experimenter_screen
            self._window_problem = _NO_KEYBOARD_OF_TWO if has_two_screens else _NO_KEYBOARD
        else:
            self._window_problem = ""
