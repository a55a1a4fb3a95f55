"""Finds a session's sounds, and scores the blinks after those that are startle probes."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from labapp.features.registry import Feature, Values, Windows, measures_of
from labapp.features.trial_windows import analysed_trials
from labapp.roles import FEATURE_PREFIXES
from labapp.signals.blinks import LOWEST_RATE_HZ, Blinks, probe_envelopes, score_blinks
from labapp.signals.emg import microvolts_per
from labapp.store.session import Session
from labapp.study.scoring import Scoring
from labapp.study.steps.sound import SoundStep
from labapp.study.steps.step import WHITE_NOISE
from labapp.wording import listed

ROLE = "orbicularis"


@dataclass(frozen=True)
class ProbeSounds:
    """A session's sounds in order, with the orbicularis EMG around each.

    All sounds are kept, because a later scoring may name any of them as a probe.
    """

    table: pd.DataFrame
    """A row per sound: `sound`, `time_s`, its analysed trial's `row` or -1, a `fault` or ""."""
    envelopes: np.ndarray
    """The envelope around each sound, in µV if the EMG has a known unit."""
    files: dict[str, str]
    """The file of each sound, by the sound's name."""
    in_trials: list[str]
    """The names of the sounds that occur within trials."""

    def probe_names(self, scoring: Scoring) -> list[str]:
        """Return the sounds that the scoring names as probes. By default, those are white noise."""
        noises = [name for name, file in self.files.items() if file == WHITE_NOISE]
        return [name for name in self.files if name in (scoring.startle_probes or noises)]


@dataclass(frozen=True)
class Probes:
    """The sounds that are probes, with their scored blinks. `table` is as in `ProbeSounds`."""

    table: pd.DataFrame
    envelopes: np.ndarray
    blinks: Blinks


def find_sounds(session: Session) -> ProbeSounds:
    """Cut out the EMG around each sound. Without an orbicularis channel, the result is empty."""
    emg, trials = session.signals.get(ROLE), analysed_trials(session)
    fields = ["event", "time_s", "trial", "sound_file", "scheduled_s"]
    events = session.events.reindex(columns=fields)
    events = events[events["sound_file"].notna() & (emg is not None)]
    files = dict(zip(events["event"], events["sound_file"], strict=True))
    files |= dict(_declared_files(session)) if emg else {}
    in_trials = [name for name in files if f"{name}_s" in trials]
    outside_trials = events[events["trial"].isna()]
    rows = [(event.event, event.time_s, -1) for event in outside_trials.itertuples()]
    for name in in_trials:  # The trials' table has only the attempts that were finished.
        times_s = pd.to_numeric(trials[f"{name}_s"], errors="coerce").dropna()
        rows += [(name, time_s, row) for row, time_s in times_s.items()]
    table = pd.DataFrame(sorted(rows, key=lambda row: row[1]), columns=["sound", "time_s", "row"])
    table = table.astype({"sound": object, "time_s": float, "row": int})
    unheard_s = events["time_s"][events["scheduled_s"].isna() & ("audio" in session.signals)]
    table["fault"] = np.where(table["time_s"].isin(unheard_s), "not in the audio channel", "")
    samples, rate, gain = np.empty(0), LOWEST_RATE_HZ, 1.0
    if emg and emg.rate < LOWEST_RATE_HZ:
        table["fault"] = "sampled too slowly"
    elif emg:
        samples, rate, gain = emg.samples, emg.rate, microvolts_per(emg.unit)
    envelopes = probe_envelopes(samples, rate, table["time_s"].to_numpy(), session.record.mains_hz)
    return ProbeSounds(table, gain * envelopes, files, in_trials)


def _declared_files(session: Session) -> Iterator[tuple[str, str]]:
    protocol = session.record.protocol
    for condition in protocol.every_condition:
        for _, name, step in protocol.steps_of(condition):
            yield from ((sound.name, sound.file) for sound in step.sounds)
            if isinstance(step, SoundStep):
                yield name, step.file or ""


def score_probes(
    sounds: ProbeSounds, scoring: Scoring, left_out: Mapping[str, np.ndarray]
) -> Probes:
    """Score each probe's blink. If its trial's channel is left out, it gets that reason."""
    is_probe = sounds.table["sound"].isin(sounds.probe_names(scoring)).to_numpy()
    table, envelopes = sounds.table[is_probe].reset_index(drop=True), sounds.envelopes[is_probe]
    earliest_ms, latest_ms, peak_ms = (
        round(1000 * time_s, 3) for time_s in (*scoring.blink_onset_s, scoring.blink_peak_s)
    )
    blinks = score_blinks(envelopes, (earliest_ms, latest_ms), peak_ms, scoring.blink_threshold_sd)
    faults = np.append(left_out.get(ROLE, []), "").astype(object)[table["row"]]
    faults = np.where(faults != "", faults, table["fault"].to_numpy(object))
    reasons = np.where(faults != "", faults, blinks.reasons)
    baselines = np.where(faults != "", np.nan, blinks.baselines)
    return Probes(table, envelopes, replace(blinks, reasons=reasons, baselines=baselines))


def probe_columns(probes: Probes, scoring: Scoring, unit: str) -> list[tuple[Feature, Values]]:
    """Return the blink measures, with a row for each probe."""
    times_s = probes.table["time_s"].to_numpy()
    windows = Windows.after(times_s, np.zeros(len(times_s)), 0)
    blinks = probes.blinks
    return [
        (measure.feature(ROLE, scoring, "probe", unit), measure.compute(blinks, windows, scoring))
        for measure in measures_of(ROLE, "probe")
    ]


def in_trials(
    columns: list[tuple[Feature, Values]], probes: Probes, name: str, trial_count: int
) -> Iterator[tuple[Feature, Values]]:
    """Rearrange one sound's columns to a row per trial, with names like ORB-EMG-probe-blink-t."""
    heard = probes.table[(probes.table["sound"] == name) & (probes.table["row"] >= 0)]
    places, prefix = np.full(trial_count, -1), FEATURE_PREFIXES[ROLE]
    places[heard["row"]] = heard.index
    for feature, values in columns:
        column = f"{prefix}-{name}{feature.name.removeprefix(prefix)}"
        numbers, reasons = np.append(values.numbers, np.nan), np.append(values.reasons, "no probe")
        yield replace(feature, name=column), Values(numbers[places], reasons[places])


def probe_notes(sounds: ProbeSounds, scoring: Scoring, has_audio: bool) -> Iterator[str]:
    if not sounds.files:
        return
    if unknown := [name for name in scoring.startle_probes if name not in sounds.files]:
        yield f"startle_probes names {listed(unknown)}, but the sounds are {listed(sounds.files)}."
    elif not sounds.probe_names(scoring):
        yield (
            f"No blink is scored. If any of the sounds ({listed(sounds.files)}) is a startle "
            "probe, name it in startle_probes, in the protocol's [scoring]."
        )
    elif not has_audio:
        yield "The sound was not wired back, so blink latencies include the sound card's delay."
