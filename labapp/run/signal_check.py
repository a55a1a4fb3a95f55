"""The check of the live signals before a run begins."""

from dataclasses import dataclass, field

from labapp.errors import OptionError
from labapp.link.verdicts import CHECK_S, Problems, Reading, quality_problems, take_reading
from labapp.roles import TITLES
from labapp.run.handle import Run
from labapp.store.record_parts import SignalCheckRecord

_REVERSED = (
    "The heartbeats point downwards, so its two leads may be the wrong way round. "
    "Swap them if so; the analysis copes with either."
)


@dataclass(frozen=True)
class SignalCheck:
    """What is wrong with each role, in sentences; nothing where it passes.

    `hints` are worth a look, and fail nothing.
    """

    problems: Problems
    hints: dict[str, str] = field(default_factory=dict)
    heart_rate_bpm: float | None = None

    @property
    def remarks(self) -> list[str]:
        return [f"{TITLES[role]}: {text}" for role, text in self.hints.items()]

    @property
    def failures(self) -> list[str]:
        return [f"{TITLES[role]}: {text}" for role, own in self.problems.items() for text in own]

    def for_record(self, override_reason: str = "") -> SignalCheckRecord:
        """What to give `Run.begin`. A failed check needs a reason to go on."""
        if self.failures and not override_reason.strip():
            raise OptionError(
                "\n  ".join(["The signal check failed:", *self.failures])
                + "\nPut that right and start again, or override the check with a reason, "
                "which is stored.",
                "override_reason",
                "For that, add --override REASON.",
            )
        return SignalCheckRecord(
            passed=not self.failures,
            problems={role: list(own) for role, own in self.problems.items()},
            override_reason=override_reason.strip() if self.failures else "",
        )


def check_signals(run: Run, judges_quality: bool = True) -> SignalCheck:
    """Judge the last `CHECK_S` of each role: its rate, and its quality too unless told not to."""
    reading = read_signals(run)
    return judge_reading(reading) if judges_quality else SignalCheck(reading.problems)


def read_signals(run: Run) -> Reading:
    briefing = run.briefing
    stale_before_s = run.now() - CHECK_S * briefing.record.speed
    return take_reading(run.signals, run.status.streams, stale_before_s, briefing.rig.mains_hz)


def judge_reading(reading: Reading) -> SignalCheck:
    from labapp.features.detections import detect  # Numba must stay out of the console's window.

    problems = reading.problems | quality_problems(reading)
    for role in ("ecg", "pulse"):
        if role in reading.traces and not problems[role]:
            heart = detect({role: reading.traces[role]}).hearts[role]
            if (plausible := heart.intervals.plausible).any():
                rate_bpm = 60 / float(heart.intervals.seconds[plausible].mean())
                return SignalCheck(
                    problems, {role: _REVERSED} if heart.beats.inverted else {}, rate_bpm
                )
    return SignalCheck(problems)
