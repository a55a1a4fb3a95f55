"""Agreement with human scorers on real recordings, beside peers, and planted blinks."""

import warnings
from collections.abc import Callable, Iterator
from pathlib import Path

import neurokit2 as nk
import numpy as np

from benchmarks.measure import Result
from labapp.signals.beats import find_r_peaks
from labapp.signals.breathing import detect_breaths
from labapp.signals.pulse import find_pulse_peaks
from labapp.signals.quality import judge_quality
from labapp.study.scoring import Scoring
from testbed import SHARED
from testbed.inputs import planted_blinks
from testbed.inputs import scored_recordings as scored

_HALVES = {"tuned to": False, "held out": True}
_SKIN_PEERS = {
    "trough_to_peak": "trough to peak",
    "max_minus_baseline": "maximum less baseline",
    "neurokit2": "NeuroKit2",
    "ledapy_cda": "Ledapy",
    "cvxeda_driver": "cvxEDA",
}
_MARKED_AT_TROUGHS = 21  # record 44's place in the held-out half


def run(_: Path) -> Iterator[Result]:
    if SHARED.is_dir():
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # NeuroKit2's
            for part in (_skin_responses, _skin_artefacts, _breaths, _pulse, _blinks):
                yield from part()


def _skin_responses() -> Iterator[Result]:
    scorings = {"default": Scoring(), "two": scored.AUTHORS_SETTINGS, "rule": scored.AUTHORS_RULE}
    trials = scored.fear_trials(scorings)
    known, well_filed = trials.dropna(subset="default"), trials[~trials["is_misfiled"]]

    def peers(figure: Callable[..., float]) -> str:
        return "; ".join(f"{title} {figure(known, x):.3f}" for x, title in _SKIN_PEERS.items())

    what = f"Fear conditioning, {len(known):,} trials, tuned to: r with the authors, by default"
    plain = scored.agreement(known, "trough_to_peak")
    yield Result(
        what, scored.agreement(known, "default"), "", peers(scored.agreement), at_least=plain
    )
    for name, title, target in (
        ("two", "With 0.5 to 5 s and 0.2 µS", 0.93),
        ("rule", "With the window closing 0.5 s after the picture", None),
    ):
        beside = f"{scored.agreement(well_filed, name):.3f} without three misfiled runs"
        yield Result(title, scored.agreement(trials, name), "", beside, at_least=target)
    differs = (trials["two"] > 0) != (trials["rule"] > 0)
    best = trials["two"].where(trials["is_misfiled"] | differs, trials["author_scr"])
    what = "The same as the authors, but for misfiled runs and where the two windows differ"
    yield Result(what, scored.agreement(trials.assign(best=best), "best"), "")
    authors = scored.conditioning_dz(known, "author_scr")
    beside = f"authors {authors:.3f}; {peers(scored.conditioning_dz)}"
    dz = scored.conditioning_dz(known, "default")
    yield Result("dz of CS+ less CS-, by default", dz, "", beside, at_least=0.66)
    flagged, missing = trials["default flagged"].mean(), trials["default"].isna().mean()
    beside = f"{missing:.1%} have no score, for any reason"
    yield Result("Those laboratory trials flagged", 100 * flagged, "%", beside, at_most=2)


def _skin_artefacts() -> Iterator[Result]:
    def breaks_kleckners_rules(epoch: np.ndarray) -> bool:
        """Their limits on level and slope (2018), without their margin around each fault."""
        return epoch.min() < 0.05 or epoch.max() > 60 or np.abs(np.diff(epoch)).max() * 8 > 10

    for half, held_out in _HALVES.items():
        caught, false = scored.artefact_rates(
            lambda x: bool(judge_quality("sc", x, 8, "µS")), held_out
        )
        peer = scored.artefact_rates(breaks_kleckners_rules, held_out)
        what = f"Skin artefacts, {half}"
        beside = f"Kleckner's rules {peer[0]:.1%}"
        yield Result(f"{what}: caught", 100 * caught, "%", beside, at_least=60)
        yield Result(f"{what}: false alarms", 100 * false, "%", f"theirs {peer[1]:.1%}", at_most=5)


def _breaths() -> Iterator[Result]:
    def ours(record: dict) -> np.ndarray:
        found = detect_breaths(record["rsp"], 125)
        return np.union1d(found.starts_s, found.ends_s)

    def neurokit(record: dict, method: str = "khodadad2018") -> np.ndarray:
        clean = nk.rsp_clean(record["rsp"], 125, method=method)
        return np.asarray(nk.rsp_peaks(clean, 125, method=method)[1]["RSP_Peaks"]) / 125

    finders = {
        "labapp": ours,
        "NeuroKit2": neurokit,
        "its BioSPPy method": lambda record: neurokit(record, "biosppy"),
        "second annotator": lambda record: record["breaths2"],
    }
    groups = {
        half: np.array(
            [
                [
                    scored.breath_counts(find(record), record["breaths1"])
                    for find in finders.values()
                ]
                for record in scored.ward_records(held_out)
            ]
        )
        for half, held_out in _HALVES.items()
    }
    groups["all"] = np.concatenate(list(groups.values()))
    groups["held out, less record 44"] = np.delete(groups["held out"], _MARKED_AT_TROUGHS, axis=0)
    for name, records in groups.items():
        own, *peers = records.sum(axis=0)
        figures = zip(list(finders)[1:], peers, strict=True)
        beside = "; ".join(f"{who} {x[1:].sum()} ({scored.f1(x):.3f})" for who, x in figures)
        what, unit = f"Breaths, {name}: missed plus false", f"(F1 {scored.f1(own):.3f})"
        yield Result(what, own[1:].sum(), unit, beside, at_most=peers[0][1:].sum() / 2)


def _pulse() -> Iterator[Result]:
    def neurokit(pulse: np.ndarray, rate: int) -> np.ndarray:
        return nk.ppg_peaks(nk.ppg_clean(pulse, rate), rate)[1]["PPG_Peaks"]

    for half, held_out in _HALVES.items():
        records = [(x["pulse"], find_r_peaks(x["ecg"], 125)) for x in scored.ward_records(held_out)]
        ours, peer = (
            np.concatenate(
                [scored.interval_errors_ms(find(pulse, 125) / 125, r / 125) for pulse, r in records]
            )
            for find in (find_pulse_peaks, neurokit)
        )
        what = f"Pulse, {half}: of {len(ours):,} ECG intervals, matched within 20 ms"
        beside = f"NeuroKit2 {np.mean(peer <= 20):.1%}; our median error {np.median(ours):.0f} ms"
        yield Result(what, 100 * np.mean(ours <= 20), "%", beside)


def _blinks() -> Iterator[Result]:
    for size in (0, 4, 30):
        found = planted_blinks.scored_in_real_noise(size)
        blinks = found[found["reason"] == ""]
        beside = f"{found['reason'].eq('unsteady baseline').mean():.0%} rejected as unsteady"
        if size:
            beside += (
                f"; amplitude {blinks['amplitude_share'].median():.2f} of the planted; onset "
                f"{blinks['late_ms'].median():.0f} ms late"
            )
        what = (
            f"{len(found)} pieces of real EMG with a planted blink of {size} × their level: scored"
        )
        yield Result(what, 100 * len(blinks) / len(found), "%", beside)
