"""Small recordings of other programs, with eight trials at known times."""

import numpy as np

from labapp.formats.streams import ChannelInfo, StreamInfo
from testbed.inputs.foreign_files import AcqChannel, digital_lines, write_acq, write_xdf

ONSETS_S = np.array([10.0, 24.5, 41.25, 55.0, 71.5, 85.25, 103.0, 118.5])
CODES = [11, 11, 54, 54, 54, 11, 54, 11]


def triggered(tmp_path, onsets_s=ONSETS_S, codes=CODES, markers=()):
    sent = np.zeros(140_000, int)
    for onset_s, code in zip(onsets_s, codes, strict=True):
        sent[round(onset_s * 1000) :][:10] = code
    lines = digital_lines(sent)
    lines[1].counts[:] = np.roll(lines[1].counts, 1)  # One line changes a sample late.
    ecg = AcqChannel("ECG", "mV", np.arange(len(sent)) % 999, 1)
    return write_acq(tmp_path / "día 1.acq", [ecg, *lines], markers=markers)


def marked(tmp_path, markers, label="EDA", start_s=500):
    signal = StreamInfo("amp", 50, (ChannelInfo(label),)), np.ones((15_000, 1))
    stamps_s = start_s + np.arange(15_000) / 50
    return write_xdf(tmp_path / "a.xdf", [(*signal, stamps_s)], [(500 + s, m) for s, m in markers])
