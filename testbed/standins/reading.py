"""What the tests of hardware sources share."""

import time
import tomllib

import numpy as np

from labapp.acquire.hardware import hardware_sources
from labapp.link.lsl_config import load_lsl
from labapp.study.rig import Rig


def source_from(rig_text: str):
    """Return the first source of the only set-up in this rig.toml."""
    (setup,) = Rig.model_validate(tomllib.loads(rig_text)).setups.values()
    return hardware_sources(setup, load_lsl().local_clock)[0]


def read_chunks(source, sample_count: int, stream_index: int = 0) -> list:
    """Read chunks of all streams, until stream `stream_index` has `sample_count` samples."""
    chunks, deadline_s = [], time.monotonic() + 60
    while sample_count > 0:
        assert time.monotonic() < deadline_s, "the source fell silent"
        for chunk in source.read():
            chunks.append(chunk)
            sample_count -= len(chunk.samples) if chunk.stream_index == stream_index else 0
    return chunks


def samples_of(chunks: list, stream_index: int = 0) -> np.ndarray:
    return np.concatenate([each.samples for each in chunks if each.stream_index == stream_index])
