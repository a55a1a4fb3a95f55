"""How the signals were recorded, filtered and scored, from the detectors' own constants."""

from collections.abc import Iterator, Sequence

from labapp.analysis.conditions.condition_analysis import ConditionFindings
from labapp.features.registry.skin_measures import NEGLIGIBLE_US
from labapp.report.number_text import span
from labapp.report.session_overview import MeasuredSession, Sessions
from labapp.roles import ARBITRARY_UNIT, EMG_ROLES, FEATURE_PREFIXES, TITLES
from labapp.store.record import SessionRecord
from labapp.study.scoring import Scoring
from labapp.wording import counted, listed


def recorded_roles(sessions: Sessions) -> list[str]:
    return [x for x in FEATURE_PREFIXES if any(x in session.measures.units for session in sessions)]


def raw_emg(sessions: Sessions) -> list[tuple[MeasuredSession, str]]:
    """Return the session and role of each EMG recording that did not come already rectified."""
    recorded = ((x, role) for x in sessions for role in EMG_ROLES if role in x.measures.units)
    return [(x, role) for x, role in recorded if role not in x.measures.rectified]


def in_sentence(title: str) -> str:
    return title if title[:2].isupper() else title[:1].lower() + title[1:]


def recording(sessions: Sessions) -> Iterator[str]:
    """Yield sentences on the signals, their rates and their amplifiers."""
    roles_by_rate: dict[str, list[str]] = {}
    for role in recorded_roles(sessions):
        if rates_hz := _rates_hz(sessions, role):
            roles_by_rate.setdefault(span(rates_hz), []).append(in_sentence(TITLES[role]))
    signals = "; ".join(f"{listed(roles)} at {rate} Hz" for rate, roles in roles_by_rate.items())
    origins = " or ".join(sorted({_origin(session.record) for session in sessions}))
    yield f"The signals were {origins}" + (f": {signals}." if signals else ".")
    amplifiers = dict.fromkeys(text for session in sessions for text in _amplifiers(session.record))
    yield (
        f"Amplifiers: {'; '.join(amplifiers)}."
        if amplifiers
        else "[Give the amplifiers, their filters, and any processing before labapp's.]"
    )
    yield "[Give the electrodes, their sites and the room.]"


def _rates_hz(sessions: Sessions, role: str) -> list[float]:
    recorded = (session.record.timing.signals for session in sessions)
    return [signals[role].measured_rate_hz for signals in recorded if role in signals]


def _origin(record: SessionRecord) -> str:
    if file_format := record.provenance.format:
        return f"read from files ({file_format})"
    kind = record.source.partition(":")[0] if record.origin == "recorded" else record.origin
    words = {"simulated": "simulated", "replay": "replayed from a file", "imported": "imported"}
    return words.get(kind, "recorded")


def _amplifiers(record: SessionRecord) -> Iterator[str]:
    for source in record.rig.sources:
        for channel in source.channels:
            gain = f"gain {channel.gain:g}" if channel.gain else ""
            if parts := [part for part in (channel.amplifier, gain, channel.filters) if part]:
                yield ", ".join((in_sentence(TITLES[channel.role]), *parts))


def processing(sessions: Sessions) -> Iterator[str]:
    """Yield a paragraph for each kind of signal."""
    roles, scoring = recorded_roles(sessions), sessions[0].measures.scoring
    if set(roles) & set(EMG_ROLES):
        yield " ".join(_muscles(sessions))
    if any(len(session.measures.probes.table) for session in sessions):
        yield " ".join(_blinks(sessions, scoring))
    if "sc" in roles:
        yield " ".join(_skin(sessions, scoring))
    if {"ecg", "pulse"} & set(roles):
        yield " ".join(_heart(roles))
    if "rsp" in roles:
        yield _breathing()


def _muscles(sessions: Sessions) -> Iterator[str]:
    from labapp.signals import emg
    from labapp.signals.traces import mains_candidates

    raw = raw_emg(sessions)
    total = sum(role in session.measures.units for session in sessions for role in EMG_ROLES)
    step_ms = f"{1000 / emg.ENVELOPE_HZ:g} ms"
    if raw:
        rates_hz = [hz for session, role in raw for hz in _rates_hz([session], role)]
        low_passed = {emg.is_low_passed(hz) for hz in rates_hz}
        band = f"high-pass filtered at {emg.BAND_HZ[0]:g} Hz"
        if True in low_passed:
            band += f" and low-pass filtered at {emg.BAND_HZ[1]:g} Hz"
            band += " where its rate allowed" if False in low_passed else ""
        mains_hz = {hz for session, _ in raw for hz in mains_candidates(session.record.mains_hz)}
        mains = listed(f"{hz:g}" for hz in sorted(mains_hz))
        yield (
            f"EMG was {band} (Butterworth, order {emg.ORDER}, forwards only), and notched at the "
            f"first {emg.MAINS_HARMONICS} multiples of {mains} Hz that its rate allowed "
            f"({emg.NOTCH_WIDTH_HZ:g} Hz wide). It was then rectified and averaged over "
            f"{step_ms}, which gave its envelope."
        )
    if len(raw) < total:
        some = f"In {total - len(raw)} of {total} recordings, the " if raw else "The "
        yield (
            f"{some}EMG came already rectified [give its filters and smoothing]. It was not "
            f"filtered again, and its means over {step_ms} served as the envelope."
        )


