"""Frame timing, for any display that can flip."""

import math
import statistics
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Protocol

PLAUSIBLE_HZ = (48, 365)
_POLL_S = 0.004  # between checks of the keyboard, when there is no sync to set the pace
_REDRAW_S = 0.5  # often enough to repair a window that was covered
_ASSUMED_PERIOD_S = 1 / 60
# For measuring the refresh. The last four are shares: of the usual interval, or of all intervals.
_WARM_UP_FLIPS, _TIMED_FLIPS, _PAUSED_FLIPS = 10, 30, 11
_STEADY_WITHIN, _LEAST_STEADY = 0.25, 0.7
_PAUSE, _ABSORBED_WITHIN = 0.4, 0.1


class Flippable(Protocol):
    def flip(self, on_flip: Callable[[], object]) -> None:
        """Draw the present scene, and call `on_flip` as it appears."""


class Clock(Protocol):
    @property
    def speed(self) -> float: ...

    def now(self) -> float: ...

    def sleep(self, duration_s: float) -> None: ...


@dataclass(frozen=True)
class Refresh:
    """A screen's measured refresh rate."""

    rate_hz: float
    synced: bool  # whether a flip waits for the screen

    @property
    def problem(self) -> str | None:
        if not self.synced:
            return (
                "The participant's window does not keep in step with its screen, so onsets may be "
                "off by a frame or more. Turn vertical sync on and variable refresh off in the "
                "graphics settings."
            )
        if not PLAUSIBLE_HZ[0] <= self.rate_hz <= PLAUSIBLE_HZ[1]:
            return (
                f"The participant's screen refreshes at {self.rate_hz:.0f} Hz, which is unlikely "
                "to be its true rate. Check the display settings and the graphics driver."
            )
        return None


def measure_refresh(display: Flippable, clock: Clock) -> Refresh:
    """Measure the refresh rate, and test whether flips wait for the screen.

    The rate alone cannot show that, because a slow renderer can reach 60 flips a second by
    accident.
    """
    intervals_s = _flip_intervals_s(display, clock, _WARM_UP_FLIPS + _TIMED_FLIPS)[_WARM_UP_FLIPS:]
    typical_s = statistics.median(intervals_s)
    steady_s = [s for s in intervals_s if abs(s - typical_s) <= _STEADY_WITHIN * typical_s]
    # A flip that waits for the screen absorbs a short pause; one that does not adds it.
    paused_s = _flip_intervals_s(display, clock, _PAUSED_FLIPS, _PAUSE * typical_s)
    absorbs_pauses = abs(statistics.median(paused_s) / typical_s - 1) < _ABSORBED_WITHIN
    synced = absorbs_pauses and len(steady_s) >= _LEAST_STEADY * len(intervals_s)
    return Refresh(clock.speed / statistics.fmean(steady_s or intervals_s), synced)


def _flip_intervals_s(
    display: Flippable, clock: Clock, count: int, pause_s: float = 0
) -> list[float]:
    times_s: list[float] = []
    for _ in range(count + 1):
        clock.sleep(pause_s)
        display.flip(lambda: times_s.append(clock.now()))
    return [later - earlier for earlier, later in pairwise(times_s)]


class Frames:
    """Flips a display, and keeps a scene up until a time on the clock.

    Durations are never counted in frames, so a wrong rate or a stall cannot stretch one.
    """

    def __init__(self, display: Flippable, clock: Clock, refresh: Refresh) -> None:
        self._display, self._clock = display, clock
        self._synced = refresh.synced
        self._period_s = clock.speed * (1 / refresh.rate_hz if self._synced else _ASSUMED_PERIOD_S)
        self._flipped_s = self._ticked_s = clock.now()
        self.late_count = 0  # refreshes that were missed since the start

    def flip(self, then: Callable[[], object] | None = None) -> float:
        """Show the scene, and return the time at which it appeared. `then` is called just then."""

        def on_flip() -> None:
            self._flipped_s = self._clock.now()
            if then:
                then()

        self._display.flip(on_flip)
        self._count_late(self._flipped_s)
        return self._flipped_s

    def due_until_s(self) -> float:
        """Return the latest time to which the next flip is nearer than any later flip."""
        now_s = self._clock.now()
        if not self._synced:
            return now_s
        periods = math.floor((now_s - self._flipped_s) / self._period_s) + 1.5
        return self._flipped_s + periods * self._period_s

    def idle(self, until_s: float) -> None:
        """Let one frame pass, or a few milliseconds if there is no sync."""
        now_s, speed = self._clock.now(), self._clock.speed
        is_stale = now_s - self._flipped_s > _REDRAW_S * speed
        if self._synced or (is_stale and until_s - now_s > _REDRAW_S * speed):
            self.flip()
        else:
            self._clock.sleep(max(min(until_s - now_s, _POLL_S * speed), 0))
            self._count_late(self._clock.now())

    def _count_late(self, now_s: float) -> None:
        self.late_count += max(round((now_s - self._ticked_s) / self._period_s) - 1, 0)
        self._ticked_s = now_s
