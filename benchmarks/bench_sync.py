"""How far onsets land from planted pulses, beside pyxdf's dejitter, and how often a fit fails."""

import logging
from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pyxdf

from benchmarks.measure import Result, best_time_s
from labapp.formats.clock.fit import fit_stretches
from labapp.formats.streams import ChannelInfo, StreamInfo
from labapp.formats.xdf.xdf_writer import XdfWriter
from labapp.store.record import SessionRecord
from labapp.store.session_writer import SessionWriter
from labapp.study.folder import Study
from labapp.study.protocol import load_protocol
from testbed.standins.arrivals import DELIVERIES, RATE_HZ, Arrivals, arrivals
from testbed.standins.deliveries import LINKS, MISHAPS, delivery, fault_of

STREAM = StreamInfo("device", RATE_HZ, (ChannelInfo("pulse", "trigger"),), "float32")
# pyxdf splits a stream only at gaps of over a second, so both lengths are tried.
GAPS_S = (0.3, 5.0)


def run(scratch: Path) -> Iterator[Result]:
    logging.getLogger("pyxdf").setLevel(logging.ERROR)
    study, random = Study.create(scratch / "study"), np.random.default_rng(2026)
    for number, link in enumerate(DELIVERIES):
        for gap_s in GAPS_S:
            ppm = int(random.choice([-100, 100]))
            stalls = tuple(
                zip(random.uniform(0, 3590, 12), random.uniform(0.2, 3, 12), strict=True)
            )
            gaps = ((random.integers(10, 70) * 45 + 5.0, gap_s),)
            truth = arrivals(3600, ppm, link, gaps, stalls, seed=100 + number)
            pulses = np.arange(80) * 45_000 + random.integers(15_000, 30_000, 80)
            ours_ms = _worst_ms(_our_errors_s(study, truth, pulses))
            theirs_ms = _worst_ms(_pyxdf_errors_s(scratch / "peer.xdf", truth, pulses))
            what = f"Worst onset error in an hour: {link}, {ppm:+} ppm, stalls, {gap_s:g} s gap"
            beside = f"pyxdf: {theirs_ms:.2f} ms"
            yield Result(what, ours_ms, "ms", beside, at_most=min(1.0, theirs_ms / 2))
    for hours in (1, 10):
        truth = arrivals(3600 * hours, gaps=((1000, 0.3),), stalls=((500, 2),))
        fit = partial(fit_stretches, truth.last, truth.arrived_s, len(truth.taken_s), RATE_HZ)
        yield Result(f"Clock fit, {hours} h of 20 ms chunks", 1e3 * best_time_s(fit), "ms")
    for durations_s in ((45, 90), (240, 600)):
        yield _wrong_fits(durations_s)


def _wrong_fits(durations_s: tuple[int, int]) -> Result:
    cases = list(product(range(5000, 5100), LINKS, MISHAPS))
    made = (delivery(*case, durations_s) for case in cases)
    faults = Counter(fault for each in made if (fault := fault_of(each, each.fit())))
    what = "Wrong fits in {:,} simulated deliveries of {} or {} s".format(len(cases), *durations_s)
    beside = ", ".join(f"{fault}: {count}" for fault, count in faults.most_common())
    return Result(what, 100 * faults.total() / len(cases), "%", beside)


def _worst_ms(errors_s: np.ndarray) -> float:
    """The constant delay is taken out, for both."""
    return 1e3 * float(np.abs(errors_s - np.median(errors_s)).max())


def _chunks(truth: Arrivals, pulses: np.ndarray) -> Iterator[tuple[np.ndarray, float]]:
    samples = np.zeros((len(truth.taken_s), 1), np.float32)
    samples[pulses] = 1
    return zip(np.split(samples, truth.last[:-1] + 1), truth.arrived_s.tolist(), strict=True)


def _our_errors_s(study: Study, truth: Arrivals, pulses: np.ndarray) -> np.ndarray:
    """Through the session's files. Nothing tells the writer of the gap."""
    record = SessionRecord(
        participant=f"P{len(study.participant_codes())}",
        protocol_name="iaps",
        session=1,
        rehearsal=True,
        source="benchmark",
        protocol=load_protocol(study, "iaps"),
    )
    writer = SessionWriter.start(study, record)
    stream_id = writer.add_stream(STREAM)
    for samples, arrived_s in _chunks(truth, pulses):
        writer.write_samples(stream_id, samples, arrived_s)
    for trial, onset_s in enumerate(truth.taken_s[pulses].tolist(), 1):
        for event, after_s in (("onset", 0), ("offset", 1), ("end", 1)):
            writer.write_event(onset_s + after_s, {"event": event, "trial": trial})
    session = writer.finish("complete")
    signal = session.signals["trigger"]
    return session.trials["onset_s"].to_numpy() - np.flatnonzero(signal.samples == 1) / signal.rate


def _pyxdf_errors_s(path: Path, truth: Arrivals, pulses: np.ndarray) -> np.ndarray:
    """The same arrivals as an LSL recording holds them: each chunk's first stamp is dated back."""
    path.unlink(missing_ok=True)
    writer, stamps_s, first = XdfWriter(path), truth.dated_back_s(), 0
    stream_id = writer.add_stream(STREAM)
    for samples, _ in _chunks(truth, pulses):
        writer.write_samples(stream_id, samples, stamps_s[first : first + len(samples)])
        first += len(samples)
    writer.close()
    (stream,), _ = pyxdf.load_xdf(path)
    return truth.taken_s[pulses] - stream["time_stamps"][stream["time_series"][:, 0] == 1]