def _blinks(sessions: Sessions, scoring: Scoring) -> Iterator[str]:
    from labapp.signals import blinks

    earliest_ms, latest_ms = (1000 * each_s for each_s in scoring.blink_onset_s)
    yield (
        f"For startle blinks, the orbicularis EMG was instead high-pass filtered at "
        f"{blinks.HIGH_PASS_HZ:g} Hz, notched, rectified, and smoothed at {blinks.SMOOTHING_HZ:g} "
        f"Hz without delay. A blink had to start {earliest_ms:g} to {latest_ms:g} ms after the "
        f"probe, peak by {1000 * scoring.blink_peak_s:g} ms, and exceed "
        f"{scoring.blink_threshold_sd:g} SD of the envelope in the second before. Its amplitude "
        f"was the peak less the mean of the {blinks.BASELINE_MS} ms before the probe, and its "
        "magnitude was 0 where none came."
    )
    rejected = _missing(sessions, "probes", "ORB-EMG-blink-magnitude")
    total = sum(len(session.measures.probes.table) for session in sessions)
    yield (
        "A probe was rejected if the envelope was unsteady just before it, if the blink began too "
        f"early, or if its signal was unusable: {rejected:,} of {counted(total, 'probe')}."
    )


def _missing(sessions: Sessions, sheet: str, feature: str) -> int:
    """Count the values that are missing for a feature's own reasons, not for a rejected channel."""
    return sum(getattr(x.measures, sheet).missing["feature"].eq(feature).sum() for x in sessions)


def _skin(sessions: Sessions, scoring: Scoring) -> Iterator[str]:
    from labapp.signals import skin
    from labapp.signals.skin_responses import RISE_TIME_S

    window = "{:g} to {:g} s after the onset".format(*scoring.skin_window_s)
    if scoring.skin_past_end_s is not None:
        window += f", and at most {scoring.skin_past_end_s:g} s after the stimulus's end"
    yield (
        f"Skin conductance responses were detected automatically, as bursts of slope after a "
        f"zero-phase low-pass filter at {skin.CUTOFF_HZ:g} Hz (down to {skin.LOWEST_CUTOFF_HZ:g} "
        "Hz in noisy recordings), and measured from foot to peak. A response had to rise for "
        f"{RISE_TIME_S[0]:g} to {RISE_TIME_S[1]:g} s, by at least {scoring.skin_threshold_us:g} µS "
        "and by more than the local noise."
    )
    if any(len(session.measures.trials) for session in sessions):
        hidden_us = max(scoring.skin_threshold_us, NEGLIGIBLE_US)
        yield (
            f"A trial's amplitude was that of its largest response that began {window}. Its "
            "magnitude was the amplitude, or 0 without a response. Both were missing if another "
            "stimulus was nearer than the length of that window, if the rise looked like a change "
            f"of contact, or if none was found and noise could have hidden one of {hidden_us:g} µS "
            f"({counted(_missing(sessions, 'standard', 'SC-response-magnitude'), 'trial')})."
        )
    if any(session.measures.units.get("sc") == ARBITRARY_UNIT for session in sessions):
        yield "The signal had no unit, so about a tenth of its median level was taken as 1 µS."


def _heart(roles: Sequence[str]) -> Iterator[str]:
    from labapp.signals.beats import PLAUSIBLE_INTERVAL_S

    if "ecg" in roles:
        yield (
            "R peaks were detected automatically, from the ECG's 9 to 26 Hz envelope, templates of "
            "each recording's own beats, and a search for a plausible rhythm."
        )
    if "pulse" in roles:
        yield "The pulse's systolic peaks were detected automatically, from its upstrokes."
    shortest_s, longest_s = PLAUSIBLE_INTERVAL_S
    yield (
        f"Beat intervals were left out, and not interpolated, if they lay outside {shortest_s:g} "
        f"to {longest_s:g} s or were far from the median of the 11 around them. Heart rate was "
        "held from beat to beat, so its means are weighted by time."
    )


def _breathing() -> str:
    from labapp.signals.breathing import CUTOFF_HZ, MAX_PERIOD_S

    return (
        f"Breathing was low-pass filtered at {CUTOFF_HZ:g} Hz, or lower where it was slow. A "
        f"breath ran from one peak to the next, lasted at most {MAX_PERIOD_S:g} s, and had to "
        "reach about 0.3 of the depth that was usual around it."
    )


def measures(sessions: Sessions, findings: ConditionFindings) -> Iterator[str]:
    """Yield the definitions of the measures that lead the report. A table has all the others."""
    scoring = sessions[0].measures.scoring
    if "trial" in findings.comparisons:
        of_clips = {session.measures.has_neutral_baselines for session in sessions}
        words = {True: "its neutral clip", False: f"the {scoring.baseline_s:g} s before its onset"}
        yield f"A trial's baseline was {' or '.join(words[x] for x in sorted(of_clips))}."
    for kind, comparison in findings.comparisons.items():
        is_leading = kind == "trial" or "trial" not in findings.comparisons
        for name in findings.leading(comparison):
            variable = findings.variables[name]
            if name in findings.primary or (is_leading and variable.role):
                yield f"{variable.label}: {in_sentence(variable.definition)}"
    is_pooled = any({"z", "range"} & set(value) for key, value in scoring if "transforms" in key)
    if is_pooled and any(findings.trials.picked.values()):
        yield "Standardising came before any trial was left out by a rule."
