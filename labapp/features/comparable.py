"""Whether sessions can be compared, and the window that they have in common."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from pathlib import Path

from labapp.features.session_measures import Measures
from labapp.roles import JUDGED_ROLES, STORED_UNITS, TITLES
from labapp.store.listing import read_record_json
from labapp.store.record_parts import Provenance

_SAME_WINDOW_S = 0.15  # A picture lasts a frame or two more or less.
_SAME_RATE = 1.05


def common_windows_s(measures: Sequence[Measures]) -> list[float | None]:
    """For each session, the length to cut its trials to, or None if they need no cutting.

    Lengths may vary by design, so a session is cut only if nearly all its trials are longer than
    nearly all of another's.
    """
    lengths_s = [each.trials["duration_s"][~each.trials["skipped"]].dropna() for each in measures]
    longest_s = (own.quantile(0.9, "lower") for own in lengths_s if len(own))
    common_s = round(float(min(longest_s, default=0)), 1)
    return [
        common_s if own.quantile(0.1, "higher") > common_s + _SAME_WINDOW_S else None
        for own in lengths_s
    ]


def why_not_comparable(folders: Sequence[Path], measures: Sequence[Measures]) -> Iterator[str]:
    """What would pass for a difference between days, or between people, and is none."""
    sessions = [
        (read_record_json(folder), each)
        for folder, each in zip(folders, measures, strict=True)
        if len(each.trials)
    ]
    first_with: dict[tuple[str, str], tuple[str, str]] = {}
    by_person: dict[str, list[dict]] = {}
    for record, each in sessions:
        by_person.setdefault(record["participant"], []).append(record)
        name = f"{record['participant']}'s session {record['session']}"
        for role in sorted(each.units.keys() & STORED_UNITS.keys()):
            # The size of an ECG is compared only within a person.
            compared = role, record["participant"] if role == "ecg" else ""
            other, unit = first_with.setdefault(compared, (name, each.units[role]))
            if unit != each.units[role]:
                yield (
                    f"{TITLES[role]} is in {unit} in {other}, and in {each.units[role]} in {name}. "
                    "Import them in one unit, with --unit and --replace."
                )
    for records in by_person.values():
        for pair in combinations(records, 2):
            yield from _differences(*pair)


def _differences(one: dict, other: dict) -> Iterator[str]:
    both = f"Sessions {one['session']} and {other['session']} of {one['participant']}"
    if Provenance(**one["provenance"]).shares_signals_with(Provenance(**other["provenance"])):
        yield (
            f"{both} are parts of one recording, and would count as two days. Void both, and "
            "import it as one session."
        )
    signals = [record["timing"].get("signals", {}) for record in (one, other)]
    for role in (role for role in JUDGED_ROLES if all(role in own for own in signals)):
        rates_hz = [own[role]["measured_rate_hz"] for own in signals]
        if max(rates_hz) > _SAME_RATE * min(rates_hz):
            yield (
                f"{both} have {TITLES[role]} at {rates_hz[0]:.0f} and {rates_hz[1]:.0f} Hz, and "
                "many features depend on the rate. Void one, or import it again at the other's."
            )
            return
