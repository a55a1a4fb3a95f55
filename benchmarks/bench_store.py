"""Opening a finished session, beside pyxdf on its raw file."""

import logging
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pyxdf

from benchmarks.measure import Result, best_time_s
from labapp.formats.streams import ChannelInfo, StreamInfo
from labapp.store.raw_files import stored_events
from labapp.store.record import SessionRecord, read_record
from labapp.store.session import load_session
from labapp.store.session_writer import SessionWriter
from labapp.study.folder import Study
from labapp.study.protocol import load_protocol

CHUNK_SAMPLES = 50


def record_minutes(study: Study, session: int, minutes: int) -> Path:
    """Five channels as the recorder stores them: 20 chunks a second, stamped on arrival."""
    protocol, random = load_protocol(study, "iaps"), np.random.default_rng(session)
    record = SessionRecord(
        participant="B",
        protocol_name="iaps",
        session=session,
        rehearsal=True,
        source="",
        protocol=protocol,
    )
    writer = SessionWriter.start(study, record)
    channels = tuple(ChannelInfo(role, role) for role in protocol.roles)
    stream = writer.add_stream(StreamInfo("MP150", 1000, channels))
    samples = random.standard_normal((CHUNK_SAMPLES, len(channels)))
    for chunk in range(1, minutes * 60_000 // CHUNK_SAMPLES):
        writer.write_samples(
            stream, samples, chunk * CHUNK_SAMPLES / 1000.05 + random.exponential(0.003)
        )
        writer.flush()
    for trial in range(1, minutes * 4 // 3 + 1):
        for event, after_s in (("onset", 0), ("offset", 12), ("end", 14)):
            writer.write_event(trial * 40 + after_s, {"event": event, "trial": trial})
    return writer.finish("complete").folder


def run(scratch: Path) -> Iterator[Result]:
    logging.getLogger("pyxdf").setLevel(logging.ERROR)
    study = Study.create(scratch)
    hour, ten_hours = record_minutes(study, 1, 60), record_minutes(study, 2, 600)
    ours_s = best_time_s(partial(load_session, hour), repeats=5)
    peer_s = best_time_s(partial(pyxdf.load_xdf, hour / "recording.xdf"), repeats=2)
    beside = f"{ours_s:.2f} s; pyxdf {peer_s:.2f} s"
    yield Result("`load_session`, an hour", peer_s / ours_s, "× faster", beside, at_least=10)
    events_s = best_time_s(partial(stored_events, hour, read_record(hour)))
    yield Result("An hour's events alone, as a resume reads them", events_s, "s")
    long_s = best_time_s(partial(load_session, ten_hours), repeats=2)
    yield Result("`load_session`, ten hours", long_s / ours_s, "× the hour", f"{long_s:.1f} s")
