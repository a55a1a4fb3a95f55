"""Checks whether sessions can be compared, and finds the window that they have in common."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from pathlib import Path

from labapp.controls import option
from labapp.features.session_measures import Measures
from labapp.roles import JUDGED_ROLES, STORED_UNITS, TITLES
from labapp.store.record import SessionRecord, read_record

_SAME_WINDOW_S = 0.15  # A picture lasts a frame or two more or less.
_SAME_RATE = 1.05  # the largest ratio of two rates that count as equal


def common_windows_s(measures: Sequence[Measures]) -> list[float | None]:
    """Return the length to cut each session's trials to, or None if they need no cutting.

    Lengths may vary by design, so a session is cut only if nearly all its trials are longer than
    nearly all of another session's.
    """
    tables = [session.trials for session in measures]
    lengths_s = [trials["duration_s"][~trials["skipped"]].dropna() for trials in tables]
    longest_s = (trials_s.quantile(0.9, "lower") for trials_s in lengths_s if len(trials_s))
    common_s = round(float(min(longest_s, default=0)), 1)
    return [
        common_s if trials_s.quantile(0.1, "higher") > common_s + _SAME_WINDOW_S else None
        for trials_s in lengths_s
    ]


def why_not_comparable(folders: Sequence[Path], measures: Sequence[Measures]) -> Iterator[str]:
    """Yield a warning for each difference of recording that could pass for one of physiology."""
    first_with: dict[tuple[str, str], tuple[str, str]] = {}
    by_person: dict[str, list[SessionRecord]] = {}
    for folder, measured in zip(folders, measures, strict=True):
        if not len(measured.trials):
            continue
        record = read_record(folder)
        by_person.setdefault(record.participant, []).append(record)
        name = f"{record.participant}'s session {record.session}"
        for role in sorted(measured.units.keys() & STORED_UNITS.keys()):
            # The size of an ECG is compared only within a person.
            compared = role, record.participant if role == "ecg" else ""
            unit = measured.units[role]
            first_name, first_unit = first_with.setdefault(compared, (name, unit))
            if unit != first_unit:
                yield (
                    f"{TITLES[role]} is in {first_unit} in {first_name}, and in {unit} in {name}. "
                    f"Import them in one unit, with {option('--unit')} and {option('--replace')}."
                )
    for sessions in by_person.values():
        for pair in combinations(sessions, 2):
            yield from _differences(*pair)


def _differences(first: SessionRecord, second: SessionRecord) -> Iterator[str]:
    both = f"Sessions {first.session} and {second.session} of {first.participant}"
    if first.provenance.shares_signals_with(second.provenance):
        yield (
            f"{both} are parts of one recording, and would count as two days. Void both, and "
            "import the recording as one session."
        )
    timings = first.timing.signals, second.timing.signals
    for role in (role for role in JUDGED_ROLES if role in timings[0] and role in timings[1]):
        rates_hz = [timing[role].measured_rate_hz for timing in timings]
        if max(rates_hz) > _SAME_RATE * min(rates_hz):
            yield (
                f"{both} have {TITLES[role]} at {rates_hz[0]:.0f} and {rates_hz[1]:.0f} Hz, and "
                "many features depend on the rate. Void one of them, or import it again at the "
                "other's rate."
            )
            return
